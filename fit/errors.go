package fit

import (
	"fmt"

	"mcstudy/internal/suggest"
)

// Cause says why a covariance cannot be fitted.
type Cause int

// The causes of a SingularError.
const (
	TooFewObservations Cause = iota + 1 // fewer observations than variables
	NotFinite                           // an element is NaN or infinite
	Constant                            // a variance is zero
	Collinear                           // a column is a linear combination of others
	Indefinite                          // a combination of the columns has a negative variance
)

// SingularError reports a covariance that is not positive definite.
type SingularError struct {
	Cause   Cause
	Columns []string // those at fault; none for TooFewObservations
	N       float64  // observations
	P       int      // variables
}

func (e *SingularError) Error() string {
	switch e.Cause {
	case TooFewObservations:
		return fmt.Sprintf("the covariance is singular: %g observations of %d variables", e.N, e.P)
	case NotFinite:
		return "the covariance is not finite for " + suggest.List(e.Columns)
	case Constant:
		return "the covariance is singular: there is no variation in " + suggest.List(e.Columns)
	case Collinear:
		return "the covariance is singular: a linear combination of " + suggest.List(e.Columns) + " is constant"
	}
	return "the matrix is not a covariance: it gives a negative variance to a combination of " + suggest.List(e.Columns)
}

// IdentificationError reports a model that fails the rank condition: wherever it
// is taken, the derivative of Sigma by the parameters has a rank below q.
type IdentificationError struct {
	Q, Rank    int
	Parameters []string // those that can change together and leave Sigma as it is
	Defaults   []string // those of them that the defaults added
}

func (e *IdentificationError) Error() string {
	added := ""
	if len(e.Defaults) > 0 {
		added = " (the defaults added " + suggest.List(e.Defaults) + ")"
	}
	return fmt.Sprintf("the model is not identified: q = %d but the rank is %d, "+
		"and the covariance does not determine %s%s: "+
		"fix or equate at least %d of these, and check that each factor has a fixed loading or variance, "+
		"and enough indicators that load on it",
		e.Q, e.Rank, suggest.List(e.Parameters), added, e.Q-e.Rank)
}

// MarkerError reports a latent variable whose unit is set by an indicator that
// does not load on it.
type MarkerError struct {
	Latent, Marker string
}

func (e *MarkerError) Error() string {
	return fmt.Sprintf("%s=~%s is fixed to set the scale of %[1]s, "+
		"but is 0 in the best fit: "+
		"list first an indicator that loads on %[1]s, or write NA*%[2]s and add %[1]s ~~ 1*%[1]s",
		e.Latent, e.Marker)
}

// ConvergenceError reports that the search for the best fit failed.
type ConvergenceError struct {
	Status     Status
	Parameters []string // those that were still moving the most, if any
}

func (e *ConvergenceError) Error() string {
	if e.Status == Infeasible {
		return "no starting values give the model a positive definite covariance: check its fixed values and bounds"
	}
	return fmt.Sprintf("the fit did not converge (%v): %s had not settled",
		e.Status, suggest.List(e.Parameters))
}
