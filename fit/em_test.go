package fit

import (
	"math"
	"slices"
	"testing"
)

// zooSample returns a design's model and one of its samples under the given seed.
func zooSample(t *testing.T, name string, seed uint64, number int) (*Model, *Sample) {
	defer func(before uint64) { *zooSeed = before }(*zooSeed)
	*zooSeed = seed
	designs := zooDesigns()
	d := designs[slices.IndexFunc(designs, func(d zooDesign) bool { return d.name == name })]
	m := d.compile(t)
	cov, n := d.sample(t, m, number)
	return m, sampleOf(t, m, cov, n)
}

// TestEMReachesNewtonsOptimum checks each kind of parameter, since EM shares no derivative
// with Newton's method.
func TestEMReachesNewtonsOptimum(t *testing.T) {
	for _, name := range []string{"one for two", "two for three", "second order", "chain", "exploratory, correct"} {
		m, s := zooSample(t, name, 1, 3)
		f := m.NewFitter()
		var r Result
		f.Fit(s, &r)
		w := &f.newton
		f.starter.start(s, 0, w.theta, w.held)
		for range 2000 {
			if !f.em.moveTo(w.theta) || math.IsNaN(f.em.step(&s.cov, w.theta, -1)) {
				t.Fatalf("%s: a step broke down", name)
			}
		}
		if got := s.n * w.value(w.theta); !(math.Abs(got-r.ChiSq) < 1e-4) {
			t.Errorf("%s: chi-square %.6f, want %.6f", name, got, r.ChiSq)
		}
	}
}

func TestSuitsEM(t *testing.T) {
	const one = "f =~ x1 + x2 + x3 + x4\n"
	for text, want := range map[string]bool{
		one:                            true,
		one + "g =~ x4 + x5 + x6":      true,
		one + "x1 ~~ x2":               false,
		one + "x1 ~~ 0*x1":             false,
		one + "f ~ x5":                 false,
		one + "x1 ~~ a*x1\nx2 ~~ a*x2": false,
	} {
		if got := compile(t, text, Options{}).suitsEM(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if compile(t, one, Options{NegativeVariances: true}).suitsEM() {
		t.Error("EM is used with negative variances")
	}
}

// TestSearchFindsCorrelationOfOne fits a sample whose best optimum no start reaches through EM.
func TestSearchFindsCorrelationOfOne(t *testing.T) {
	m, s := zooSample(t, "two, jumps", 8161, 0)
	var r Result
	m.NewFitter().Fit(s, &r)
	if want := randomSearch(m, s, 20); r.Status != Boundary || !(r.ChiSq < want+zooTolerance) {
		t.Errorf("%v with %.3f, want boundary with %.3f", r.Status, r.ChiSq, want)
	}
}

func TestKnownOptimaIgnoreOnlyUnitsAndSigns(t *testing.T) {
	m, s := zooSample(t, "two, correct", 1, 3)
	f := m.NewFitter()
	var r Result
	f.Fit(s, &r)
	w := &f.newton
	loading := m.entries[m.children[m.p][1]].param
	for _, c := range []struct {
		name   string
		change func(theta []float64)
		want   bool
	}{
		{"a factor's unit", func(theta []float64) { m.restoreMarkers(theta, f.starter.unit) }, true},
		{"a factor's sign", func(theta []float64) { m.reverse(theta, m.p) }, true},
		{"a loading's sign", func(theta []float64) { theta[loading] *= -1 }, false},
		{"a variance of zero", func(theta []float64) { theta[slices.Index(m.names, "x1~~x1")] = 0 }, false},
	} {
		copy(w.theta, f.explored.best)
		c.change(w.theta)
		if got := w.set(w.theta) && w.isNearKnown(); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
