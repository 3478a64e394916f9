package montecarlo

import (
	"math"
	"slices"
	"testing"

	"mcstudy/study/design"
)

func TestPowerTestsZero(t *testing.T) {
	var p Performance
	for _, estimate := range []float64{-3.93, -3.91, 0, 3.91, 3.93, 10} {
		p.add(estimate, 2, 10)
	}
	p.add(10, math.NaN(), 10)
	if want := (Share{3, 6}); p.Power != want {
		t.Errorf("got %v, want %v", p.Power, want)
	}
}

func TestVariedLeavesOutRoundingVariancesAndPseudoTruths(t *testing.T) {
	axis := design.Axis{Name: "effect", Levels: []design.Level{{Number: 0}, {Number: 1}}, Factor: true}
	d := &design.Design{Grid: design.Grid{axis}}
	for i, l := range axis.Levels {
		parameters := []design.Parameter{
			{Name: "a", Truth: 1e-9 * l.Number},
			{Name: "b", Truth: l.Number},
			{Name: "c", Truth: l.Number, Variance: true},
		}
		d.Cells = append(d.Cells, &design.Cell{Point: design.Point{i}, Models: []design.Model{
			{Name: "wrong", Parameters: parameters, Misspecified: i > 0},
			{Name: "right", Parameters: parameters},
		}})
	}
	r := New(d, nil)
	for _, c := range r.Cells {
		for _, f := range c.Fits {
			for j := range f.Parameters {
				f.Parameters[j].add(0, 0.1, 0)
			}
		}
	}
	if got := r.Varied(0); !slices.Equal(got, []Estimand{{Model: 1, Parameter: 1}}) {
		t.Errorf("got %v", got)
	}
	d.Grid[0].Factor = false
	if got := r.Varied(0); got != nil {
		t.Errorf("an axis that is no factor moved %v", got)
	}
}
