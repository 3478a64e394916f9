package study

import (
	"fmt"
	"io"
	"math"
	"slices"

	"mcstudy/study/figure"
)

// A Figure is a picture with its caption.
type Figure struct {
	Name    string // of its files, without an extension
	Caption string

	// Draw is called once, perhaps while other figures are drawn.
	Draw func() (figure.Drawing, error)

	// DOT is set for a diagram, and writes it for Graphviz.
	DOT func(io.Writer) error
}

// Ready returns a figure whose drawing has been made.
func Ready(name, caption string, d figure.Drawing) Figure {
	return Figure{Name: name, Caption: caption, Draw: func() (figure.Drawing, error) { return d, nil }}
}

// Figures returns those that make sense for the study, then its kind's own.
func (s *Summary) Figures() []Figure {
	var all []Figure
	if len(s.Plan.Criteria) > 0 {
		all = slices.Concat(s.selectionFigure(), s.parameterFigures())
	} else {
		all = s.estimatorFigures()
	}
	all = slices.Concat(all, s.estimateQQ(), s.testQQ())
	if s.Plan.Figures != nil {
		all = append(all, s.Plan.Figures(s)...)
	}
	return all
}

// Elsewhere returns a sentence that gives the point's levels on the varying
// axes that a figure does not show, or nothing if there are none.
func (g Grid) Elsewhere(p Point, shown ...int) string {
	axes := slices.DeleteFunc(g.Varying(), func(a int) bool { return slices.Contains(shown, a) })
	if len(axes) == 0 {
		return ""
	}
	return fmt.Sprintf(" Here %s.", g.DescribeAxes(p, axes...))
}

// figureAxis returns an axis that is logarithmic if the levels are spread so,
// and the place of each level on it.
func (a Axis) figureAxis() (figure.Axis, []float64) {
	axis, places := figure.Axis{Label: a.Name}, make([]float64, len(a.Levels))
	for i, l := range a.Levels {
		if places[i] = l.Number; l.Word != "" {
			places[i] = float64(i)
		}
		axis.Ticks = append(axis.Ticks, figure.Tick{At: places[i], Label: l.String()})
	}
	sorted := slices.Sorted(slices.Values(places))
	lo, middle, hi := sorted[0], sorted[(len(sorted)-1)/2], sorted[len(sorted)-1]
	axis.Log = lo > 0 && hi >= 4*lo && middle < (2*lo+hi)/3
	return axis, places
}

// interval returns Wilson's 95% interval.
func (s Share) interval() (lo, hi float64) {
	n, z2 := float64(s.N), Z95*Z95
	centre := (float64(s.Count) + z2/2) / (n + z2)
	half := Z95 * math.Sqrt(n*s.Value()*(1-s.Value())+z2/4) / (n + z2)
	return centre - half, centre + half
}

// addPercent appends a share and its interval to a series, as percentages.
func addPercent(series *figure.Series, x float64, s Share) {
	lo, hi := s.interval()
	series.Add(x, 100*s.Value(), 100*lo, 100*hi)
}

// addMean appends a mean and its 95% interval to a series, in the given unit.
func addMean(series *figure.Series, x float64, m Mean, unit float64) {
	series.Add(x, m.Value()/unit, (m.Value()-Z95*m.MCSE())/unit, (m.Value()+Z95*m.MCSE())/unit)
}
