package simulate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

// checkTail compares the tail of the quadratic form with the given eigenvalues
// to a closed form, from near 0 until that falls below 1e-300.
func checkTail(t *testing.T, values []float64, exact func(x float64) float64) {
	t.Helper()
	s, err := NewSpectrum(mat.NewDiagDense(len(values), values))
	if err != nil {
		t.Fatal(err)
	}
	g := Grid{N: 400, T: 4}
	for x := 1e-9; exact(x) > 1e-300; x *= 1 + 1/(9+30*exact(x)*(1-exact(x))) {
		got, err := s.CutShares(g, []float64{math.Sqrt(x * g.Step())})
		if err != nil || !(math.Abs(got[0]/exact(x)-1) < 1e-5) {
			t.Errorf("%d values, x = %g: got %v, %v, want %g", len(values), x, got, err, exact(x))
		}
	}
}

func TestCutSharesAgainstClosedForms(t *testing.T) {
	skipIfShort(t)
	checkTail(t, []float64{3}, func(x float64) float64 { return math.Erfc(math.Sqrt(x / 6)) })
	checkTail(t, []float64{0, 3, 0}, func(x float64) float64 { return math.Erfc(math.Sqrt(x / 6)) })
	for _, p := range []int{2, 3, 15, 500} {
		checkTail(t, slices.Repeat([]float64{0.5}, p), func(x float64) float64 {
			return mathext.GammaIncRegComp(float64(p)/2, x)
		})
	}
	// A pair of equal eigenvalues gives an exponential variate.
	for _, b := range []float64{0.9, 0.1, 1e-6} {
		checkTail(t, []float64{1, 1, b, b}, func(x float64) float64 {
			return (math.Exp(-x/2) - b*math.Exp(-x/2/b)) / (1 - b)
		})
	}
	// One strong factor over many weak errors: an exponential plus a gamma variate.
	const k, b = 100, 0.01
	checkTail(t, append(slices.Repeat([]float64{b}, 2*k), 1, 1), func(x float64) float64 {
		return mathext.GammaIncRegComp(k, x/2/b) + math.Exp(-x/2)*math.Pow(1-b, -k)*mathext.GammaIncReg(k, x/2/b*(1-b))
	})
}

func TestCutSharesAgainstSimulation(t *testing.T) {
	skipIfShort(t)
	g := Grid{N: 400_000, T: 2}
	for _, m := range []*Model{paperModel(), randomModel(rand.New(rand.NewPCG(9, 10)), 6)} {
		for i := range m.Blocks {
			m.Blocks[i].Drift, m.Blocks[i].Jumps.Rate = nil, make([]float64, m.Blocks[i].size())
		}
		cov, err := m.Covariance()
		if err != nil {
			t.Fatal(err)
		}
		typical := cutoffOn(g, math.Sqrt(cov.Trace()), 0.5)
		cutoffs := []float64{0.6 * typical, typical, 1.5 * typical, 2 * typical}
		shares, err := m.CutShares(g, cutoffs)
		if err != nil {
			t.Fatal(err)
		}
		n := float64(g.N)
		for i, r := range run(t, newEuler(t, m, g, Auto), Batch{Seed: 1, Replicates: []int{1}, Cutoffs: cutoffs})[0] {
			near(t, "the share of false alarms",
				float64(r.FalseAlarms)/n, shares[i], math.Sqrt(shares[i]*(1-shares[i])/n))
		}
	}
}

func TestCutSharesAtTheEdges(t *testing.T) {
	g, cutoffs := Grid{N: 100, T: 1}, []float64{0, 1e-200, 1e3, 1e200, math.Inf(1)}
	for sigma, want := range [][]float64{{0, 0, 0, 0, 0}, {1, 1, 0, 0, 0}} {
		m := &Model{Blocks: []Block{{Diffusion: diagonal(float64(sigma))}}, Observed: []int{0}}
		if got, err := m.CutShares(g, cutoffs); err != nil || !slices.Equal(got, want) {
			t.Errorf("sigma = %d: got %v, %v, want %v", sigma, got, err, want)
		}
	}
	if _, err := paperModel().CutShares(g, []float64{math.NaN()}); err == nil {
		t.Error("a NaN cutoff was accepted")
	}
	huge := &Model{Blocks: []Block{{Diffusion: diagonal(1e200)}}, Observed: []int{0}}
	if _, err := huge.CutShares(g, cutoffs); err == nil {
		t.Error("a covariance that overflows was accepted")
	}
}
