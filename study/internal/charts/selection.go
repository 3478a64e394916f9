package charts

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mcstudy/study/design"
	"mcstudy/study/figure"
	"mcstudy/study/montecarlo"
	"mcstudy/study/publish"
)

const (
	maxModels         = 4 // that get a row of panels
	criteriaPerFigure = 3 // each gets a column of panels
)

// selectionAxes returns the horizontal axis of the selection figure and, if
// there is a second, the axis whose levels are its curves. They are the two
// with most levels.
func selectionAxes(d *design.Design) []int {
	g := d.Grid
	axes := g.Varying()
	if len(axes) > 2 || len(axes) == 2 && !slices.Contains(axes, d.MainAxis) {
		axes = slices.DeleteFunc(axes, func(a int) bool { return g[a].Tuning })
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(len(g[b].Levels), len(g[a].Levels)) })
	return axes[:min(len(axes), 2)]
}

// selectionFigure plots the selection rates against an axis. Criteria that do
// not fit across the page go into further figures.
func selectionFigure(r *montecarlo.Results) []publish.Figure {
	g := r.Design.Grid
	point := g.FigurePoint()
	axes := selectionAxes(r.Design)
	if len(axes) == 0 || len(r.Design.Models()) < 2 {
		return nil
	}
	starts := []cell{r.At(point)}
	if len(axes) == 2 {
		starts = r.Along(point, axes[1], figure.Groups)
	}
	var curves [][]cell
	for _, c := range starts {
		curves = append(curves, r.Along(c.Point, axes[0], design.AllLevels))
	}
	models, note := mostSelected(slices.Concat(curves...))
	if len(models) == 0 {
		return nil
	}
	caption := fmt.Sprintf("How often each model was selected, against %s, with 95%% Monte Carlo intervals. "+
		"Each panel has its own scale.%s%s", g[axes[0]].Name, note, g.FixedLevelsNote(point, axes...))

	total := len(r.Design.Criteria)
	parts := (total + criteriaPerFigure - 1) / criteriaPerFigure
	var figures []publish.Figure
	for part := range parts {
		first, end := part*total/parts, (part+1)*total/parts
		chart := &figure.Chart{Columns: end - first}
		for _, m := range models {
			for k := first; k < end; k++ {
				chart.Panels = append(chart.Panels, selectionPanel(r.Design, curves, axes, k, m))
			}
		}
		name := "selection"
		if part > 0 {
			name = fmt.Sprint("selection-", part+1)
		}
		figures = append(figures, publish.NewFigure(name, caption, chart))
	}
	return figures
}

// mostSelected returns the models to show, and a sentence on the others.
func mostSelected(cells []cell) (models []int, note string) {
	total := make([]int, len(cells[0].Models))
	for m := range total {
		for _, c := range cells {
			for _, s := range c.Selections {
				total[m] += s.Counts[m]
			}
		}
		if total[m] > 0 {
			models = append(models, m)
		}
	}
	switch {
	case len(models) > maxModels:
		slices.SortStableFunc(models, func(a, b int) int { return cmp.Compare(total[b], total[a]) })
		models = models[:maxModels]
		slices.Sort(models)
		note = fmt.Sprintf(" These are the %d models selected most.", maxModels)
	case len(models) < len(total):
		note = " Models that were never selected are left out."
	}
	return models, note
}

// selectionPanel shows how often criterion k selected model m.
func selectionPanel(d *design.Design, curves [][]cell, axes []int, k, m int) figure.Panel {
	x, positions := figureAxis(d.Grid[axes[0]])
	panel := figure.Panel{Title: d.Criteria[k] + ": " + d.Models()[m].Name, X: x, Y: figure.Axis{Label: "% selected"}}
	if limit := montecarlo.CommonLimit(slices.Concat(curves...), k, m); !math.IsNaN(limit) {
		line := figure.Series{Name: "theoretical limit", Style: figure.Level, Y: []float64{100 * limit}}
		panel.Series = append(panel.Series, line)
	}
	for i, cells := range curves {
		ours := figure.Series{Name: "this study", Group: i}
		if len(cells) <= 5 { // Among more levels, a shift would be misread.
			ours.Shift = figure.Dodge(i, len(curves))
		}
		if len(axes) == 2 {
			ours.Name = d.Grid.DescribeAxes(cells[0].Point, axes[1])
		}
		published := figure.Series{Name: "published", Style: figure.Open, Group: 3, Shift: ours.Shift + 5}
		for _, c := range cells {
			at := positions[c.Point[axes[0]]]
			addPercent(&ours, at, c.Selected(k, m))
			if share := c.PublishedShare(k, m); share.N > 0 {
				addPercent(&published, at, share)
			}
		}
		panel.Series = append(panel.Series, ours)
		if published.X != nil {
			panel.Series = append(panel.Series, published)
		}
	}
	return panel
}
