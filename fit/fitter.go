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
	em      em
	model   *Model

	// exogenous marks the variables whose covariances the baseline of CFI frees.
	exogenous []bool

	// thorough turns off EM and early stopping, so that the worse optima are found too.
	thorough bool
	// observe, unless it is nil, is called at the end of each descent.
	observe func()

	// acceptSingular makes an optimum that leaves parameters undetermined count as a fit.
	acceptSingular bool

	// atBest says that the objective still holds the inverse of the best optimum's Sigma.
	atBest bool

	best, current optimum
	explored      explored
	information   dense.Mat
	rank          dense.Rank
	restrictions  restrictions
	beforeStep    []float64      // for approach
	block         blockWorkspace // for Sandwich
}

// optimum is where one descent ended.
type optimum struct {
	status Status // Converged at any optimum
	f      float64
	gain   float64 // the fall in F that one more step predicts
	theta  []float64
	marker int // the index of a marker that has no loading, or -1
}

func (o *optimum) set(to *optimum) {
	o.status = to.status
	o.f = to.f
	o.gain = to.gain
	o.marker = to.marker
	copy(o.theta, to.theta)
}

// beats reports whether o should replace an earlier optimum, given n observations.
// The margin keeps the earlier of two descents that reach the same optimum.
func (o *optimum) beats(earlier *optimum, n float64) bool {
	if (o.status == Converged) != (earlier.status == Converged) {
		return o.status == Converged
	}
	return o.f*(1+roundingGain)+10*gainTolerance/n < earlier.f
}

// NewFitter returns a workspace for fitting m.
func (m *Model) NewFitter() *Fitter {
	f := &Fitter{
		newton:   newNewton(m),
		starter:  newStarter(m),
		model:    m,
		explored: newExplored(m),
		best:     optimum{theta: make([]float64, m.q)},
		current:  optimum{theta: make([]float64, m.q)},
		rank:     dense.NewRank(m.q),

		beforeStep: make([]float64, len(m.lower)),
	}
	f.em = newEM(&f.newton.ram, &f.newton.incumbent.known)
	f.exogenous = m.roles().exogenous
	f.restrictions = newRestrictions(m)
	f.information = f.newton.hessian.View(0, 0, m.q, m.q)
	return f
}

// Fit fits the model to s from automatic starts, and stores the best optimum in
// r. It panics unless s has the model's variables in the model's order.
func (f *Fitter) Fit(s *Sample, r *Result) {
	if !f.begin(s) || f.searchAnchored() {
		f.finish(r, nil)
		return
	}
	f.descendUserStart()
	f.descendCold(0)
	f.reverseFactors() // two signs can both fit well
	f.finish(r, nil)
	if determined := f.wellDetermined(r); !determined || !f.fitsWell(r) {
		f.search(1, determined && r.Status == Converged)
		f.finish(r, nil)
	}
}

// FitNear is Fit for a sample drawn from the covariance that gave p. It starts at
// the optima of p, which is much faster. It goes on to Fit's search unless the
// result is well determined, and either fits well or comes from a sample very
// close to that covariance. It does not allocate once r has held a result of
// this model, unless an exploratory block needs the search.
func (f *Fitter) FitNear(s *Sample, p *Population, r *Result) {
	if p.model != f.model {
		panic("fit: the population belongs to another model")
	}
	if !f.begin(s) {
		f.finish(r, nil)
		return
	}
	converged := f.descendWarm(p)
	f.finish(r, p.Theta)
	determined := converged && !p.Singular && f.wellDetermined(r)
	if determined && (f.fitsWell(r) || f.isCovered(p)) {
		return
	}
	if !f.searchAnchored() {
		f.descendUserStart()
		f.search(0, determined && r.Status == Converged)
	}
	f.finish(r, p.Theta)
}

// begin starts a new fit, and reports whether s can be fitted.
func (f *Fitter) begin(s *Sample) bool {
	if !slices.Equal(s.names, f.model.variables[:f.model.p]) {
		panic("fit: the sample's variables are not the model's")
	}
	f.newton.sample = s
	f.newton.iterations = 0
	f.newton.incumbent.f = math.Inf(1)
	f.newton.incumbent.known.reset(s)
	f.explored.reset()
	f.best = optimum{status: Infeasible, f: math.Inf(1), theta: f.best.theta, marker: -1}
	if !s.usable {
		f.best.status = Singular
	}
	return s.usable
}

// descendFrom descends from the free parameters theta.
func (f *Fitter) descendFrom(theta []float64) {
	f.model.withMarkers(f.newton.theta, theta)
	f.newton.holdStrongest()
	f.descend(nil)
}

// descendUserStart descends from the model's start() values, completed by
// automatic ones, if there are any.
func (f *Fitter) descendUserStart() {
	m, w := f.model, &f.newton
	if !m.applyUserStart(w.theta) {
		return
	}
	f.starter.start(w.sample, 0, w.theta, w.held)
	m.restoreMarkers(w.theta, f.starter.unit)
	m.applyUserStart(w.theta)
	f.descendFrom(w.theta)
}

// descendCold descends from an automatic start.
func (f *Fitter) descendCold(number int) {
	w := &f.newton
	f.starter.start(w.sample, number, w.theta, w.held)
	f.makeFeasible()
	f.descend(nil)
}

// makeFeasible moves newton.theta until Sigma is positive definite, if it can.
func (f *Fitter) makeFeasible() {
	w := &f.newton
	for try := 0; try < 40 && !w.moveTo(w.theta); try++ {
		f.model.inflate(w.theta)
	}
}

// descend minimises from newton.theta, where first is the Hessian if it is
// known. It stores the end in f.current, and also in f.best if it is better.
func (f *Fitter) descend(first *factoredHessian) {
	w := &f.newton
	o, best := &f.current, &f.best
	o.status = w.minimize(first)
	if (o.status == IterationLimit || o.status == Stalled) && f.holdAfresh() {
		o.status = w.minimize(nil)
	}
	f.atBest = false
	if o.status == sameOptimum {
		o.set(best)
		return
	}
	o.f = w.f
	o.gain = w.gain
	o.marker = -1
	if o.status == Converged {
		w.setOmega()
		o.marker = w.zeroMarker(w.theta)
	}
	copy(w.trial, w.theta)
	f.model.restoreMarkers(w.trial, f.starter.unit)
	copy(o.theta, w.trial)
	f.record()
	if o.beats(best, w.sample.n) {
		best.set(o)
		copy(f.explored.best, w.theta)
		f.explored.isNew = true
		f.atBest = o.status == Converged
		if o.status == Converged && !f.thorough && !f.explored.patient {
			w.setIncumbent()
		}
	}
}

// holdAfresh holds the loadings that are now the strongest, and reports whether they
// are others than before. A factor that has left its held loading runs off to infinity.
func (f *Fitter) holdAfresh() bool {
	w := &f.newton
	copy(w.active, w.held)
	w.holdStrongest()
	return !slices.Equal(w.active, w.held)
}
