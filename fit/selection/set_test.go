package selection_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/fit/selection"
	"mcstudy/fit/syntax"
)

// Candidates for a truth of one factor, with the loadings 1, 0.8, 0.8 and 0.8 and
// unique variances of 0.5. Each is nested in the next.
const (
	wrong    = "f =~ 1*x1 + 1*x2 + 1*x3 + 1*x4" // q = 5
	optimal  = "f =~ x1 + a*x2 + a*x3 + a*x4"   // q = 6
	oneSpare = "f =~ x1 + a*x2 + a*x3 + x4"     // q = 7
	twoSpare = "f =~ x1 + x2 + x3 + x4"         // q = 8
)

// otherSpare is correct and has q = 7, but neither nests oneSpare nor is nested in it.
const otherSpare = "f =~ x1 + x2 + a*x3 + a*x4"

var trueCov = mat.NewSymDense(4, []float64{
	1.50, 0.80, 0.80, 0.80,
	0.80, 1.14, 0.64, 0.64,
	0.80, 0.64, 1.14, 0.64,
	0.80, 0.64, 0.64, 1.14,
})

// newSet returns the models with their nesting, and their theory under trueCov.
func newSet(t *testing.T, models ...string) (*selection.Set, *selection.Theory) {
	t.Helper()
	var candidates []selection.Candidate
	for _, text := range models {
		parsed, err := syntax.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		model, err := fit.Compile(parsed, fit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		candidates = append(candidates, selection.Candidate{Name: text, Syntax: parsed, Model: model})
	}
	set := selection.NewSet(candidates)
	theory := set.Theories(trueCov)[0]
	set.FindNesting(theory)
	return set, theory
}

func TestNesting(t *testing.T) {
	set, theory := newSet(t, twoSpare, wrong, oneSpare, optimal, otherSpare)
	want := [][]int{{1, 2, 3, 4}, nil, {1, 3}, {1}, {1, 3}}
	for _, shortcut := range []*selection.Theory{theory, nil} {
		set.FindNesting(shortcut)
		for m := range want {
			if got := slices.Sorted(slices.Values(set.Inside(m))); !slices.Equal(got, want[m]) {
				t.Errorf("with a theory %v: candidate %d nests %v, want %v", shortcut != nil, m, got, want[m])
			}
		}
	}
	if theory.Optimal() != 3 {
		t.Errorf("the optimal candidate is %d", theory.Optimal())
	}
}

// sampleCovariance draws the covariance of n normal observations from trueCov.
func sampleCovariance(rng *rand.Rand, n int) *mat.SymDense {
	cov := mat.NewSymDense(4, nil)
	for range n {
		factor := rng.NormFloat64()
		x := mat.NewVecDense(4, nil)
		for i, loading := range []float64{1, 0.8, 0.8, 0.8} {
			x.SetVec(i, loading*factor+math.Sqrt(0.5)*rng.NormFloat64())
		}
		cov.SymRankOne(cov, 1/float64(n), x)
	}
	return cov
}

// The samples are tiny, so that fits reach bounds and local optima.
func TestFittingOneCandidateEqualsFittingAll(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const n = 6
	set, theory := newSet(t, twoSpare, wrong, oneSpare, optimal, otherSpare)
	all := set.NewWorkspace()
	rng := rand.New(rand.NewPCG(1, 2))
	successes := 0
	for i := range 20 {
		truth := []*selection.Theory{theory, nil}[i%2]
		cov := sampleCovariance(rng, n)
		if err := all.Sample.Set(cov, n); err != nil {
			t.Fatal(err)
		}
		all.Fit(truth, nil)
		for m, want := range all.Results {
			one := set.NewWorkspace()
			one.Sample = all.Sample
			one.Fit(truth, func(other int) bool { return other == m })
			got := one.Results[m]
			if got.Status != want.Status {
				t.Errorf("sample %d, candidate %d: %v alone, but %v with the rest", i, m, got.Status, want.Status)
			}
			if !want.Status.OK() {
				continue
			}
			successes++
			if got.H != want.H || !slices.Equal(got.Estimates, want.Estimates) {
				t.Errorf("sample %d, candidate %d: %v alone, but %v with the rest", i, m, got.Estimates, want.Estimates)
			}
			for _, small := range set.Inside(m) {
				// A nested solution seldom improves a fit, so check that it was at hand.
				if all.Results[small].Status.OK() && one.Results[small].H != all.Results[small].H {
					t.Errorf("sample %d: candidate %d was fitted without %d, which it nests", i, m, small)
				}
				if all.Results[small].H > want.H+1e-6 {
					t.Errorf("sample %d: candidate %d fits worse than %d, which it nests", i, m, small)
				}
			}
		}
	}
	if successes < 50 {
		t.Errorf("only %d of 100 fits succeeded", successes)
	}
}

// With variances v and no covariances, the information is diagonal, with N/(2 v²).
func TestLogDetOfIndependentVariables(t *testing.T) {
	set, _ := newSet(t, "x1 ~~ x1; x2 ~~ x2; x3 ~~ x3; x4 ~~ x4")
	variances := []float64{0.5, 1, 2, 3}
	want := 0.0
	for _, v := range variances {
		want += math.Log(100 / (2 * v * v))
	}
	if got := set.LogDet(0, variances, 100); !(math.Abs(got-want) < 1e-10) {
		t.Errorf("got %v, want %v", got, want)
	}
}
