package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mcstudy/study/figure"
)

// shownModels is the most models that get a row of panels.
const shownModels = 4

// selectionFigure plots the selection rates against the first axis, or against
// an axis with more levels, with the first axis as its curves.
func (s *Summary) selectionFigure() []Figure {
	g, focus := s.Plan.Grid, s.Plan.Focus()
	axes := g.Varying()
	if len(axes) > 2 || len(axes) == 2 && axes[0] != 0 { // A kind's heat maps show the others.
		axes = slices.DeleteFunc(axes, func(a int) bool { return slices.Contains(s.Plan.Mapped, a) })
	}
	if len(axes) == 0 || len(s.Cells[0].Models) < 2 {
		return nil
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(len(g[b].Levels), len(g[a].Levels)) })
	axes = axes[:min(len(axes), 2)]
	curves := [][]*CellSummary{s.Along(focus, axes[0], MaxCells)}
	if len(axes) == 2 {
		curves = nil
		for _, c := range s.Along(focus, axes[1], figure.Groups) {
			curves = append(curves, s.Along(c.Point, axes[0], MaxCells))
		}
	}

	models, note := mostSelected(slices.Concat(curves...))
	if len(models) == 0 {
		return nil
	}
	chart := &figure.Chart{Columns: len(s.Plan.Criteria)}
	for _, m := range models {
		for k := range s.Plan.Criteria {
			chart.Panels = append(chart.Panels, s.selectionPanel(curves, axes, k, m))
		}
	}
	caption := fmt.Sprintf("How often each model was selected, against %s, with 95%% Monte Carlo intervals. Each panel has its own scale.%s%s",
		g[axes[0]].Name, note, g.Elsewhere(focus, axes...))
	return []Figure{Ready("selection", caption, chart)}
}

// mostSelected returns the models to show, and a sentence on the others.
func mostSelected(cells []*CellSummary) (models []int, note string) {
	total := make([]int, len(cells[0].Models))
	for m := range total {
		for _, c := range cells {
			for _, sel := range c.Selections {
				total[m] += sel.Counts[m]
			}
		}
		if total[m] > 0 {
			models = append(models, m)
		}
	}
	if len(models) > shownModels {
		slices.SortStableFunc(models, func(a, b int) int { return total[b] - total[a] })
		return slices.Sorted(slices.Values(models[:shownModels])), fmt.Sprintf(" These are the %d models selected most.", shownModels)
	}
	if len(models) < len(total) {
		note = " Models that were never selected are left out."
	}
	return models, note
}

func (s *Summary) selectionPanel(curves [][]*CellSummary, axes []int, k, m int) figure.Panel {
	g := s.Plan.Grid
	x, places := g[axes[0]].figureAxis()
	panel := figure.Panel{Title: s.Plan.Criteria[k] + ": " + curves[0][0].Models[m].Name, X: x, Y: figure.Axis{Label: "% selected"}}
	if limit := commonLimit(slices.Concat(curves...), k, m); !math.IsNaN(limit) {
		panel.Series = append(panel.Series, figure.Series{Name: "theoretical limit", Style: figure.Level, Y: []float64{100 * limit}})
	}
	for i, cells := range curves {
		ours := figure.Series{Name: "this study", Group: i}
		if len(cells) <= 5 { // Among more levels, a shift would be misread.
			ours.Shift = figure.Dodge(i, len(curves))
		}
		if len(axes) == 2 {
			ours.Name = g.DescribeAxes(cells[0].Point, axes[1])
		}
		theirs := figure.Series{Name: "published", Style: figure.Open, Group: 3, Shift: ours.Shift + 5}
		for _, c := range cells {
			addPercent(&ours, places[c.Point[axes[0]]], Share{c.Selections[k].Counts[m], c.Replicates})
			if pub := c.published(k, m); pub.N > 0 {
				addPercent(&theirs, places[c.Point[axes[0]]], pub)
			}
		}
		if panel.Series = append(panel.Series, ours); theirs.X != nil {
			panel.Series = append(panel.Series, theirs)
		}
	}
	return panel
}
