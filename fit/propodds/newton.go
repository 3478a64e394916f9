package propodds

import (
	"math"

	"mcstudy/fit/internal/dense"
)

const (
	maxIterations = 50
	maxHalvings   = 20
	stepTol       = 1e-9 // a smaller step in every scaled coefficient ends the search
	minPivot      = 1e-8 // the least squared Cholesky pivot at an admissible point
	// collinearTol bounds a pivot relative to its diagonal element, because
	// rounding alone can exceed minPivot in a large sample.
	collinearTol = 1e-12
)

// newton is the state of the search for a root of the profile score.
type newton struct {
	beta, trial, step []float64
	iterations        int
	// At the point last evaluated: the score, and the inverse of minus its Jacobian.
	score   []float64
	inverse dense.Mat
	factor  dense.Mat // scratch
}

// restart begins a search for p coefficients at zero.
func (n *newton) restart(p int) {
	n.iterations = 0
	n.beta = filled(n.beta, p, 0)
	n.trial = resize(n.trial, p)
	n.step = resize(n.step, p)
	n.score = resize(n.score, p)
	if n.inverse.Rows != p {
		n.inverse, n.factor = dense.New(p, p), dense.New(p, p)
	}
}

// invert replaces n.inverse, which holds minus the Jacobian, by its inverse if
// its symmetric part is safely positive definite. That rules out the spurious
// roots at which the score slopes upwards, and makes pivoting needless.
func (n *newton) invert() bool {
	for i := range n.beta {
		for j := i; j < len(n.beta); j++ {
			n.factor.Set(i, j, (n.inverse.At(i, j)+n.inverse.At(j, i))/2)
		}
	}
	if !n.factor.Cholesky(&n.factor, collinearTol) {
		return false
	}
	for i := range n.beta {
		if pivot := n.factor.At(i, i); pivot*pivot <= minPivot {
			return false
		}
	}
	return n.inverse.Invert()
}

// solve moves f.beta to a root, or returns badStart if the start is not admissible.
// The score also vanishes far from any root, so only a small step ends the search.
func (f *Fitter) solve(badStart Status) Status {
	f.iterations = 0
	switch status := f.evaluate(f.beta); {
	case status == NoRoot:
		return badStart
	case !status.OK():
		return status
	}
	for f.iterations < maxIterations {
		f.iterations++
		size := 0.0
		for i := range f.step {
			f.step[i] = dense.Dot(f.score, f.inverse.Row(i))
			size = max(size, math.Abs(f.step[i]))
		}
		if size < stepTol {
			addScaled(f.beta, 1, f.step)
			return f.evaluate(f.beta)
		}
		if status := f.lineSearch(1 / max(1, size)); !status.OK() {
			return status
		}
	}
	return NoRoot
}

// lineSearch halves the step until it reaches an admissible point with a smaller score.
func (f *Fitter) lineSearch(length float64) Status {
	norm := dense.Dot(f.score, f.score)
	for range maxHalvings + 1 {
		copy(f.trial, f.beta)
		addScaled(f.trial, length, f.step)
		switch status := f.evaluate(f.trial); {
		case status == BaselineLimit:
			return status
		case status.OK() && dense.Dot(f.score, f.score) < norm:
			copy(f.beta, f.trial)
			return Converged
		}
		length /= 2
	}
	return NoRoot
}
