package propodds

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mcstudy/internal/fmath"
)

func expit(x float64) float64 { return 1 / (1 + fmath.Exp(-x)) }

// sample draws independent margins with effects 1 and -0.5 and error variance 0.49.
func sample(seed uint64, n, margins int) *Data {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := &Data{Times: table(nil, margins, n), Statuses: table(nil, margins, n),
		Measurements: table(nil, 2, n), Covariates: table(nil, 1, n), X: make([]float64, n)}
	for i := range n {
		z := float64(rng.IntN(2))
		x, c := 0.6*(z-0.5)+rng.NormFloat64(), 0.2+2.3*rng.Float64()
		d.X[i], d.Covariates[0][i] = x, z
		for _, w := range d.Measurements {
			w[i] = x + 0.7*rng.NormFloat64()
		}
		for k := range margins {
			d.Times[k][i] = c
			if rng.Float64() < expit(1.5*fmath.Log(c)+x-0.5*z) {
				d.Statuses[k][i] = 1
			}
		}
	}
	return d
}

// untidy has ties, missing rows and unequal replicates.
func untidy(seed uint64, n int) *Data {
	d := sample(seed, n, 2)
	for i := range n {
		d.Times[0][i] = math.Round(10 * d.Times[0][i])
		switch i % 7 {
		case 0:
			d.Times[0][i] = math.NaN()
		case 1:
			d.Statuses[1][i] = math.NaN()
		case 2, 3:
			d.Measurements[i%2][i] = math.NaN()
		}
	}
	return d
}

func fitOK(t *testing.T, d *Data, o Options, e Estimator) *Result {
	t.Helper()
	r := fit(t, d, o, e)
	if !r.Status.OK() {
		t.Fatalf("%v: %v", e, r.Status)
	}
	return r
}

func TestUnitsAndOrigin(t *testing.T) {
	for _, c := range []struct{ unit, origin float64 }{{1e6, 0}, {1e-6, 0}, {1, 1e6}, {-1e6, 1e12}} {
		for j := range 2 {
			d, moved := untidy(1, 300), untidy(1, 300)
			columns := moved.Covariates
			if j == 0 {
				columns = [][]float64{moved.X, moved.Measurements[0], moved.Measurements[1]}
			}
			for _, column := range columns {
				for i, v := range column {
					column[i] = c.unit*v + c.origin
				}
			}
			for _, e := range estimators {
				want, got := fitOK(t, d, Options{}, e), fitOK(t, moved, Options{}, e)
				h := got.Baselines[1].At(1) + got.Beta[j]*c.origin
				got.Beta[j] *= c.unit
				got.SE[j] *= math.Abs(c.unit)
				near(t, fmt.Sprint(c, j, e), 1e-8, slices.Concat(got.Beta, got.SE, []float64{h}),
					slices.Concat(want.Beta, want.SE, []float64{want.Baselines[1].At(1)})...)
			}
		}
	}
}

func TestDerivatives(t *testing.T) {
	const h = 1e-6
	for _, specific := range []bool{false, true} {
		for _, e := range []Estimator{ConditionalScore, RegressionCalibration} {
			var f Fitter
			var r Result
			if err := f.Set(untidy(2, 300), Options{Specific: specific}); err != nil {
				t.Fatal(err)
			}
			f.Fit(e, &r)
			scale(f.beta, 0.8) // away from the root
			// difference differentiates the score along a reversible move.
			difference := func(move func(by float64)) []float64 {
				d := make([]float64, len(f.beta))
				for _, s := range []struct{ by, weight float64 }{{h, 0.5}, {-2 * h, -0.5}, {h, 0}} {
					move(s.by)
					if status := f.evaluate(f.beta); !status.OK() {
						t.Fatal(status)
					}
					addScaled(d, s.weight/h, f.score)
				}
				return d
			}
			for j := range f.beta {
				d := difference(func(by float64) { f.beta[j] -= by })
				got, want := make([]float64, len(d)), make([]float64, len(d))
				for i := range d {
					for l := range d {
						got[i] += f.inverse.At(i, l) * d[l]
					}
				}
				want[j] = 1
				near(t, "inverse times Jacobian", 1e-7, got, want...)
			}
			if e == ConditionalScore {
				d := difference(func(by float64) { f.measurement.sigma2 += by; f.correct() })
				f.varianceSlope()
				near(t, "slope by the error variance", 1e-6, f.slope, d...)
				continue
			}
			for _, gradient := range f.calibrations[0].gradient {
				d := difference(func(by float64) {
					for _, m := range f.margins {
						for i, s := range m.subject {
							m.columns[0][i] += by * gradient[s] / f.spread[0]
						}
					}
				})
				f.calibrationSlope(0, gradient)
				near(t, "slope by the calibration", 1e-6, f.slope, d...)
			}
		}
	}
}

// pooled is the textbook algorithm, with each level found by bisection.
func pooled(time, event, offset []float64) (levels []float64) {
	solve := func(start, end int) block {
		lo, hi := -400.0, 400.0
		for range 60 {
			h, score := (lo+hi)/2, 0.0
			for i := start; i < end; i++ {
				score += event[i]*expit(-h-offset[i]) - (1-event[i])*expit(h+offset[i])
			}
			if score > 0 {
				lo = h
			} else {
				hi = h
			}
		}
		return block{start: start, end: end, level: lo}
	}
	var stack []block
	for start, end := 0, 0; start < len(time); start = end {
		for end < len(time) && time[end] == time[start] {
			end++
		}
		b := solve(start, end)
		for len(stack) > 0 && stack[len(stack)-1].level >= b.level {
			b = solve(stack[len(stack)-1].start, end)
			stack = stack[:len(stack)-1]
		}
		stack = append(stack, b)
	}
	return expand(stack)
}

func expand(blocks []block) (levels []float64) {
	for _, b := range blocks {
		levels = append(levels, filled(nil, b.end-b.start, b.level)...)
	}
	return levels
}

func TestIsotonicIsPAVA(t *testing.T) {
	for seed := range uint64(40) {
		d := untidy(seed, 60)
		var f Fitter
		if err := f.Set(d, Options{}); err != nil {
			t.Fatal(err)
		}
		for _, m := range f.margins {
			offset := make([]float64, len(m.odds))
			m.gather(offset, d.X)
			scale(offset, float64(seed%5))
			copy(m.odds, offset)
			fmath.FastExpInPlace(m.odds)
			m.isotonic(slices.Min(offset), slices.Max(offset))
			near(t, "levels", 1e-9, expand(m.blocks), pooled(m.time, m.event, offset)...)
		}
	}
}

func TestAlgorithmsAgree(t *testing.T) {
	for seed := range uint64(5) {
		d := untidy(seed, 100)
		a := fitOK(t, d, Options{}, ConditionalScore)
		b := fitOK(t, d, Options{Baseline: SelfConsistency}, ConditionalScore)
		near(t, "Beta", 1e-7, b.Beta, a.Beta...)
		near(t, "SE", 1e-7, b.SE, a.SE...)
		for k := range a.Baselines {
			near(t, "H", 1e-7, b.Baselines[k].H, a.Baselines[k].H...)
		}
	}
}

func TestReuse(t *testing.T) {
	var f Fitter
	var r Result
	rng := rand.New(rand.NewPCG(3, 0))
	for seed := range uint64(150) {
		d, o := sample(seed, 1+rng.IntN(80), 1+rng.IntN(3)), Options{Specific: seed%2 == 0}
		d.Measurements, d.Covariates = d.Measurements[:rng.IntN(3)], d.Covariates[:rng.IntN(2)]
		if err := f.Set(d, o); err != nil {
			t.Fatal(err)
		}
		for range 6 {
			e := estimators[rng.IntN(4)]
			f.Fit(e, &r)
			if got, want := fmt.Sprint(r), fmt.Sprint(*fit(t, d, o, e)); got != want {
				t.Fatalf("%v after other fits:\n%s\nalone:\n%s", e, got, want)
			}
			if r.Status.OK() == math.IsNaN(r.LogLik) {
				t.Fatalf("%v has log-likelihood %v", r.Status, r.LogLik)
			}
		}
	}
}

func TestNoAllocation(t *testing.T) {
	var f Fitter
	var r Result
	d := sample(4, 200, 3)
	if n := testing.AllocsPerRun(3, func() { fitAll(t, &f, d, &r, estimators...) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	var s sorter
	for _, draw := range []func() float64{
		rng.NormFloat64,
		func() float64 { return float64(rng.IntN(9) - 4) },
		func() float64 { return math.Ldexp(1+1e-14*rng.Float64(), 500*(rng.IntN(5)-2)) },
	} {
		for _, n := range []int{1, 24, 25, 26, 300, 20000} {
			times := make([]float64, n)
			for i := range times {
				times[i] = draw()
			}
			s.sort(times)
			for i := 1; i < n; i++ {
				a, b := s.order[i-1].subject, s.order[i].subject
				if cmp.Or(cmp.Compare(times[a], times[b]), a-b) >= 0 {
					t.Fatalf("n = %d: out of order at %d", n, i)
				}
			}
		}
	}
}
