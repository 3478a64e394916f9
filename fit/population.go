package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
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
	// Correct reports whether the model reproduces the covariance.
	Correct bool
	// Boundary reports whether a parameter of Theta is on a bound.
	Boundary bool
	// Rivals holds the other local optima that were found, best first.
	Rivals []Optimum

	model  *Model
	metric *metric // the Hessian at Theta, or nil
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
	f.begin(s)
	found, err := f.explore()
	if err != nil {
		return nil, err
	}
	if err := f.checkIdentified(); err != nil {
		return nil, err
	}
	p := &Population{
		Optimum: Optimum{f.best.theta, f.best.f},
		Correct: f.best.f < correctBelow, Boundary: m.onBound(f.best.theta), model: m,
	}
	w := &f.newton
	w.findActive()
	if w.refresh(true, 0) {
		p.metric = &metric{w.own.factor, w.own.active}
	}
	slices.SortStableFunc(found, func(a, b Optimum) int { return cmp.Compare(a.Discrepancy, b.Discrepancy) })
	for _, o := range found {
		if !f.sameOptimum(o, p.Optimum) && !slices.ContainsFunc(p.Rivals, func(r Optimum) bool { return f.sameOptimum(o, r) }) {
			p.Rivals = append(p.Rivals, o)
		}
	}
	return p, nil
}

// explore descends from many starts and returns the optima that it reached.
func (f *Fitter) explore() ([]Optimum, error) {
	var found []Optimum
	failed := optimum{status: Infeasible, f: math.Inf(1)}
	var moving []string
	note := func() {
		switch o := &f.current; {
		case o.status == Converged && o.marker < 0:
			found = append(found, Optimum{slices.Clone(o.theta), o.f})
		case o.status != Converged && o.f < failed.f:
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
// has the rank of Sigma's Jacobian.
func (f *Fitter) checkIdentified() error {
	m := f.model
	if f.best.marker >= 0 {
		e := m.entries[m.gauges[f.best.marker].marker]
		return &MarkerError{Latent: m.variables[e.col], Marker: m.variables[e.row]}
	}
	if !f.evaluateBest() {
		return &ConvergenceError{Stalled, m.Names()}
	}
	if short := f.nullity(nil); short > 0 {
		return &IdentificationError{Q: m.q, Rank: m.q - short, Parameters: pick(m.names, f.rank.Dependent())}
	}
	return nil
}

// sameOptimum reports whether two optima imply the same covariance, as those
// that differ in a factor's sign do.
func (f *Fitter) sameOptimum(a, b Optimum) bool {
	if math.Abs(a.Discrepancy-b.Discrepancy) > 1e-8 {
		return false
	}
	x, y := f.model.Implied(a.Theta), f.model.Implied(b.Theta)
	if x == nil || y == nil {
		return false
	}
	for i := range f.model.p {
		for j := range i + 1 {
			if math.Abs(x.At(i, j)-y.At(i, j)) > 1e-4*math.Sqrt(x.At(i, i)*x.At(j, j)) {
				return false
			}
		}
	}
	return true
}
