package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"mcstudy/study/figure"
	"mcstudy/study/report"
)

const (
	qqLeast  = 20 // values that make a Q-Q plot worth drawing
	qqPoints = 45
)

// qqPanel plots each sampled cell's values against a law's quantiles. It reports
// false if no cell has enough.
func (s *Summary) qqPanel(title, law string, quantile func(float64) float64, values func(*sample) []float64) (figure.Panel, bool) {
	panel := figure.Panel{Title: title, X: figure.Axis{Label: law}, Y: figure.Axis{Label: "simulated quantile"}}
	for i, c := range s.sampled() {
		sorted := slices.DeleteFunc(slices.Clone(values(c.sample)), math.IsNaN)
		if slices.Sort(sorted); len(sorted) < qqLeast {
			continue
		}
		series := figure.Series{Name: s.Plan.Grid.DescribeAxes(c.Point, 0), Style: figure.Dots, Group: i}
		n, last := float64(len(sorted)), -1
		// Ranks that are even on the normal scale show the tails as well as the middle.
		reach := distuv.UnitNormal.Quantile(1 - max(0.5/n, 0.001))
		for j := range qqPoints {
			rank := int(n * distuv.UnitNormal.CDF(reach*(2*float64(j)/(qqPoints-1)-1)))
			if rank != last {
				series.X, series.Y, last = append(series.X, quantile((float64(rank)+0.5)/n)), append(series.Y, sorted[rank]), rank
			}
		}
		panel.Series = append(panel.Series, series)
	}
	panel.Series = append(panel.Series, figure.Series{Name: "the limit", Style: figure.Diagonal})
	return panel, len(panel.Series) > 1
}

func (s *Summary) qqFigure(name, caption string, panels []figure.Panel, columns int) []Figure {
	if len(panels) == 0 {
		return nil
	}
	if c := s.sampled()[0]; len(c.sample.chiSq[0]) < c.Replicates {
		caption += fmt.Sprintf(" They use the first %s replicates.", report.Count(len(c.sample.chiSq[0])))
	}
	return []Figure{Ready(name, caption+s.Plan.Grid.Elsewhere(s.Plan.Focus(), 0), &figure.Chart{Panels: panels, Columns: columns})}
}

// estimateQQ plots standardised estimates against the normal law.
func (s *Summary) estimateQQ() []Figure {
	if len(s.Plan.Grid) == 0 {
		return nil
	}
	c := s.sampled()[0]
	order := make([]int, len(c.sample.estimands))
	for i := range order {
		order[i] = i
	}
	caption := "Q-Q plots of the standardised estimates, (estimate - truth)/SE"
	most, columns, selects := 8, 4, len(s.Plan.Criteria) > 0
	if selects {
		most, columns = 6, 3
		caption += ", of " + c.Models[c.mainModel()].Name
	}
	if selects && len(order) > most {
		distance := func(i int) float64 {
			e := c.sample.estimands[i]
			return math.Abs(c.Fits[e.model].Parameters[e.parameter].Coverage.Value() - 0.95)
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
		caption += fmt.Sprintf(", for the %d parameters whose coverage is furthest from 95%% at %s", most, s.Plan.Grid.DescribeAxes(c.Point, 0))
	}
	var panels []figure.Panel
	for _, i := range order[:min(len(order), most)] {
		model := c.Models[c.sample.estimands[i].model]
		title := model.Parameters[c.sample.estimands[i].parameter].Name
		if !selects {
			title = model.Name + ": " + title
		}
		if panel, ok := s.qqPanel(title, "normal quantile", distuv.UnitNormal.Quantile, func(x *sample) []float64 { return x.z[i] }); ok {
			panels = append(panels, panel)
		}
	}
	return s.qqFigure("qq-estimates", caption+".", panels, columns)
}

// testQQ plots the statistics that have a chi-square limit: the correct models'
// tests of fit, and their likelihood ratios against the optimal model.
func (s *Summary) testQQ() []Figure {
	const most = 6
	if len(s.Plan.Grid) == 0 {
		return nil
	}
	var panels []figure.Panel
	add := func(title string, df int, values func(*sample) []float64) {
		if df > 0 && len(panels) < most {
			if panel, ok := s.qqPanel(title, fmt.Sprintf("chi-square quantile, df %d", df), distuv.ChiSquared{K: float64(df)}.Quantile, values); ok {
				panels = append(panels, panel)
			}
		}
	}
	c := s.sampled()[0]
	optimal := c.mainModel()
	for m, model := range c.Models {
		if model.Tested && !model.Misspecified {
			add("Test of "+model.Name, model.DF, func(x *sample) []float64 { return x.chiSq[m] })
		}
		if model.NestsOptimal {
			add(fmt.Sprintf("Likelihood ratio of %s to %s", model.Name, c.Models[optimal].Name), c.Models[optimal].DF-model.DF, func(x *sample) []float64 {
				return floats.SubTo(make([]float64, len(x.chiSq[m])), x.chiSq[optimal], x.chiSq[m])
			})
		}
	}
	return s.qqFigure("qq-tests", "Q-Q plots of the correct models' statistics against their chi-square limits.", panels, 3)
}
