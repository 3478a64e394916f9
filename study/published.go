package study

import (
	"fmt"
	"slices"
)

// DecodePublished attaches the counts of the config's [published] table to
// the plan's cells, which must be complete.
//
// The counts are listed along the grid's first axis. They apply only where
// each other axis has the value that [published] gives it, or else the first
// that decodeDesign finds in the file: overrides never move them to other cells.
func (c *Config) DecodePublished(p *Plan, decodeDesign func(*Plan, Value)) {
	table := c.Root().Get("published")
	if !table.Present() {
		return
	}
	keys := append([]string{"replicates"}, p.Criteria...)
	for _, a := range p.Grid {
		keys = append(keys, a.Name)
	}
	table.Only(keys...)
	cells := p.Cells()
	along, counts := decodeCounts(table, p, cells[0].Models)

	own := make([]float64, len(p.Grid))
	var typed Plan
	decodeDesign(&typed, c.typed.Root().Get("design"))
	for a := 1; a < len(p.Grid); a++ {
		axis, given := typed.Grid[a], table.Get(p.Grid[a].Name)
		if own[a] = given.Float(axis.Levels[0].Number); !given.Present() && len(axis.Levels) > 1 {
			p.Remarks = append(p.Remarks, fmt.Sprintf("The published counts are taken to be for %s = %v, the first in the design; [published] can name another.", axis.Name, axis.Levels[0]))
		}
	}
	for _, cell := range cells {
		i := slices.Index(along, p.Grid.At(cell.Point, 0).Number)
		for a := 1; a < len(p.Grid); a++ {
			if p.Grid.At(cell.Point, a).Number != own[a] {
				i = -1
			}
		}
		if i >= 0 {
			cell.Published = counts[i]
		}
	}
}

// decodeCounts returns the published levels of the first axis, and the counts
// for each.
func decodeCounts(table Value, p *Plan, models []Model) (along []float64, counts [][]Published) {
	replicates := DecodeInt(table.Get("replicates").Required(), 1, 1, MaxReplicates)
	axis := p.Grid[0].Name
	for _, v := range table.Get(axis).Required().List() {
		if slices.Contains(along, v.Float(0)) {
			_ = v.Errorf("%v is listed twice", Level{Number: v.Float(0)})
		}
		along = append(along, v.Float(0))
	}
	names := make([]string, len(models))
	for m := range models {
		names[m] = models[m].Name
	}
	counts = make([][]Published, len(along))
	for k, criterion := range p.Criteria {
		byModel := table.Get(criterion).Only(names...)
		for m, name := range names {
			v := byModel.Get(name)
			list := v.List()
			if v.Present() && len(list) != len(along) {
				_ = v.Errorf("needs a count for each of the %d values of published.%s, but has %d", len(along), axis, len(list))
				continue
			}
			for i, count := range list {
				counts[i] = append(counts[i], Published{k, m, int(DecodeInt(count, 0, 0, replicates)), int(replicates)})
			}
		}
	}
	return along, counts
}
