package jumpsem

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/study"
	"mcstudy/study/figure"
)

// mostHeatLevels bounds the rows and the columns of a heat map.
const mostHeatLevels = 40

// heatMaps show what the thresholds do, if both D and rho vary.
func heatMaps(s *study.Summary) []study.Figure {
	g, focus := s.Plan.Grid, s.Plan.Focus()
	if len(g[axisD].Levels) == 1 || len(g[axisRho].Levels) == 1 {
		return nil
	}
	categories := func(axis int) figure.Axis {
		var names []string
		for _, level := range g[axis].Ordered(mostHeatLevels) {
			names = append(names, g[axis].Levels[level].String())
		}
		return figure.Categories(g[axis].Name, names)
	}
	var figures []study.Figure
	add := func(name, quantity, caption string, counts bool, value func(*study.CellSummary) float64) {
		m := &figure.HeatMap{Quantity: quantity, X: categories(axisRho), Y: categories(axisD), Counts: counts}
		for _, size := range s.Along(focus, axisN, 6) {
			panel := figure.HeatPanel{Title: g.DescribeAxes(size.Point, axisN)}
			for _, row := range s.Along(size.Point, axisD, mostHeatLevels) {
				var values []float64
				for _, c := range s.Along(row.Point, axisRho, mostHeatLevels) {
					values = append(values, value(c))
				}
				panel.Values = append(panel.Values, values)
			}
			m.Panels = append(m.Panels, panel)
		}
		figures = append(figures, study.Ready(name, caption+g.Elsewhere(focus, axisN, axisD, axisRho), m))
	}

	models := s.At(focus).Models
	if optimal := slices.IndexFunc(models, func(m study.Model) bool { return m.Optimal }); optimal >= 0 && len(models) > 1 {
		for k, criterion := range criteria {
			add("heat-"+criterion, "% of replicates in which "+criterion+" is right",
				fmt.Sprintf("How often %s selected the optimal model, %s, under each threshold D h^rho. Monte Carlo standard errors are up to %.1f points.",
					criterion, models[optimal].Name, 50/math.Sqrt(float64(s.At(focus).Replicates))), false,
				func(c *study.CellSummary) float64 {
					return 100 * study.Share{Count: c.Selections[k].Counts[optimal], N: c.Replicates}.Value()
				})
		}
	}
	mean := func(measure int) func(*study.CellSummary) float64 {
		return func(c *study.CellSummary) float64 { return c.Means[measure].Value() }
	}
	add("heat-missed", "missed jumps per replicate", "Increments that hold a jump and were kept, under each threshold D h^rho.", true, mean(missed))
	add("heat-false-alarms", "false alarms per replicate", "Increments that hold no jump and were dropped, under each threshold D h^rho.", true, mean(falseAlarms))
	return figures
}

// typical returns the point that figures show where they cannot show all: the
// first level of each axis, but the threshold nearest to the middle of its grid.
func typical(g study.Grid) study.Point {
	p := make(study.Point, len(g))
	for _, axis := range []int{axisD, axisRho} {
		levels := g[axis].Ordered(math.MaxInt)
		p[axis] = levels[len(levels)/2]
	}
	return p
}
