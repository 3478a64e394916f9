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

	model   *Model
	origins []origin // Theta first
}

// origin is an optimum of the population as a start for FitNear.
type origin struct {
	theta  []float64 // with the markers
	held   []bool
	whiten *dense.Mat // as in objective
	metric *metric    // the Hessian there, or nil
	// contestedBelow is the N up to which sampling error could make this
	// optimum the best.
	contestedBelow float64
}

// local is an optimum that explore reached. Its marker may have no loading, and
// then only the full parameter vector is finite.
type local struct {
	optimum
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
	found, err := f.explore()
	if err != nil {
		return nil, err
	}
	m.orient(f.best.theta, nil, s)
	if err := f.checkIdentified(); err != nil {
		return nil, err
	}
	p := &Population{
		Optimum: Optimum{f.best.theta, f.best.f}, Defined: m.define(f.best.theta),
		Correct: f.best.f < correctBelow, Boundary: m.onBound(f.best.theta), model: m,
	}
	best := local{full: make([]float64, len(m.lower)), sigma: f.newton.sigma.Clone()}
	m.withMarkers(best.full, p.Theta)
	p.origins = []origin{f.origin(best.full)}

	slices.SortStableFunc(found, func(a, b local) int { return cmp.Compare(a.f, b.f) })
	distinct := []local{best}
	for _, o := range found {
		if slices.ContainsFunc(distinct, func(d local) bool { return sameCovariance(o.sigma, d.sigma) }) {
			continue
		}
		distinct = append(distinct, o)
		if o.marker < 0 {
			m.orient(o.theta, p.Theta, s)
			p.Rivals = append(p.Rivals, Optimum{o.theta, o.f})
		}
		from := f.origin(o.full)
		const deviations = 6
		gap := o.f - p.Discrepancy
		from.contestedBelow = deviations * deviations * gapVariance(best.sigma, o.sigma, &s.cov) / (gap * gap)
		p.origins = append(p.origins, from)
	}
	return p, nil
}

// origin prepares a start at the full parameter vector theta.
func (f *Fitter) origin(theta []float64) origin {
	w := &f.newton
	copy(w.theta, theta)
	w.holdStrongest()
	feasible := w.moveTo(theta)
	o := origin{theta: theta, held: slices.Clone(w.held), whiten: w.whiten.Clone()}
	if feasible {
		w.gradient(w.grad)
		w.findActive()
		if w.refresh(true, 0) {
			o.metric = &metric{active: slices.Clone(w.active), inverse: w.own.factor.FactoredInverse()}
		}
	}
	return o
}

// gapVariance returns N times the variance of the difference between the
// discrepancies of a and b, for N normal observations with the covariance cov.
// That is 2 tr(D^2), where D = (a^-1 - b^-1) cov.
func gapVariance(a, b, cov *dense.Mat) float64 {
	p := cov.Rows
	factor, d := dense.New(p, p), dense.New(p, p)
	inverse := func(sigma *dense.Mat) *dense.Mat {
		factor.Cholesky(sigma, 0) // a descent has shown that it succeeds
		return factor.FactoredInverse()
	}
	difference := inverse(a)
	difference.Sub(difference, inverse(b))
	d.Mul(difference, cov)
	var trace float64
	for i := range p {
		for j, v := range d.Row(i) {
			trace += v * d.At(j, i)
		}
	}
	return 2 * trace
}

// explore descends from many starts and returns the optima that it reached.
func (f *Fitter) explore() ([]local, error) {
	var found []local
	failed := optimum{status: Infeasible, f: math.Inf(1)}
	var moving []string
	note := func() {
		switch o := f.current; {
		case o.status == Converged:
			o.theta = slices.Clone(o.theta)
			found = append(found, local{o, slices.Clone(f.newton.theta), f.newton.sigma.Clone()})
		case o.f < failed.f:
			failed.status, failed.f, moving = o.status, o.f, f.stillMoving()
		}
	}
	if f.descendTyped() {
		note()
	}
	least, most := f.model.starts()
	for number := range 2 * most {
		f.descendCold(number)
		note()
		if number+1 >= least*least && f.best.f < correctBelow {
			break
		}
	}
	// A descent that failed below every optimum shows that none is the best.
	if f.best.status != Converged || failed.f < f.best.f-1e-6 {
		return nil, &ConvergenceError{failed.status, moving}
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
		e := m.entries[m.gauges[f.best.marker].marker]
		return &MarkerError{Latent: m.variables[e.col], Marker: m.variables[e.row]}
	}
	if !f.evaluateBest() || !f.snap() {
		return &ConvergenceError{Stalled, m.Names()}
	}
	if short := f.nullity(nil); short > 0 {
		return &IdentificationError{Q: m.q, Rank: m.q - short, Parameters: pick(m.names, f.rank.Dependent())}
	}
	return nil
}

// snap moves each parameter of the best optimum to a bound, or to zero, if only
// rounding keeps it from there. The rank test has no scale, so it would take a
// factor variance of 1e-17 as enough to identify the factor's loadings. Like
// evaluateBest, which must precede it, it reports whether Sigma exists.
func (f *Fitter) snap() bool {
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
