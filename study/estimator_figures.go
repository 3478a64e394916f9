package study

import (
	"fmt"
	"slices"

	"mcstudy/study/figure"
)

const (
	rowsPerFigure = 34 // parameters that fit a page
	mostFigures   = 4  // of one sort
)

// parameterFigures plots the bias and coverage of the main model's parameters,
// at up to four levels of the first axis.
func (s *Summary) parameterFigures() []Figure {
	g, focus := s.Plan.Grid, s.Plan.Focus()
	cells := s.Along(focus, 0, 4)
	m := s.At(focus).mainModel()
	model := s.At(focus).Models[m]
	total := len(model.Parameters)
	if total == 0 || !slices.ContainsFunc(cells, func(c *CellSummary) bool { return c.Fits[m].Parameters[0].Bias.N > 1 }) {
		return nil
	}
	parts := (total + rowsPerFigure - 1) / rowsPerFigure
	size := (total + parts - 1) / parts

	var figures []Figure
	for part := range min(parts, mostFigures) {
		first, end := part*size, min((part+1)*size, total)
		bias := figure.Panel{X: figure.Axis{Label: "bias, in empirical standard errors"}}
		coverage := figure.Panel{X: figure.Axis{Label: "% coverage of 95% intervals"}}
		for i, c := range cells {
			b := figure.Series{Name: g.DescribeAxes(c.Point, 0), Style: figure.Points, Group: i, Shift: figure.Dodge(i, len(cells))}
			cover := b
			for j, p := range c.Fits[m].Parameters[first:end] {
				addMean(&b, float64(j), p.Bias, p.Bias.SD())
				addPercent(&cover, float64(j), p.Coverage)
			}
			b.X, b.Y, cover.X, cover.Y = b.Y, b.X, cover.Y, cover.X
			bias.Series, coverage.Series = append(bias.Series, b), append(coverage.Series, cover)
		}
		bias.Series = append(bias.Series, figure.Series{Name: "ideal", Style: figure.Upright, X: []float64{0}})
		coverage.Series = append(coverage.Series, figure.Series{Style: figure.Upright, X: []float64{95}})
		chart := &figure.Chart{Panels: []figure.Panel{bias, coverage}, Columns: 2}
		for _, p := range model.Parameters[first:end] {
			chart.Rows = append(chart.Rows, p.Name)
		}
		caption := fmt.Sprintf("Bias and coverage of the estimators of %s, with 95%% Monte Carlo intervals.", model.Name)
		if model.Misspecified {
			caption += " The model is misspecified, so both refer to its pseudo-true values."
		}
		if parts > 1 {
			caption += fmt.Sprintf(" These are parameters %d to %d of %d.", first+1, end, total)
		}
		figures = append(figures, Ready(fmt.Sprint("parameters-", part+1), caption+g.Elsewhere(focus, 0), chart))
	}
	return figures
}

// estimatorFigures sets rival estimators side by side against the first axis,
// in a figure for each parameter and a row of panels for each other setting.
func (s *Summary) estimatorFigures() []Figure {
	const mostRows = 4
	g := s.Plan.Grid
	if len(g) == 0 {
		return nil
	}
	settings := len(s.Cells) / len(g[0].Levels)
	names, members := s.estimandGroups()
	var figures []Figure
	for i, name := range names[:min(len(names), mostFigures)] {
		chart := &figure.Chart{Columns: 2}
		for _, c := range s.Cells[:min(settings, mostRows)] {
			chart.Panels = append(chart.Panels, s.estimatorPanels(c.Point, members[name])...)
		}
		caption := fmt.Sprintf("Bias and coverage of the estimators of %s, over their successful fits, with 95%% Monte Carlo intervals.", name)
		if settings > mostRows {
			caption += fmt.Sprintf(" These are the first %d of %d settings.", mostRows, settings)
		}
		if s.any(func(c *CellSummary) bool {
			return slices.ContainsFunc(c.Fits, func(f ModelSummary) bool { return f.Failed < c.Replicates })
		}) {
			figures = append(figures, Ready(fmt.Sprint("estimators-", i+1), caption, chart))
		}
	}
	return figures
}

func (s *Summary) estimatorPanels(p Point, estimands []estimand) []figure.Panel {
	g := s.Plan.Grid
	x, places := g[0].figureAxis()
	title := g.DescribeAxes(p, slices.DeleteFunc(g.Varying(), func(a int) bool { return a == 0 })...)
	bias := figure.Panel{Title: title, X: x, Y: figure.Axis{Label: "bias"}}
	coverage := figure.Panel{Title: title, X: x, Y: figure.Axis{Label: "% coverage of 95% intervals"}}
	estimands = estimands[:min(len(estimands), figure.Groups)]
	for i, e := range estimands {
		b := figure.Series{Name: s.Cells[0].Models[e.model].Name, Group: i, Shift: figure.Dodge(i, len(estimands))}
		cover := b
		for _, c := range s.Along(p, 0, MaxCells) {
			performance := &c.Fits[e.model].Parameters[e.parameter]
			addMean(&b, places[c.Point[0]], performance.Bias, 1)
			addPercent(&cover, places[c.Point[0]], performance.Coverage)
		}
		bias.Series, coverage.Series = append(bias.Series, b), append(coverage.Series, cover)
	}
	bias.Series = append(bias.Series, figure.Series{Name: "ideal", Style: figure.Level, Y: []float64{0}})
	coverage.Series = append(coverage.Series, figure.Series{Style: figure.Level, Y: []float64{95}})
	return []figure.Panel{bias, coverage}
}
