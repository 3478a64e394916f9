package fit

import (
	"math"

	"mcstudy/internal/fmath"
)

// finish stores the best optimum in r, with its standard errors. Factors that
// could have either sign take the one they have in like, unless it is nil.
func (f *Fitter) finish(r *Result, like []float64) {
	m, w := f.model, &f.newton
	best := &f.best
	m.chooseSigns(best.theta, like, w.sample)
	r.reset(m, best.status)
	r.Iterations = w.iterations
	if math.IsInf(best.f, 1) {
		return
	}
	copy(r.Estimates, best.theta)
	if best.status != Converged {
		return
	}
	r.setDiscrepancy(best.f, w.sample)
	if best.marker >= 0 || !f.evaluateBest() || f.nullity(w.active[:m.q]) > 0 {
		r.Status = NotIdentified
		return
	}
	f.rank.InverseDiagonal(r.SE)
	for i, v := range r.SE {
		r.SE[i] = math.Sqrt(2 * v / w.sample.n)
		if w.active[i] {
			r.Status = Boundary
			r.SE[i] = math.NaN()
		}
	}
	f.define(r)
}

// define evaluates the definitions, once the information is factorised.
func (f *Fitter) define(r *Result) {
	w := &f.newton
	grad := w.grad[:f.model.q]
	for k, d := range f.model.parsed.Defined {
		r.Defined[k] = d.Eval(r.Estimates, grad)
		for i := range grad {
			if w.active[i] {
				grad[i] = 0
			}
		}
		if fmath.IsFinite(r.Defined[k]) {
			r.DefinedSE[k] = math.Sqrt(2 * f.rank.InverseForm(grad) / w.sample.n)
		}
	}
}

// evaluateBest readies the objective for the information at the best optimum,
// with the parameters on a bound active. It reports whether Sigma exists there.
func (f *Fitter) evaluateBest() bool {
	m, w := f.model, &f.newton
	switch {
	case f.atBest && w.set(f.best.theta): // the markers' units change the derivatives, but not Sigma
		w.setCov()
	case w.moveTo(f.best.theta):
		w.invert()
	default:
		return false
	}
	f.atBest = false // the caller may move the optimum
	for i, v := range f.best.theta {
		w.active[i] = m.isOnBound(i, v)
	}
	return true
}

// anyOnBound reports whether some parameter of theta is on a bound.
func (m *Model) anyOnBound(theta []float64) bool {
	for i, v := range theta {
		if m.isOnBound(i, v) {
			return true
		}
	}
	return false
}

// isOnBound reports whether the value v puts parameter i on a bound.
func (m *Model) isOnBound(i int, v float64) bool { return v <= m.lower[i] || v >= m.upper[i] }
