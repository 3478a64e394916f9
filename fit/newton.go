package fit

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

const (
	// gainTolerance ends a search when a Newton step would lower -2H by less.
	// The estimates are then within 1e-5 standard errors of the optimum.
	gainTolerance = 1e-10
	// roundingGain is a fall in F too small for F's own rounding to confirm.
	roundingGain = 1e-13
	// A factorised Hessian is kept while each step cuts the predicted gain to
	// this share of the last. Such steps cost a fraction of a full one.
	fastProgress = 0.02
	// exactBelow is the predicted gain in F below which the exact Hessian is
	// tried. Further out, its expectation gives the safer steps.
	exactBelow = 0.02
	// leastDamping makes a singular information matrix solvable.
	leastDamping  = 1e-11
	maxIterations = 200
)

// newton minimises F within the bounds, by a projected Newton method. It works
// in the user's units: each step, test and damping term is invariant to them.
type newton struct {
	objective
	theta, grad, step, trial []float64 // full parameter vectors, markers included
	f                        float64   // at theta
	held                     []bool    // parameters that the caller keeps as they are
	active                   []bool    // those, and the ones that a bound holds
	hessian                  dense.Mat
	metric                   *metric // the one in use, or nil
	own                      metric
	leader                   leader
	iterations               int
}

// metric is the factorised Hessian of the parameters outside an active set.
type metric struct {
	active []bool
	factor dense.Mat
	// inverse, if it is set, replaces factor. It repays its cost only in a
	// metric that serves many fits.
	inverse *dense.Mat
}

func newNewton(m *Model) newton {
	n := len(m.lower)
	vector := func() []float64 { return make([]float64, n, dense.Pad(n)) }
	return newton{
		objective: newObjective(m),
		theta:     vector(), grad: vector(), step: vector(), trial: vector(),
		held: make([]bool, n), active: make([]bool, n),
		hessian: dense.New(n, n), own: metric{active: make([]bool, n), factor: dense.New(n, n)},
		leader: newLeader(m),
	}
}

// holdStrongest holds each gauge's strongest path at theta, and nothing else.
func (w *newton) holdStrongest() {
	clear(w.held)
	if w.set(w.theta) {
		w.setOmega()
		for _, g := range w.model.gauges {
			w.held[w.strongest(g, w.theta).param] = true
		}
	}
}

// minimize descends from theta, with first as the Hessian there unless it is
// nil. It returns Converged at any optimum, with the objective evaluated there,
// unless cutShort ends it first.
func (w *newton) minimize(first *metric) Status {
	if w.f = w.value(w.theta); math.IsInf(w.f, 1) {
		return Infeasible
	}
	w.metric = first
	tolerance := gainTolerance / w.sample.n
	last, damping := math.Inf(1), 0.0
	for iteration := range maxIterations {
		w.gradient(w.grad)
		w.findActive()
		gain, fresh := math.NaN(), false
		if w.metric != nil && slices.Equal(w.metric.active, w.active) {
			gain = w.direction()
		}
		if !(gain < fastProgress*last && gain < exactBelow) {
			// Scoring that is slow after many steps needs the exact Hessian too.
			if !w.refresh(last < exactBelow || iteration > 10, damping) {
				return Stalled
			}
			gain, fresh = w.direction(), true
		}
		atRounding := fresh && gain < roundingGain && gain > last/2
		if gain <= tolerance || atRounding {
			if damping == 0 {
				return Converged
			}
			w.metric, damping = nil, 0 // damping understates the gain
			w.leader.recent[iteration%paceSteps] = w.f
			continue
		}
		if status, ok := w.cutShort(iteration, gain, last, damping); ok {
			return status
		}
		w.iterations++
		last = gain
		switch length := w.search(gain); {
		case length == 1:
			if damping /= 10; damping < 1e-6 {
				damping = 0
			}
		case length == 0 && fresh && damping == 0 && gain < 1000*roundingGain:
			return Converged // an ill-conditioned Sigma has coarser rounding
		case length == 0 && damping > 1e6:
			return Stalled
		case length < 0.2 && fresh:
			w.metric, damping = nil, max(10*damping, 1e-4)
		default:
			w.metric = nil
		}
	}
	return IterationLimit
}

// findActive marks the parameters that the gradient presses against a bound.
func (w *newton) findActive() {
	m := w.model
	for i, v := range w.theta {
		w.active[i] = w.held[i] || v <= m.lower[i] && w.grad[i] >= 0 || v >= m.upper[i] && w.grad[i] <= 0
	}
}

// refresh factorises the curvature at theta, with its diagonal raised by the
// share damping. It falls back from the exact Hessian to the expected one, and
// raises the damping, until the matrix is positive definite.
func (w *newton) refresh(exact bool, damping float64) bool {
	w.metric = &w.own
	copy(w.own.active, w.active)
	if exact {
		w.curvature(&w.hessian, true)
		if w.factorize(damping) {
			return true
		}
	}
	w.curvature(&w.hessian, false)
	for i := range w.theta {
		if w.hessian.At(i, i) == 0 { // it has no effect here, and so no gradient
			w.hessian.Set(i, i, 1)
		}
	}
	for ; damping < 1e8; damping = max(100*damping, leastDamping) {
		if w.factorize(damping) {
			return true
		}
	}
	return false
}

func (w *newton) factorize(damping float64) bool {
	factor := &w.own.factor
	copy(factor.Data, w.hessian.Data)
	for i := range w.theta {
		factor.Row(i)[i] *= 1 + damping
	}
	isolate(factor, w.active)
	return factor.Cholesky(factor, leastDamping/10)
}

// isolate gives the marked rows and columns of h those of the identity.
func isolate(h *dense.Mat, marked []bool) {
	for i, is := range marked {
		if is {
			clear(h.Row(i))
			for j := range i {
				h.Set(j, i, 0)
			}
			h.Set(i, i, 1)
		}
	}
}

// direction sets step to the Newton step and returns the fall in F that it
// predicts.
func (w *newton) direction() float64 {
	descent := w.trial
	for i, g := range w.grad {
		descent[i] = -g
		if w.active[i] {
			descent[i] = 0
		}
	}
	if w.metric.inverse != nil {
		w.metric.inverse.Combine(w.step, descent)
	} else {
		copy(w.step, descent)
		w.metric.factor.Solve(w.step)
	}
	return -dense.Dot(w.grad, w.step) / 2
}

// search moves theta along the step, projected on the bounds, until F falls.
// It returns the share of the step taken, or 0 if F would not fall. Either way
// it leaves the objective evaluated at theta.
func (w *newton) search(gain float64) float64 {
	m := w.model
	// Past the first bound the projected path need not descend, so the search
	// tries that point before any shorter step. This lands on the bound
	// exactly, where halving would creep up to it.
	corner := math.Inf(1)
	for i, d := range w.step {
		bound := m.upper[i]
		if d < 0 {
			bound = m.lower[i]
		}
		if math.IsInf(bound, 0) {
			continue
		}
		if reach := (bound - w.theta[i]) / d; reach > 0 {
			corner = min(corner, reach*(1+1e-12))
		}
	}
	length := 1.0
	for range 30 {
		for i, d := range w.step {
			w.trial[i] = min(max(w.theta[i]+length*d, m.lower[i]), m.upper[i])
		}
		wanted := w.f - 1e-4*min(length, corner)*gain
		if min(length, corner)*gain < roundingGain*(1+w.f) && length >= min(corner, 1) {
			wanted = w.f + roundingGain*(1+w.f)
		}
		if f := w.value(w.trial); f < wanted {
			w.theta, w.trial, w.f = w.trial, w.theta, f
			return length
		}
		if next := length * 0.4; corner < length && (corner > next || length < 0.05) {
			length = corner
		} else {
			length = next
		}
	}
	w.value(w.theta)
	return 0
}
