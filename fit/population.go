package fit

import (
	"math"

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
	f.addWarmStarts(p, found)
	return p, nil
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
