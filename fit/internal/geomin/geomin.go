// Package geomin rotates factor loadings obliquely, by Yates's geomin criterion
// and Jennrich's (2002) gradient projection, with the defaults of lavaan.
package geomin

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
)

// Epsilon is added to each squared loading, so that the criterion is smooth at zero.
const Epsilon = 0.001

const (
	starts        = 100 // the criterion often has several minima
	maxIterations = 10_000
	tolerance     = 1e-7 // on the norm of the projected gradient
)

// A Rotation turns uncorrelated factors f, with loadings A, into T'f. Those have
// the loadings A T'^-1 and the correlations T'T.
type Rotation struct {
	T *mat.Dense

	jacobian mat.LU // of conditions, by the elements of T
}

// Rotate returns the best rotation found. The criterion sees each row of the
// loadings divided by its sd. Each rotated factor's loadings have a positive sum,
// and the factors follow the order of the indicators that load most on them.
func Rotate(loadings *mat.Dense, sd []float64) *Rotation {
	a := standardize(loadings, sd)
	_, k := a.Dims()
	rng := rand.New(rand.NewPCG(1, 0x5eed))
	best := evaluate(a, randomOrthogonal(k, rng))
	for range starts {
		if end := descend(a, randomOrthogonal(k, rng)); end.value < best.value {
			best = end
		}
	}
	r := &Rotation{T: arrange(loadings, best.t)}
	jacobian := mat.NewDense(k*k, k*k, nil)
	fd.Jacobian(jacobian, func(y, t []float64) { copy(y, conditions(a, mat.NewDense(k, k, t))) },
		r.T.RawMatrix().Data, &fd.JacobianSettings{Formula: fd.Central})
	r.jacobian.Factorize(jacobian)
	return r
}

// Near returns T for loadings close to those that were rotated, correct to first
// order, as the delta method needs. It is nil if the minimum is not isolated.
func (r *Rotation) Near(loadings *mat.Dense, sd []float64) *mat.Dense {
	k, _ := r.T.Dims()
	var step mat.VecDense
	c := mat.NewVecDense(k*k, conditions(standardize(loadings, sd), r.T))
	if err := r.jacobian.SolveVecTo(&step, false, c); err != nil {
		return nil
	}
	t := mat.NewDense(k, k, step.RawVector().Data)
	t.Sub(r.T, t)
	return t
}

func standardize(loadings *mat.Dense, sd []float64) *mat.Dense {
	var a mat.Dense
	a.Apply(func(i, _ int, v float64) float64 { return v / sd[i] }, loadings)
	return &a
}

// A point is a rotation with its value of the criterion.
type point struct {
	t         *mat.Dense
	value     float64    // +Inf if t is singular
	projected *mat.Dense // the gradient by t, among matrices with columns of length 1
}

func evaluate(a, t *mat.Dense) point {
	p, k := a.Dims()
	at := point{t: t, projected: mat.NewDense(k, k, nil)}
	var inverse, rotated mat.Dense
	if err := inverse.Inverse(t); err != nil {
		at.value = math.Inf(1)
		return at
	}
	rotated.Mul(a, inverse.T())
	slope := mat.NewDense(p, k, nil) // of the criterion, by the rotated loadings
	for i := range p {
		product := 1.0
		for _, l := range rotated.RawRowView(i) {
			product *= l*l + Epsilon
		}
		mean := fmath.Exp(fmath.Log(product) / float64(k))
		at.value += mean
		for j, l := range rotated.RawRowView(i) {
			slope.Set(i, j, 2/float64(k)*mean*l/(l*l+Epsilon))
		}
	}
	var cross mat.Dense
	cross.Mul(slope.T(), &rotated)
	at.projected.Mul(inverse.T(), &cross) // minus the gradient
	for j := range k {
		along := mat.Dot(t.ColView(j), at.projected.ColView(j))
		for i := range k {
			at.projected.Set(i, j, along*t.At(i, j)-at.projected.At(i, j))
		}
	}
	return at
}

// conditions returns k^2 functions of t that are zero at a minimum. Within a column,
// the projected gradient and the error in the length are orthogonal, so they can be added.
func conditions(a, t *mat.Dense) []float64 {
	c := evaluate(a, t).projected
	c.Apply(func(i, j int, v float64) float64 { return v + t.At(i, j)*(mat.Norm(t.ColView(j), 2)-1) }, c)
	return c.RawMatrix().Data
}

// descend follows the projected gradient from t to a minimum.
func descend(a, t *mat.Dense) point {
	at := evaluate(a, t)
	length := 1.0
	for range maxIterations {
		norm := mat.Norm(at.projected, 2)
		if norm < tolerance || length < 1e-10 {
			break
		}
		var next mat.Dense
		next.Scale(-length, at.projected)
		next.Add(&next, at.t)
		if trial := evaluate(a, unitColumns(&next)); at.value-trial.value > length*norm*norm/2 {
			at = trial
			length *= 1.5
		} else {
			length /= 2
		}
	}
	return at
}

func unitColumns(t *mat.Dense) *mat.Dense {
	k, _ := t.Dims()
	for j := range k {
		column := t.ColView(j).(*mat.VecDense)
		column.ScaleVec(1/mat.Norm(column, 2), column)
	}
	return t
}

func randomOrthogonal(k int, rng *rand.Rand) *mat.Dense {
	t := mat.NewDense(k, k, nil)
	t.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, t)
	var qr mat.QR
	qr.Factorize(t)
	qr.QTo(t)
	return t
}

// arrange gives the columns of t their signs and order.
func arrange(loadings, t *mat.Dense) *mat.Dense {
	k, _ := t.Dims()
	var rotated mat.Dense // a row for each factor
	if err := rotated.Solve(t, loadings.T()); err != nil {
		return t
	}
	order := make([]int, k)
	place := make([]float64, k) // the mean index of a factor's large loadings
	for j := range k {
		order[j] = j
		row := rotated.RawRowView(j)
		large := 0.8 * floats.Norm(row, math.Inf(1))
		count := 0.0
		for i, l := range row {
			if math.Abs(l) >= large {
				place[j] += float64(i)
				count++
			}
		}
		place[j] /= count
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(place[i], place[j]) })
	arranged := mat.NewDense(k, k, nil)
	arranged.Apply(func(i, j int, _ float64) float64 {
		return math.Copysign(1, floats.Sum(rotated.RawRowView(order[j]))) * t.At(i, order[j])
	}, arranged)
	return arranged
}
