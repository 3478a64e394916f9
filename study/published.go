package study

import (
	"fmt"
	"slices"

	"mcstudy/study/design"
)

// DecodePublished attaches the counts of the config's [published] table to the
// plan's cells. Those must be complete, and its axes must come from [Plan.AddAxis].
// The table may also have counts for the criteria in unused, which are skipped.
//
// The counts are listed along the main axis. They apply only where each other
// axis has the level that [published] gives it, or else its first in the file, so
// flags never move them to other cells.
func (c *Config) DecodePublished(p *Plan, unused ...string) {
	table := c.Root().Get("published")
	if !table.Present() {
		return
	}
	table.Only(slices.Concat([]string{"replicates"}, p.Criteria, unused, p.Grid.Names())...)
	cells := p.Cells()
	along, counts := p.decodeCounts(table, cells[0].Models)

	levels := make([]Level, len(p.Grid))
	for a, axis := range p.Grid {
		if a != p.MainAxis {
			levels[a] = p.publishedLevel(axis.Name, table.Get(axis.Name))
		}
	}
	for _, cell := range cells {
		i := slices.Index(along, p.Grid.At(cell.Point, p.MainAxis))
		for a := range p.Grid {
			if a != p.MainAxis && p.Grid.At(cell.Point, a) != levels[a] && !levels[a].Absent {
				i = -1
			}
		}
		if i >= 0 {
			cell.Published = counts[i]
		}
	}
}

// publishedLevel returns the level of an axis for which the counts were published.
func (p *Plan) publishedLevel(axis string, given Value) Level {
	source := p.axisSources[axis]
	if given.Present() {
		return source.level(given)
	}
	inFile := DecodeLevels(source.value.Original(), source.level, 1)
	if len(inFile) > 1 {
		p.Remarks = append(p.Remarks, fmt.Sprintf(
			"The published counts are taken to be for %s = %v, the first in the design; [published] can name another.",
			axis, inFile[0]))
	}
	return inFile[0]
}

// decodeCounts returns the published levels of the main axis, and the counts for each.
func (p *Plan) decodeCounts(table Value, models []Model) (along []Level, counts [][]design.Published) {
	replicates := table.Get("replicates").Required().IntBetween(1, 1, design.MaxReplicates)
	axis := p.Grid[p.MainAxis].Name
	along = DecodeLevels(table.Get(axis).Required(), p.axisSources[axis].level, 1)
	names := make([]string, len(models))
	for m := range models {
		names[m] = models[m].Name
	}
	counts = make([][]design.Published, len(along))
	for k, criterion := range p.Criteria {
		byModel := table.Get(criterion).Only(names...)
		for m, name := range names {
			v := byModel.Get(name)
			list := v.List()
			if v.Present() && len(list) != len(along) {
				v.Failf("needs a count for each of the %d values of published.%s, but has %d",
					len(along), axis, len(list))
				continue
			}
			for i, count := range list {
				counts[i] = append(counts[i], design.Published{
					Criterion:  k,
					Model:      m,
					Count:      int(count.IntBetween(0, 0, replicates)),
					Replicates: int(replicates),
				})
			}
		}
	}
	return along, counts
}
