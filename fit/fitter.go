package fit

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

// Fitter fits one model to any number of samples. It is a workspace for one
// goroutine, and no result depends on what it fitted before.
type Fitter struct {
	newton  newton
	starter starter
	model   *Model

	// thorough takes every descent to its end, for the optima that are not the best.
	thorough bool

	// atBest says that the objective still holds the inverse of the best optimum's Sigma.
	atBest bool

	best, current optimum
	information   dense.Mat
	rank          dense.Rank
}

// optimum is where one descent ended.
type optimum struct {
	status Status // Converged at any optimum
	f      float64
	theta  []float64
	marker int // the gauge whose marker has no loading, or -1
}

func (o *optimum) set(to *optimum) {
	o.status, o.f, o.marker = to.status, to.f, to.marker
	copy(o.theta, to.theta)
}

// beats reports whether o should replace an earlier optimum of a sample of n.
// The same one does not, though descents stop short of it by different amounts.
func (o *optimum) beats(earlier *optimum, n float64) bool {
	if (o.status == Converged) != (earlier.status == Converged) {
		return o.status == Converged
	}
	return o.f*(1+roundingGain)+10*gainTolerance/n < earlier.f
}

// NewFitter returns a workspace for fitting m.
func (m *Model) NewFitter() *Fitter {
	f := &Fitter{
		newton: newNewton(m), starter: newStarter(m), model: m,
		best:    optimum{theta: make([]float64, m.q)},
		current: optimum{theta: make([]float64, m.q)},
		rank:    dense.NewRank(m.q),
	}
	f.information = f.newton.hessian.View(0, 0, m.q, m.q)
	return f
}

// Fit fits the model to s from automatic starts, and stores the best optimum in
// r. It panics unless s has the model's variables in the model's order.
func (f *Fitter) Fit(s *Sample, r *Result) {
	if f.begin(s) {
		f.searchCold()
	}
	f.finish(r, nil)
}

// FitNear is Fit for a sample drawn from the covariance that gave p, and much
// faster. It starts at p.Theta, and at each rival optimum that sampling error
// could favour. It tries Fit's starts too if that fails or the sample is small.
// It does not allocate once r has held a result of this model.
func (f *Fitter) FitNear(s *Sample, p *Population, r *Result) {
	if p.model != f.model {
		panic("fit: the population belongs to another model")
	}
	if !f.begin(s) {
		f.finish(r, nil)
		return
	}
	w, q := &f.newton, float64(f.model.q)
	failed := false
	for i, o := range p.origins {
		// Refitting lowers N F by about q on average. Allow for far more.
		if i == 0 || s.n < o.contestedBelow || w.discrepancy(o.whiten, &s.root)-(10*q+100)/s.n < f.best.f {
			copy(w.theta, o.theta)
			copy(w.held, o.held)
			f.descend(o.metric)
			failed = failed || f.current.status != Converged && f.current.status != beaten
		}
	}
	f.finish(r, p.Theta)
	// A small sample can have optima that the population lacks.
	if failed || !r.Status.OK() || s.n < 10*q || r.Status == Boundary && s.n < 100*q {
		f.searchCold()
		f.finish(r, p.Theta)
	}
}

// begin starts a new fit, and reports whether s can be fitted.
func (f *Fitter) begin(s *Sample) bool {
	if !slices.Equal(s.names, f.model.variables[:f.model.p]) {
		panic("fit: the sample's variables are not the model's")
	}
	f.newton.sample, f.newton.iterations, f.newton.leader.f = s, 0, math.Inf(1)
	f.best.status, f.best.f, f.best.marker = Infeasible, math.Inf(1), -1
	if !s.usable {
		f.best.status = Singular
	}
	return s.usable
}

// starts returns how many automatic starts a fit always tries, and how many
// when there are signs of several optima. A descent costs about q^3.
func (m *Model) starts() (least, most int) {
	switch {
	case m.q <= 100:
		return 3, 12
	case m.q <= 500:
		return 2, 4
	}
	return 1, 2
}

// searchCold descends from the typed and automatic starts.
func (f *Fitter) searchCold() {
	m, n := f.model, f.newton.sample.n
	f.descendTyped()
	least, most := m.starts()
	doubtful, first := false, 0.0
	for number := 0; number < least || doubtful && number < most; number++ {
		f.descendCold(number)
		if f.best.status == Converged && n*f.best.f < 10*gainTolerance {
			return // nothing beats a perfect fit
		}
		o := &f.current
		if number == 0 {
			first = o.f
		}
		doubtful = doubtful || o.status != Converged || n*math.Abs(o.f-first) > 1e-3 ||
			n*o.f > float64(2*m.DF()+20) || m.onBound(o.theta)
	}
}

func (m *Model) onBound(theta []float64) bool {
	for i, v := range theta {
		if v <= m.lower[i] || v >= m.upper[i] {
			return true
		}
	}
	return false
}

// descendFrom descends from the free parameters theta.
func (f *Fitter) descendFrom(theta []float64) {
	f.model.withMarkers(f.newton.theta, theta)
	f.newton.holdStrongest()
	f.descend(nil)
}

// descendTyped descends from the starts typed in the model, completed by
// automatic ones, and reports whether there are any.
func (f *Fitter) descendTyped() bool {
	m, w := f.model, &f.newton
	if !m.applyTyped(w.theta) {
		return false
	}
	f.starter.start(w.sample, 0, w.theta, w.held)
	m.restoreMarkers(w.theta, f.starter.unit)
	m.applyTyped(w.theta)
	f.descendFrom(w.theta)
	return true
}

// descendCold descends from an automatic start.
func (f *Fitter) descendCold(number int) {
	w := &f.newton
	f.starter.start(w.sample, number, w.theta, w.held)
	for try := 0; try < 40 && !w.moveTo(w.theta); try++ {
		f.model.inflate(w.theta)
	}
	f.descend(nil)
}

// descend minimises from newton's point, where first is the Hessian if it is
// known. The end becomes the current optimum, and the best if it is.
func (f *Fitter) descend(first *metric) {
	w, o, best := &f.newton, &f.current, &f.best
	o.status, f.atBest = w.minimize(first), false
	if o.status == joined {
		o.set(best)
		return
	}
	o.f, o.marker = w.f, -1
	if o.status == Converged {
		w.setOmega()
		o.marker = w.zeroMarker(w.theta)
	}
	copy(w.trial, w.theta)
	f.model.restoreMarkers(w.trial, f.starter.unit)
	copy(o.theta, w.trial)
	if o.beats(best, w.sample.n) {
		best.set(o)
		f.atBest = o.status == Converged
		if o.status == Converged && !f.thorough {
			w.lead()
		}
	}
}

// finish stores the best optimum in r, with its standard errors. Factors that
// could have either sign take the one they have in like, unless it is nil.
func (f *Fitter) finish(r *Result, like []float64) {
	m, w, best := f.model, &f.newton, &f.best
	m.orient(best.theta, like, w.sample)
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
			r.Status, r.SE[i] = Boundary, math.NaN()
		}
	}
	f.define(r)
}

// define evaluates the definitions, once the information is factorised.
func (f *Fitter) define(r *Result) {
	w := &f.newton
	grad := w.grad[:f.model.q]
	for k, d := range f.model.typed.Defined {
		r.Defined[k] = d.Eval(r.Estimates, grad)
		for i := range grad {
			if w.active[i] {
				grad[i] = 0
			}
		}
		if isFinite(r.Defined[k]) {
			r.DefinedSE[k] = math.Sqrt(2 * f.rank.InverseForm(grad) / w.sample.n)
		}
	}
}

// evaluateBest readies the objective for the information at the best optimum,
// with the parameters on a bound active. It reports whether Sigma exists there.
func (f *Fitter) evaluateBest() bool {
	m, w := f.model, &f.newton
	switch {
	case f.atBest && w.set(f.best.theta): // the markers' units change the pool, but not Sigma
		w.setCov()
	case w.moveTo(f.best.theta):
		w.invert()
	default:
		return false
	}
	f.atBest = false // the caller may move the optimum
	for i, v := range f.best.theta {
		w.active[i] = v <= m.lower[i] || v >= m.upper[i]
	}
	return true
}
