package choice

import (
	"math"
	"testing"
)

func TestLeast(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	always := func(int, int) bool { return true }
	for _, c := range []struct {
		values     []float64
		equivalent func(i, j int) bool
		best       int
		tied       bool
	}{
		{[]float64{3, 1, 2}, always, 1, false},
		{[]float64{nan, 1, 2}, nil, None, false},
		{[]float64{1, 2, nan}, nil, None, false},
		{[]float64{nan, nan}, nil, None, false},
		{[]float64{1, 1}, nil, None, true},
		{[]float64{inf, inf}, nil, None, true},
		{[]float64{inf, 5}, always, 1, false},
		{[]float64{2, 2, 1}, always, 2, false},
		{[]float64{20, 20 - 2e-9, 30}, always, None, true},
		{[]float64{20, 20 - 2e-9, 30}, nil, 1, false},
	} {
		best, tied := Least(c.values, c.equivalent)
		if best != c.best || tied != c.tied {
			t.Errorf("%v gave %d, tied %v; want %d, %v", c.values, best, tied, c.best, c.tied)
		}
	}
}
