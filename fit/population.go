package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/internal/dense"
)

const (
	// populationSize is the N at which a population is fitted. It makes the
	// convergence test as strict as rounding allows.
	populationSize = 1e14
	// correctBelow is the discrepancy below which a model is correct. It would
	// add 1e-4 to the chi-square at N = 1e10.
	correctBelow = 1e-14
)

// Optimum is a local minimum of the discrepancy.
type Optimum struct {
	Theta       []float64 // in the order of Model.Names
	Discrepancy float64   // F, which is the chi-square per observation
}

// Population is a model's fit to the true covariance. Nothing in it may be
// changed, and so any number of fitters can share it.
type Population struct {
	// Optimum is the best fit. Its Theta is the true value of the parameters if
	// the model is correct, and otherwise the pseudo-true value.
	Optimum
	// Defined holds the value at Theta of each name of Model.Defined.
	Defined []float64
	// Correct reports whether the model reproduces the covariance.
	Correct bool
	// Boundary reports whether a parameter of Theta is on a bound.
	Boundary bool
	// Rivals holds the other local optima that were found, best first.
	Rivals []Optimum

	model      *Model
	warmStarts []warmStart // Theta first
}

// warmStart is an optimum of the population, prepared as a start for FitNear.
type warmStart struct {
	theta   []float64        // a full parameter vector
	held    []bool           // as in newton
	whiten  *dense.Mat       // as in objective
	hessian *factoredHessian // at theta, or nil
	// couldWinBelow is the N up to which sampling error could make this optimum
	// the best.
	couldWinBelow float64
}

// localOptimum is an optimum that findOptima reached.
type localOptimum struct {
	optimum
	// full is the full parameter vector. It is finite even where theta is not,
	// because a marker has no loading.
	full  []float64
	sigma *dense.Mat
}

// Population fits m to the true covariance, from more starts than Fit uses. A
// model that cannot be estimated gets an *IdentificationError, a *MarkerError
// or a *ConvergenceError, and a bad covariance the error of Sample.Set.
func (m *Model) Population(cov *mat.SymDense) (*Population, error) {
	s := NewSample(m.variables[:m.p])
	if err := s.Set(cov, populationSize); err != nil {
		return nil, err
	}
	f := m.NewFitter()
	f.thorough = true
	f.begin(s)
	found, err := f.findOptima()
	if err != nil {
		return nil, err
	}
	m.chooseSigns(f.best.theta, nil, s)
	if err := f.checkIdentified(); err != nil {
		return nil, err
	}
	p := &Population{
		Optimum:  Optimum{Theta: f.best.theta, Discrepancy: f.best.f},
		Defined:  m.define(f.best.theta),
		Correct:  f.best.f < correctBelow,
		Boundary: m.anyOnBound(f.best.theta),
		model:    m,
	}
	best := localOptimum{full: make([]float64, len(m.lower)), sigma: f.newton.sigma.Clone()}
	m.withMarkers(best.full, p.Theta)
	p.warmStarts = []warmStart{f.newWarmStart(best.full)}

	slices.SortStableFunc(found, func(a, b localOptimum) int { return cmp.Compare(a.f, b.f) })
	distinct := []localOptimum{best}
	for _, o := range found {
		same := func(d localOptimum) bool { return sameCovariance(o.sigma, d.sigma) }
		if slices.ContainsFunc(distinct, same) {
			continue
		}
		distinct = append(distinct, o)
		if o.marker < 0 {
			m.chooseSigns(o.theta, p.Theta, s)
			p.Rivals = append(p.Rivals, Optimum{Theta: o.theta, Discrepancy: o.f})
		}
		start := f.newWarmStart(o.full)
		const deviations = 6 // standard deviations of the gap that sampling error might close
		gap := o.f - p.Discrepancy
		start.couldWinBelow = deviations * deviations * gapVariance(best.sigma, o.sigma, &s.cov) / (gap * gap)
		p.warmStarts = append(p.warmStarts, start)
	}
	return p, nil
}

// newWarmStart prepares a start at the full parameter vector theta.
func (f *Fitter) newWarmStart(theta []float64) warmStart {
	w := &f.newton
	copy(w.theta, theta)
	w.holdStrongest()
	feasible := w.moveTo(theta)
	o := warmStart{theta: theta, held: slices.Clone(w.held), whiten: w.whiten.Clone()}
	if feasible {
		w.gradient(w.grad)
		w.findActive()
		if w.refresh(true, 0) {
			o.hessian = &factoredHessian{active: slices.Clone(w.active), inverse: w.own.factor.FactoredInverse()}
		}
	}
	return o
}

// gapVariance returns N times the variance of the difference between the
// discrepancies of a and b, for N normal observations with the covariance cov.
// That is 2 tr(D^2), where D = (a^-1 - b^-1) cov.
func gapVariance(a, b, cov *dense.Mat) float64 {
	p := cov.Rows
	factor := dense.New(p, p)
	inverse := func(sigma *dense.Mat) *dense.Mat {
		factor.Cholesky(sigma, 0) // a descent has shown that it succeeds
		return factor.FactoredInverse()
	}
	difference := inverse(a)
	difference.Sub(difference, inverse(b))
	return 2 * squaredTrace(difference, cov)
}

// findOptima descends from many starts and returns the optima that it reached.
func (f *Fitter) findOptima() ([]localOptimum, error) {
	var found []localOptimum
	failed := optimum{status: Infeasible, f: math.Inf(1)} // the failed descent with the lowest F
	var moving []string
	record := func() {
		switch o := f.current; {
		case o.status == Converged:
			o.theta = slices.Clone(o.theta)
			found = append(found, localOptimum{
				optimum: o,
				full:    slices.Clone(f.newton.theta),
				sigma:   f.newton.sigma.Clone(),
			})
		case o.f < failed.f:
			failed = optimum{status: o.status, f: o.f}
			moving = f.stillMoving()
		}
	}
	if f.descendUserStart() {
		record()
	}
	least, most := f.model.starts()
	for number := range 2 * most {
		f.descendCold(number)
		record()
		if number+1 >= least*least && f.best.f < correctBelow {
			break
		}
	}
	// A descent that failed below every optimum shows that none is the best.
	if f.best.status != Converged || failed.f < f.best.f-1e-6 {
		return nil, &ConvergenceError{Status: failed.status, Parameters: moving}
	}
	return found, nil
}

// stillMoving names the parameters that the last step moved the most, in
// standard errors with the others held.
func (f *Fitter) stillMoving() []string {
	w := &f.newton
	size := func(i int) float64 { return w.step[i] * w.step[i] * math.Abs(w.hessian.At(i, i)) }
	var largest float64
	for i := range f.model.q {
		largest = max(largest, size(i))
	}
	var names []string
	for i, name := range f.model.names {
		if size(i) >= largest/10 {
			names = append(names, name)
		}
	}
	return names
}

// checkIdentified tests the rank condition at the best optimum. The information
// has the rank of Sigma's Jacobian. It leaves the objective there.
func (f *Fitter) checkIdentified() error {
	m := f.model
	if f.best.marker >= 0 {
		e := m.entries[m.markers[f.best.marker].entry]
		return &MarkerError{Latent: m.variables[e.col], Marker: m.variables[e.row]}
	}
	if !f.evaluateBest() || !f.roundToBounds() {
		return &ConvergenceError{Status: Stalled, Parameters: m.Names()}
	}
	if nullity := f.nullity(nil); nullity > 0 {
		return &IdentificationError{Q: m.q, Rank: m.q - nullity, Parameters: pick(m.names, f.rank.Dependent())}
	}
	return nil
}

// roundToBounds moves each parameter of the best optimum to a bound, or to zero, if it
// differs only by rounding. The rank test has no scale, so it would take a
// factor variance of 1e-17 as enough to identify the factor's loadings. Like
// evaluateBest, which must precede it, it reports whether Sigma exists.
func (f *Fitter) roundToBounds() bool {
	const negligible = 1e-18 // a change in F
	m := f.model
	f.newton.curvature(&f.information, false)
	for i, v := range f.best.theta {
		for _, to := range []float64{min(max(0, m.lower[i]), m.upper[i]), m.lower[i], m.upper[i]} {
			if (v-to)*(v-to)*f.information.At(i, i) < negligible {
				f.best.theta[i] = to
				break
			}
		}
	}
	return f.evaluateBest()
}

// sameCovariance reports whether two optima are one, or differ only in such
// things as a factor's sign.
func sameCovariance(a, b *dense.Mat) bool {
	for i := range a.Rows {
		for j := range i + 1 {
			if math.Abs(a.At(i, j)-b.At(i, j)) > 1e-4*math.Sqrt(a.At(i, i)*a.At(j, j)) {
				return false
			}
		}
	}
	return true
}
