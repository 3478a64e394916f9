package study

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/study/report"
)

// selectionTable counts the choices of criterion k, with the models in rows.
func (s *Summary) selectionTable(k int, comparisons []Comparison) report.Table {
	p := s.pivot(true)
	disagrees := map[*CellSummary]bool{}
	for _, c := range comparisons {
		if c.Criterion == k {
			disagrees[c.Cell] = disagrees[c.Cell] || !c.Agrees
		}
	}
	models := len(s.Cells[0].Models)
	partial := s.Partial()
	limits := !partial && slices.ContainsFunc(p.bands, func(band []*CellSummary) bool {
		for m := range models {
			if !math.IsNaN(commonLimit(band, k, m)) {
				return true
			}
		}
		return false
	})

	t := report.Table{
		Caption: fmt.Sprintf("The number of times each model was selected by %s.", s.Plan.Criteria[k]),
		Head:    append(report.Texts(""), p.columns("count")...),
		Stubs:   1,
	}
	note := "Monte Carlo standard errors are in parentheses."
	if s.any(func(c *CellSummary) bool {
		return slices.ContainsFunc(c.Models, func(m Model) bool { return m.Optimal })
	}) {
		note += " An asterisk marks the optimal model."
	}
	if limits {
		t.Head = append(t.Head, report.Text("limit"))
		note += " The limit is the expected count as the sample grows."
	}
	if i := slices.IndexFunc(comparisons, func(c Comparison) bool { return c.Replicates != c.Cell.Replicates }); i >= 0 {
		note += fmt.Sprintf(" Published counts are out of %s.", report.Count(comparisons[i].Replicates))
	}
	t.Notes = []string{note}

	t = p.table(t, "selection.csv", func(band []*CellSummary) []report.Row {
		var rows []report.Row
		add := func(label report.Cell, limit float64, value func(*CellSummary) report.Cell) {
			row := line(report.Row{label}, band, value)
			if !slices.ContainsFunc(row[1:], func(c report.Cell) bool { return c.Text != "" }) {
				return
			}
			if limits {
				row = append(row, report.Fixed(limit*float64(s.Plan.Replicates), 0))
			}
			rows = append(rows, row)
		}
		for m, model := range band[0].Models {
			always := !slices.ContainsFunc(band, func(c *CellSummary) bool { return !c.Models[m].Optimal })
			add(report.Cell{Text: model.Name, Star: always}, commonLimit(band, k, m), func(c *CellSummary) report.Cell {
				cell := countCell(Share{c.Selections[k].Counts[m], c.Replicates})
				cell.Star = c.Models[m].Optimal && !always
				return cell
			})
			add(report.Text("  published"), math.NaN(), func(c *CellSummary) report.Cell {
				if pub := c.published(k, m); pub.N > 0 {
					return report.Int(pub.Count)
				}
				return report.Cell{}
			})
		}
		if slices.ContainsFunc(band, func(c *CellSummary) bool { return c.Selections[k].Undecided > 0 }) {
			add(report.Text(Undecided), math.NaN(), func(c *CellSummary) report.Cell {
				return countCell(Share{c.Selections[k].Undecided, c.Replicates})
			})
		}
		if partial {
			add(report.Text("out of"), math.NaN(), func(c *CellSummary) report.Cell { return report.Int(c.Replicates) })
		}
		add(report.Text("agrees with published"), math.NaN(), func(c *CellSummary) report.Cell {
			switch no, compared := disagrees[c]; {
			case no:
				return report.Text("NO")
			case compared:
				return report.Text("yes")
			}
			return report.Cell{}
		})
		return rows
	})
	t.Detail = t.Detail && len(s.Cells) > terminalRows // The main result gets more room than the others.
	return t
}

// commonLimit returns the limiting selection rate that all cells of a band
// share, or NaN.
func commonLimit(band []*CellSummary, k, m int) float64 {
	limit := band[0].Models[m].limit(k)
	if slices.ContainsFunc(band, func(c *CellSummary) bool { return c.Models[m].limit(k) != limit }) {
		return math.NaN()
	}
	return limit
}

// countCell shows a count with its Monte Carlo standard error.
func countCell(s Share) report.Cell {
	c := report.Int(s.Count)
	if se := s.MCSE() * float64(s.N); se > 0 {
		c.SE = report.Fixed(max(se, 1), 0).Text
	}
	return c
}
