package simulate

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/covest"
)

func newSubstepped(t *testing.T, m *Model, g Grid, substeps int, k Kernel) *Euler {
	t.Helper()
	e, err := newSubsteppedEuler(m, g, substeps, k)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestSubstepsThinTheFinePath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, substeps := range []int{2, 7, 16, 131} {
		m, g := randomModel(r, 5), Grid{N: 130 + r.Int64N(50), T: 1}
		fine, fineJumps := plainPath(t, m, Grid{N: g.N * int64(substeps), T: g.T}, 3, 2)
		levels, jumped := path(t, newSubstepped(t, m, g, substeps, Auto), 3, 2)
		if len(levels) != int(g.N)+1 {
			t.Fatalf("%d substeps give %d levels for n = %d", substeps, len(levels), g.N)
		}
		for i := 1; i < len(levels); i++ {
			anyJump := slices.Contains(fineJumps[(i-1)*substeps+1:i*substeps+1], true)
			if !floats.EqualApprox(levels[i], fine[i*substeps], 1e-9) || jumped[i] != anyJump {
				t.Fatalf("%d substeps, step %d: %v (jump %v), want %v (jump %v)",
					substeps, i, levels[i], jumped[i], fine[i*substeps], anyJump)
			}
		}
	}
}

func TestSubsteppedEstimates(t *testing.T) {
	const substeps = 11
	m, g := paperModel(), Grid{N: 333, T: 1}
	threshold := covest.Threshold{D: 10, Rho: covest.DefaultRho}
	sample := func(k Kernel, replicates ...int) [][]covest.Estimate {
		s := newSampler(t, Substepped{m, substeps}, g, []covest.Estimator{threshold}, SamplerOptions{Kernel: k})
		return run(t, s, Batch{Seed: 4, Replicates: replicates})
	}
	together := sample(Auto, sequence(8)...)
	for _, k := range Kernels() {
		if fingerprint(sample(k, 5)[0]) != fingerprint(together[4]) {
			t.Errorf("on %s, a replicate alone has other bits than among eight", k)
		}
	}
	levels, jumped := path(t, newSubstepped(t, m, g, substeps, Auto), 4, 5)
	got, want := together[4][0], plainTruncate(levels, jumped, threshold.Cutoff(g.Step()), g.Step())
	if got.Kept != want.Kept || got.Missed != want.Missed || !mat.EqualApprox(got.Cov, want.Cov, 1e-9) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// variances returns those of the level at T and, on average, of the increments, for
// dY = -v Y dt + dW in the complex plane, started at 0. The map over a step of the
// grid multiplies Y by factor, and adds noise of the given variance.
func variances(factor complex128, noise float64, n int64) (level, increment float64) {
	squared := func(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }
	for range n {
		increment += (squared(factor-1)*level + noise) / float64(n)
		level = squared(factor)*level + noise
	}
	return level, increment
}

func TestAutomaticSubstepsBoundTheError(t *testing.T) {
	for _, v := range []complex128{1, 20, 21, 500, 1900, 1e5, -3, -40, 5i, 30 + 100i, 1 + 300i, 700 + 700i, -2 + 20i} {
		for _, g := range []Grid{{N: 1000, T: 1}, {N: 50, T: 2}} {
			a, b, h := real(v), imag(v), g.Step()
			m := observed(Block{Drift: mat.NewDense(2, 2, []float64{a, -b, b, a})})
			substeps, err := m.Substeps(g)
			if e, ok := errors.AsType[*StepError](err); ok && e.LeastN > g.N {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			d := h / float64(substeps)
			step := 1 - v*complex(d, 0)
			factor := complex(1, 0)
			for range substeps {
				factor *= step
			}
			noise, _ := variances(step, d, int64(substeps))
			level, increment := variances(factor, noise, g.N)

			exactNoise := h
			if a != 0 {
				exactNoise = -math.Expm1(-2*a*h) / (2 * a)
			}
			exactFactor := complex(math.Exp(-a*h), 0) * complex(math.Cos(b*h), -math.Sin(b*h))
			exactLevel, exactIncrement := variances(exactFactor, exactNoise, g.N)
			// A tenth more allows for the terms past the first order.
			if worst := max(math.Abs(level/exactLevel-1),
				math.Abs(increment/exactIncrement-1)); worst > 1.1*SchemeError {
				t.Errorf("eigenvalue %v on %v: %d substeps change a variance by %.3f", v, g, substeps, worst)
			}
		}
	}
}

func TestSubstepsNeeded(t *testing.T) {
	g := Grid{N: 1000, T: 1}
	for kappa, want := range map[float64]int{0: 1, 20: 1, 20.1: 2, 500: 25, 2e6: MaxSubsteps} {
		if got, err := observed(Block{Drift: diagonal(1, kappa)}).Substeps(g); got != want {
			t.Errorf("kappa = %v needs %d substeps (%v), want %d", kappa, got, err, want)
		}
	}
	_, err := observed(Block{Drift: diagonal(4e6)}).Substeps(g)
	if e, ok := errors.AsType[*StepError](err); !ok || e.LeastN != 2000 {
		t.Errorf("past the limit: %v", err)
	}
	for _, substeps := range []int{0, MaxSubsteps + 1, 2000} {
		if _, err := (Grid{N: 1e12, T: 1}).Refine(substeps); err == nil {
			t.Errorf("%d substeps are accepted", substeps)
		}
	}
}

func BenchmarkSubsteps(b *testing.B) {
	for _, substeps := range []int{1, 2, 25} {
		b.Run(fmt.Sprint(substeps), func(b *testing.B) {
			g := Grid{N: int64(50_000 / substeps), T: 1}
			estimators := []covest.Estimator{covest.Threshold{D: 10, Rho: covest.DefaultRho}}
			s, err := NewSampler(Substepped{paperModel(), substeps}, g, estimators, SamplerOptions{})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if err := s.Run(b.Context(), Batch{Replicates: sequence(Lanes)},
					func(int, Outcome) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
