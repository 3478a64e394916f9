package main

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Each kind of file is read and fitted, and its estimates are on the scale of the truth.
func TestEveryKindOfFileIsFitted(t *testing.T) {
	for _, m := range []market{
		{name: "bars", p: 8, days: 5, steps: 1},
		{name: "averaged", p: 8, days: 5, steps: 6, noise: noise, cents: true, averaged: true},
		{name: "ticks", p: 8, days: 2, steps: 60, noise: noise, cents: true},
	} {
		o, err := m.run(rand.New(rand.NewPCG(1, 1)))
		if err != nil || o[loadingsCovered] < 0.5 || o[residualsCovered] < 0.5 {
			t.Errorf("%s: got %v, %v", m.name, o, err)
		}
	}
}

// A series' variance is that of the latent processes, through the loadings.
func TestVarianceMatchesTheRealisedOne(t *testing.T) {
	const days = 40
	s := newPath(market{p: 8, days: days, steps: 1, constant: true}, rand.New(rand.NewPCG(1, 1)))
	var before, size float64
	for range days {
		s.day(func(step int, prices []float64, _ []bool) {
			if step > 0 {
				size += math.Abs(math.Log(prices[3] / before)) // which the few jumps hardly change
			}
			before = prices[3]
		})
	}
	const n = days * minutes
	got := math.Pi / 2 * size * size / n
	want := 1.025*1.025*s.realised[0] + 0.25*0.25*s.realised[1] + s.realised[factors+3]
	relativeSE := 2 * math.Sqrt((math.Pi/2-1)/n)
	if math.Abs(got/want-1) > 4*relativeSE {
		t.Errorf("the variance of x4 is %g, want %g", got, want)
	}
}
