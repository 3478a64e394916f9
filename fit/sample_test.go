package fit

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// crossProducts returns the covariance of 50 rows of four columns, edited by edit.
func crossProducts(rng *rand.Rand, edit func(row []float64)) *mat.SymDense {
	cov := mat.NewSymDense(4, nil)
	for range 50 {
		row := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		edit(row)
		cov.SymRankOne(cov, 1.0/50, mat.NewVecDense(4, row))
	}
	return cov
}

func TestSingularCovariances(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 3))
	m := compile(t, fourIndicators, Options{})
	f, s := m.NewFitter(), NewSample(m.Variables())
	check := func(cov *mat.SymDense, n float64, cause Cause, columns string) {
		t.Helper()
		err := s.Set(cov, n)
		e, ok := errors.AsType[*SingularError](err)
		if !ok || e.Cause != cause || !strings.Contains(e.Error(), columns) ||
			strings.Join(e.Columns, ", ") != columns {
			t.Fatalf("got %v, want cause %d in %q", err, cause, columns)
		}
		var r Result
		f.Fit(s, &r)
		if r.Status != Singular || !math.IsNaN(r.H) || len(r.SE) != m.Q() {
			t.Fatalf("got %+v", r)
		}
	}
	check(oneFactor(1, 1, 1, 1), 3, TooFewObservations, "")
	check(crossProducts(rng, func(x []float64) { x[2] = 0 }), 50, Constant, "x3")
	check(crossProducts(rng, func(x []float64) { x[1] = math.NaN() }), 50, NotFinite, "x2")
	check(mat.NewSymDense(4, []float64{1, 2, 0, 0, 2, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}), 50, Indefinite, "x1, x2")
	for range 500 {
		unit := math.Pow(10, 12*rng.Float64()-6)
		check(crossProducts(rng, func(x []float64) { x[2] = unit * (x[0] + x[3]) }), 50, Collinear, "x1, x3, x4")
	}
	if err := s.Set(crossProducts(rng, func(x []float64) { x[2] = x[0] + 1e-4*x[2] }), 50); err != nil {
		t.Errorf("a high correlation was refused: %v", err)
	}
	if s.Set(oneFactor(1, 1), 50) == nil {
		t.Error("a covariance of the wrong size was accepted")
	}
}
