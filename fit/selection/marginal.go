package selection

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/fit"
	"mcstudy/internal/parallel"
)

// SetPrior gives every candidate the prior, for [Workspace.Marginal]. Its error names
// the first candidate that cannot have it.
func (s *Set) SetPrior(prior fit.Prior) error {
	s.integrals = make([]*fit.Integral, len(s.Candidates))
	errs := make([]error, len(s.Candidates))
	parallel.For(len(s.Candidates), func(m int) {
		s.integrals[m], errs[m] = s.Candidates[m].Model.Integral(prior)
	})
	if m := slices.IndexFunc(errs, func(err error) bool { return err != nil }); m >= 0 {
		return fmt.Errorf("in %q, %w", s.Candidates[m].Name, errs[m])
	}
	return nil
}

// Marginal integrates candidate m's quasi-likelihood, after Fit. It is NaN without a prior.
func (w *Workspace) Marginal(m int) fit.Marginal {
	if w.set.integrals == nil || w.set.integrals[m] == nil {
		return fit.Marginal{Value: math.NaN(), MCSE: math.NaN()}
	}
	if w.integrators[m] == nil {
		w.integrators[m] = w.set.integrals[m].NewIntegrator()
	}
	return w.integrators[m].Marginal(w.Sample, &w.Results[m])
}

// Remainder returns the limit of candidate m's marginal less its QBIC, which is the
// remainder in the paper's Theorem 1. It is NaN without a prior, and unless the
// candidate's optimum is regular and inside the prior's box.
func (t *Theory) Remainder(m int) float64 {
	if t.set.integrals == nil || t.set.integrals[m] == nil || t.Populations[m] == nil {
		return math.NaN()
	}
	return t.set.integrals[m].Remainder(t.Cov, t.Populations[m])
}
