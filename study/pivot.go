package study

import (
	"fmt"
	"slices"

	"mcstudy/study/report"
)

const (
	// maxColumns is the most levels that an axis may spread across a table.
	maxColumns = 7

	// A table of more than terminalRows rows is kept off the terminal, and
	// the rows past maxRows are left to the CSV files: past detailRows, in a
	// table that is a detail to begin with.
	terminalRows = 160
	detailRows   = 500
	maxRows      = 3000
)

// A pivot arranges a summary's cells in two dimensions: one varying axis goes
// across the table, and the others down it.
type pivot struct {
	grid   Grid
	across int              // an axis, or -1
	down   []int            // axes
	bands  [][]*CellSummary // the cells that share the levels of down, by level of across
}

// pivot spreads the first axis that has few enough levels, if spread is set.
func (s *Summary) pivot(spread bool) *pivot {
	g := s.Plan.Grid
	p := &pivot{grid: g, across: -1}
	for _, a := range g.Varying() {
		if spread && p.across < 0 && len(g[a].Levels) <= maxColumns {
			p.across = a
		} else {
			p.down = append(p.down, a)
		}
	}
	if spread && len(s.Cells) == 1 && len(g) > 0 {
		p.across = 0
	}
	p.bands = make([][]*CellSummary, len(s.Cells))
	used := 0
	for _, c := range s.Cells {
		band := 0
		for _, a := range p.down {
			band = band*len(g[a].Levels) + c.Point[a]
		}
		p.bands[band] = append(p.bands[band], c)
		used = max(used, band+1)
	}
	p.bands = p.bands[:used]
	return p
}

// columns returns the headings of the cells of a band, or the given heading if
// no axis goes across.
func (p *pivot) columns(otherwise string) report.Row {
	if p.across < 0 {
		return report.Texts(otherwise)
	}
	var row report.Row
	axis := p.grid[p.across]
	for _, l := range axis.Levels {
		name, level := axisHeading(axis.Name), l.cell()
		c := report.Text(name.Text + " = " + level.Text)
		if name.Math != "" && level.Math != "" {
			c.Math = name.Math + "=" + level.Math
		}
		row = append(row, c)
	}
	return row
}

// axisHeading sets a name as mathematics if it is a single Latin letter or rho.
func axisHeading(name string) report.Cell {
	c := report.Text(name)
	if name == "rho" {
		c.Math = `\rho`
	} else if len(name) == 1 && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z' {
		c.Math = name
	}
	return c
}

// table completes t, whose Head and Stubs cover what rows returns for each
// band, by putting the levels of the axes that go down in front. If that would
// be too long to read, it says so and names the file that holds the figures.
func (p *pivot) table(t report.Table, file string, rows func(band []*CellSummary) []report.Row) report.Table {
	var head report.Row
	for _, a := range p.down {
		head = append(head, axisHeading(p.grid[a].Name))
	}
	t.Head, t.Stubs = append(head, t.Head...), len(head)+t.Stubs
	total, most := 0, maxRows
	if t.Detail {
		most = detailRows
	}
	for i, band := range p.bands {
		group := rows(band)
		if total += len(group); total > most && i > 0 {
			note := fmt.Sprintf("The table stops after %s of %s settings", report.Count(i), report.Count(len(p.bands)))
			if file != "" {
				note += "; " + file + " has them all"
			}
			t.Notes = append(t.Notes, note+".")
			break
		}
		for r := range group {
			stubs := make(report.Row, len(p.down))
			for j, a := range p.down {
				if r == 0 {
					stubs[j] = p.grid.At(band[0].Point, a).cell()
				}
			}
			group[r] = slices.Concat(stubs, group[r])
		}
		t.Groups = append(t.Groups, group)
	}
	t.Detail = t.Detail || total > terminalRows
	return t
}

// Table lays out values that are known before a run, as the results are laid
// out: a row for each label, and the cells across and down.
func (p *Plan) Table(caption string, labels []string, value func(c *Cell, label int) report.Cell) report.Table {
	s := &Summary{Plan: p}
	for _, c := range p.Cells() {
		s.Cells = append(s.Cells, &CellSummary{Cell: c})
	}
	t := s.labelledTable(caption, "", labels, func(c *CellSummary, i int) report.Cell { return value(c.Cell, i) })
	t.Detail = false
	return t
}

func (s *Summary) labelledTable(caption, file string, labels []string, value func(*CellSummary, int) report.Cell) report.Table {
	p := s.pivot(true)
	t := report.Table{Caption: caption, Head: append(report.Texts(""), p.columns("value")...), Stubs: 1}
	return p.table(t, file, func(band []*CellSummary) []report.Row {
		rows := make([]report.Row, len(labels))
		for i, label := range labels {
			rows[i] = line(report.Texts(label), band, func(c *CellSummary) report.Cell { return value(c, i) })
		}
		return rows
	})
}

// line returns a row of labels followed by a value for each cell of a band.
func line(labels report.Row, band []*CellSummary, value func(*CellSummary) report.Cell) report.Row {
	for _, c := range band {
		labels = append(labels, value(c))
	}
	return labels
}
