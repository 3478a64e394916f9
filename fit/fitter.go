package fit

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

// identifiedAbove is the least eigenvalue, roughly, that the information of an
// identified model has once it is scaled to a unit diagonal.
const identifiedAbove = 1e-12

// Fitter fits one model to any number of samples. It is a workspace for one
// goroutine, and no result depends on what it fitted before.
type Fitter struct {
	newton  newton
	starter starter
	model   *Model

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

// beats reports whether o should replace an earlier optimum. One that is the
// same up to rounding does not.
func (o *optimum) beats(earlier *optimum) bool {
	if (o.status == Converged) != (earlier.status == Converged) {
		return o.status == Converged
	}
	return o.f < earlier.f && !sameDiscrepancy(o.f, earlier.f)
}

func sameDiscrepancy(a, b float64) bool { return math.Abs(a-b) <= 1e-20+1e-10*min(a, b) }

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
	f.finish(r)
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
		f.finish(r)
		return
	}
	q := float64(f.model.q)
	f.descendFrom(p.Theta, p.metric)
	for _, rival := range p.Rivals {
		// Refitting lowers N F by about q on average. Allow for far more.
		if f.newton.value(rival.Theta)-(10*q+100)/s.n < f.best.f {
			f.descendFrom(rival.Theta, nil)
		}
	}
	f.finish(r)
	// A small sample can have optima that the population lacks.
	if !r.Status.OK() || s.n < 10*q || r.Status == Boundary && s.n < 100*q {
		f.searchCold()
		f.finish(r)
	}
}

// begin starts a new fit, and reports whether s can be fitted.
func (f *Fitter) begin(s *Sample) bool {
	if !slices.Equal(s.names, f.model.variables[:f.model.p]) {
		panic("fit: the sample's variables are not the model's")
	}
	f.newton.sample, f.newton.iterations = s, 0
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

// descendFrom descends from theta, where first is the Hessian if it is known.
func (f *Fitter) descendFrom(theta []float64, first *metric) {
	w := &f.newton
	w.resize(f.model.q)
	copy(w.theta, theta)
	f.record(w.minimize(first), -1)
}

// descendTyped descends from the starts typed in the model, completed by
// automatic ones, and reports whether there are any.
func (f *Fitter) descendTyped() bool {
	m, w := f.model, &f.newton
	if !m.applyTyped(f.current.theta) {
		return false
	}
	f.loadStart(0)
	m.restoreMarkers(w.theta, f.starter.unit)
	m.applyTyped(w.theta)
	f.descendFrom(w.theta, nil)
	return true
}

func (f *Fitter) loadStart(number int) {
	w := &f.newton
	w.resize(len(f.model.lower))
	f.starter.start(w.sample, number, w.theta, w.held)
}

// descendCold descends from an automatic start, with the markers set free.
func (f *Fitter) descendCold(number int) {
	m, w := f.model, &f.newton
	f.loadStart(number)
	status := w.minimize(nil)
	for try := 0; status == Infeasible && try < 40; try++ {
		m.inflate(w.theta)
		status = w.minimize(nil)
	}
	marker := -1
	if status == Converged {
		marker = w.zeroMarker(w.theta)
	}
	m.restoreMarkers(w.theta, f.starter.unit)
	f.record(status, marker)
}

// record makes the end of the last descent the current optimum, and the best
// if it is.
func (f *Fitter) record(status Status, marker int) {
	o := &f.current
	o.status, o.f, o.marker = status, f.newton.f, marker
	copy(o.theta, f.newton.theta)
	// Descents stop short of one optimum by different amounts.
	margin := 10 * gainTolerance / f.newton.sample.n
	if o.beats(&f.best) && (o.status != f.best.status || o.f < f.best.f-margin) {
		f.best.status, f.best.f, f.best.marker = o.status, o.f, o.marker
		copy(f.best.theta, o.theta)
	}
}

// finish stores the best optimum in r, with its standard errors.
func (f *Fitter) finish(r *Result) {
	m, w, best := f.model, &f.newton, &f.best
	r.reset(m.q, best.status)
	r.Iterations = w.iterations
	if math.IsInf(best.f, 1) {
		return
	}
	copy(r.Estimates, best.theta)
	if best.status != Converged {
		return
	}
	r.setDiscrepancy(best.f, w.sample)
	if best.marker >= 0 || !f.evaluateBest() || f.nullity(w.active) > 0 {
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
}

// evaluateBest leaves the objective and its gradient at the best optimum, with
// the parameters on a bound active. It reports whether Sigma exists there.
func (f *Fitter) evaluateBest() bool {
	m, w := f.model, &f.newton
	w.resize(m.q)
	copy(w.theta, f.best.theta)
	if math.IsInf(w.value(w.theta), 1) {
		return false
	}
	w.gradient(w.grad)
	for i, v := range w.theta {
		w.active[i] = v <= m.lower[i] || v >= m.upper[i]
	}
	return true
}

// nullity factorises the information of the parameters that are not fixed, and
// returns by how much its rank falls short.
func (f *Fitter) nullity(fixed []bool) int {
	f.newton.curvature(&f.information, false)
	isolate(&f.information, fixed)
	return f.rank.Factorize(&f.information, identifiedAbove)
}
