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

	// thorough turns off early stopping, so that the worse optima are found too.
	thorough bool

	// acceptSingular makes an optimum that leaves parameters undetermined count as a fit.
	acceptSingular bool

	// atBest says that the objective still holds the inverse of the best optimum's Sigma.
	atBest bool

	best, current optimum
	information   dense.Mat
	rank          dense.Rank
	restrictions  restrictions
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
		newton:  newNewton(m),
		starter: newStarter(m),
		model:   m,
		best:    optimum{theta: make([]float64, m.q)},
		current: optimum{theta: make([]float64, m.q)},
		rank:    dense.NewRank(m.q),
	}
	f.restrictions = newRestrictions(m)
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
	w := &f.newton
	q := float64(f.model.q)
	failed := false
	for i, start := range p.warmStarts {
		// Refitting lowers N F by about q on average. Allow for far more.
		allowance := (10*q + 100) / s.n
		couldWin := i == 0 || s.n < start.couldWinBelow || w.discrepancy(start.whiten, &s.root)-allowance < f.best.f
		if !couldWin {
			continue
		}
		copy(w.theta, start.theta)
		copy(w.held, start.held)
		f.descend(start.hessian)
		if f.current.status != Converged && f.current.status != worseOptimum {
			failed = true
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
	f.newton.sample = s
	f.newton.iterations = 0
	f.newton.incumbent.f = math.Inf(1)
	f.best = optimum{status: Infeasible, f: math.Inf(1), theta: f.best.theta, marker: -1}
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

// searchCold descends from the user's start and from the automatic ones.
func (f *Fitter) searchCold() {
	m := f.model
	n := f.newton.sample.n
	f.descendUserStart()
	least, most := m.starts()
	doubtful := false // whether there are signs of several optima
	var first float64 // F after the first automatic start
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
			n*o.f > float64(2*m.DF()+20) || m.anyOnBound(o.theta)
	}
}

// descendFrom descends from the free parameters theta.
func (f *Fitter) descendFrom(theta []float64) {
	f.model.withMarkers(f.newton.theta, theta)
	f.newton.holdStrongest()
	f.descend(nil)
}

// descendUserStart descends from the model's start() values, completed by
// automatic ones, and reports whether there are any.
func (f *Fitter) descendUserStart() bool {
	m, w := f.model, &f.newton
	if !m.applyUserStart(w.theta) {
		return false
	}
	f.starter.start(w.sample, 0, w.theta, w.held)
	m.restoreMarkers(w.theta, f.starter.unit)
	m.applyUserStart(w.theta)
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

// descend minimises from newton.theta, where first is the Hessian if it is
// known. It stores the end in f.current, and also in f.best if it is better.
func (f *Fitter) descend(first *factoredHessian) {
	w := &f.newton
	o, best := &f.current, &f.best
	o.status = w.minimize(first)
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
	if o.beats(best, w.sample.n) {
		best.set(o)
		f.atBest = o.status == Converged
		if o.status == Converged && !f.thorough {
			w.setIncumbent()
		}
	}
}
