package survival

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Model is the law of a subject's data.
type Model struct {
	Margins    []Margin
	Covariates []Covariate
	X          Variable // the mismeasured covariate, before the covariates shift it

	// Clayton is the parameter θ ≥ 0 of the copula that joins the margins.
	// Kendall's tau is θ/(θ+2), and zero makes them independent.
	Clayton float64

	Examination Examination

	// A subject's number of measurements is one of Measurements, each equally
	// likely. Their errors have the law Error, with mean zero and variance Sigma2.
	Measurements []int
	Sigma2       float64
	Error        Law // any but Bernoulli
}

// A Margin is one event time.
type Margin struct {
	Intercept, Slope float64   // of the baseline
	Effects          []float64 // of X, then of each covariate
	Missing          float64   // the chance that it is not examined
}

// Baseline returns the log odds of an event by time t, with all covariates at zero.
func (m Margin) Baseline(t float64) float64 { return m.Intercept + m.Slope*math.Log(t) }

// A Covariate is observed without error.
type Covariate struct {
	Variable
	Shift float64 // X gains Shift times the covariate's distance from its mean
}

// A Variable has a law, moved and scaled to a mean and standard deviation.
type Variable struct {
	Law      Law
	Mean, SD float64
}

// A Law is the shape of a variable's distribution.
type Law int

// The laws.
const (
	Normal    Law = iota
	Skew          // exponential
	Uniform       // on an interval
	Bernoulli     // 1 with the chance Mean, and otherwise 0; SD is ignored
	Laplace       // double exponential, whose tails are heavy
)

// String returns the law's name in lower case.
func (l Law) String() string {
	return [...]string{"normal", "skew", "uniform", "bernoulli", "laplace"}[l]
}

// An Examination is the law of the times at which statuses are seen: uniform
// between From and To, unless they depend on the covariates.
type Examination struct {
	From, To float64
	Visits   int  // if above 0, only so many equally spaced times occur, which makes ties
	Separate bool // each margin has its own time

	// Delays is nil, or holds a number for X and then for each covariate. Let u be a
	// time's place between From and To, from 0 to 1. Then logit u gains each delay
	// times its variable's distance from its Mean.
	Delays []float64
}

// Validate reports the first thing that is wrong with the model.
func (m *Model) Validate() error {
	e := m.Examination
	switch {
	case len(m.Margins) == 0:
		return errors.New("there is no margin")
	case len(m.Measurements) == 0 || slices.Min(m.Measurements) < 1:
		return errors.New("every subject needs a measurement")
	case !nonNegative(m.Sigma2) || !nonNegative(m.Clayton):
		return errors.New("the error variance and the copula's parameter must be finite and not negative")
	case !nonNegative(e.From) || !nonNegative(e.To) || e.From >= e.To || e.Visits < 0:
		return fmt.Errorf("examinations from %v to %v are not an interval of times", e.From, e.To)
	case e.Delays != nil && len(e.Delays) != 1+len(m.Covariates):
		return fmt.Errorf("there are %d delays for X and %d covariates", len(e.Delays), len(m.Covariates))
	case m.Error < Normal || m.Error > Laplace || m.Error == Bernoulli:
		return errors.New("the errors have no valid law")
	}
	for k, margin := range m.Margins {
		if len(margin.Effects) != 1+len(m.Covariates) {
			return fmt.Errorf("margin %d has %d effects for X and %d covariates",
				k+1, len(margin.Effects), len(m.Covariates))
		}
		if !nonNegative(margin.Slope) || !nonNegative(margin.Missing) || margin.Missing >= 1 {
			return fmt.Errorf("margin %d needs a slope that is not negative, and a chance of missing below 1", k+1)
		}
	}
	for j, c := range append([]Covariate{{Variable: m.X}}, m.Covariates...) {
		isChance := 0 <= c.Mean && c.Mean <= 1
		if c.Law < Normal || c.Law > Laplace || !nonNegative(c.SD) || c.Law == Bernoulli && !isChance {
			return fmt.Errorf("covariate %d (X is 0) has no valid law", j)
		}
	}
	return nil
}

func nonNegative(x float64) bool { return 0 <= x && x <= math.MaxFloat64 }
