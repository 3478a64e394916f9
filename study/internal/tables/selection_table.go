package tables

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/study/design"
	"mcstudy/study/montecarlo"
	"mcstudy/study/report"
)

// selectionRows builds the rows of one criterion's table.
type selectionRows struct {
	criterion  int
	replicates int
	partial    bool
	limits     bool          // there is a column of limits
	agrees     map[cell]bool // of the cells that have published counts
}

// selectionTable counts the choices of criterion k, with the models in rows.
func selectionTable(r *montecarlo.Results, k int, comparisons []montecarlo.Comparison) report.Table {
	p := across(r)
	s := selectionRows{criterion: k, replicates: r.Design.Replicates, partial: r.Partial(), agrees: map[cell]bool{}}
	for _, c := range comparisons {
		if agrees, seen := s.agrees[c.Cell]; c.Criterion == k && (agrees || !seen) {
			s.agrees[c.Cell] = c.Agrees
		}
	}
	s.limits = !s.partial && slices.ContainsFunc(p.bands, func(b band[cell]) bool { return anyLimit(b.cells, k) })

	t := report.Table{
		Caption: fmt.Sprintf("The number of times each model was selected by %s.", r.Design.Criteria[k]),
		Head:    append(report.Texts(""), p.headings("count")...),
		Stubs:   1,
	}
	note := "Monte Carlo standard errors are in parentheses."
	if r.Any(func(c cell) bool { return c.OptimalModel() >= 0 }) {
		note += " An asterisk marks the optimal model."
	}
	if s.limits {
		t.Head = append(t.Head, report.Text("limit"))
		note += " The limit is the expected count as the sample grows."
	}
	for _, c := range comparisons {
		if c.Replicates != c.Cell.Replicates {
			note += fmt.Sprintf(" Published counts are out of %s.", report.Count(c.Replicates))
			break
		}
	}
	t.Notes = []string{note}

	t = p.table(t, "selection.csv", s.band)
	t.Detail = t.Detail && len(r.Cells) > terminalRows // The main result gets more room than the others.
	return t
}

// anyLimit reports whether the cells share a limit for any model by criterion k.
func anyLimit(cells []cell, k int) bool {
	for m := range cells[0].Models {
		if !math.IsNaN(montecarlo.CommonLimit(cells, k, m)) {
			return true
		}
	}
	return false
}

func (s selectionRows) band(cells []cell) []report.Row {
	k := s.criterion
	noLimit := math.NaN()
	var rows []report.Row
	add := func(label report.Cell, limit float64, entry func(cell) report.Cell) {
		line := row(report.Row{label}, cells, entry)
		if !slices.ContainsFunc(line[1:], func(e report.Cell) bool { return e.Text != "" }) {
			return
		}
		if s.limits {
			line = append(line, report.Fixed(limit*float64(s.replicates), 0))
		}
		rows = append(rows, line)
	}
	for m, model := range cells[0].Models {
		alwaysOptimal := !slices.ContainsFunc(cells, func(c cell) bool { return !c.Models[m].Optimal })
		label := report.Cell{Text: model.Name, Star: alwaysOptimal}
		add(label, montecarlo.CommonLimit(cells, k, m), func(c cell) report.Cell {
			entry := count(c.Selected(k, m))
			entry.Star = c.Models[m].Optimal && !alwaysOptimal
			return entry
		})
		add(report.Text("  published"), noLimit, func(c cell) report.Cell {
			if published := c.PublishedShare(k, m); published.N > 0 {
				return report.Int(published.Count)
			}
			return report.Cell{}
		})
	}
	if slices.ContainsFunc(cells, func(c cell) bool { return c.Selections[k].Undecided > 0 }) {
		add(report.Text(design.Undecided), noLimit, func(c cell) report.Cell {
			return count(montecarlo.Share{Count: c.Selections[k].Undecided, N: c.Replicates})
		})
	}
	if s.partial {
		add(report.Text("out of"), noLimit, func(c cell) report.Cell { return report.Int(c.Replicates) })
	}
	add(report.Text("agrees with published"), noLimit, s.agreement)
	return rows
}

func (s selectionRows) agreement(c cell) report.Cell {
	agrees, compared := s.agrees[c]
	switch {
	case agrees:
		return report.Text("yes")
	case compared:
		return report.Text("NO")
	}
	return report.Cell{}
}

// count shows a count with its Monte Carlo standard error.
func count(s montecarlo.Share) report.Cell {
	entry := report.Int(s.Count)
	if se := s.MCSE() * float64(s.N); se > 0 {
		entry.SE = report.Fixed(max(se, 1), 0).Text
	}
	return entry
}
