package propodds

import (
	"fmt"
	"math"

	"mcstudy/internal/fmath"
)

// Data holds one value for each subject in every inner slice.
type Data struct {
	// Times and Statuses hold, by margin, the examination time and whether the
	// event had happened by then (1) or not (0). NaN in either skips the row.
	Times, Statuses [][]float64
	// Measurements holds the replicates of the mismeasured covariate. NaN is
	// missing. Without any replicate the model has no such covariate.
	Measurements [][]float64
	// Covariates holds the covariates measured without error. None may be missing.
	Covariates [][]float64
	// X is the true value of the mismeasured covariate. Only Oracle uses it.
	X []float64
}

// Options selects the model and the algorithm. The zero value fits shared
// effects and estimates the error variance from the replicates.
type Options struct {
	Specific      bool      // each margin has its own coefficients
	KnownVariance bool      // Sigma2 overrides the replicates
	Sigma2        float64   // the error variance of one measurement
	Baseline      Algorithm // how the baselines are found

	// Covariates lists, for each margin, the indices of the Data.Covariates that it
	// has. If it is nil, every margin has all. The mismeasured covariate is in every margin.
	Covariates [][]int
	// Shared lists the exceptions to Specific: covariates with one coefficient for all
	// the margins that have them. It holds indices of Data.Covariates, or Mismeasured.
	Shared []int
}

// Algorithm is a way to find the monotone baselines. All give the same estimate.
type Algorithm int

const (
	// PAVA finds the exact pool-adjacent-violators solution.
	PAVA Algorithm = iota
	// SelfConsistency iterates on the jumps of the baseline odds. It is far slower.
	SelfConsistency
)

// String returns "pava" or "self-consistency".
func (a Algorithm) String() string { return enumName(int(a), "pava", "self-consistency") }

// Estimator is a way to treat the mismeasured covariate.
type Estimator int

const (
	// ConditionalScore conditions on a sufficient statistic for the true covariate.
	ConditionalScore Estimator = iota
	// RegressionCalibration uses the true covariate's best linear predictor.
	RegressionCalibration
	// Naive uses the mean of the measurements.
	Naive
	// Oracle uses the true covariate.
	Oracle
)

// String returns "cs", "rc", "naive" or "oracle".
func (e Estimator) String() string { return enumName(int(e), "cs", "rc", "naive", "oracle") }

// enumName returns names[i], or a placeholder if there is none.
func enumName(i int, names ...string) string {
	if i < 0 || i >= len(names) {
		return fmt.Sprintf("unknown(%d)", i)
	}
	return names[i]
}

// DataError locates invalid input.
type DataError struct {
	Field   string // the field of Data or Options, such as "Statuses"
	Column  int    // the margin, replicate or covariate, from 0; -1 if none applies
	Subject int    // from 0; -1 if none applies
	Msg     string // the cause, without the place
}

func (e *DataError) Error() string {
	place := e.Field
	for _, i := range [...]int{e.Column, e.Subject} {
		if i >= 0 {
			place += fmt.Sprintf("[%d]", i)
		}
	}
	return "propodds: " + place + ": " + e.Msg
}

// none stands for a Column or Subject that does not apply.
const none = -1

func dataErrorf(field string, column, subject int, format string, args ...any) error {
	return &DataError{Field: field, Column: column, Subject: subject, Msg: fmt.Sprintf(format, args...)}
}

func (o Options) validate() error {
	if o.KnownVariance && (o.Sigma2 < 0 || !fmath.IsFinite(o.Sigma2)) {
		return dataErrorf("Sigma2", none, none,
			"the error variance is %v, but must be finite and not negative", o.Sigma2)
	}
	if o.Baseline != PAVA && o.Baseline != SelfConsistency {
		return dataErrorf("Baseline", none, none, "there is no algorithm %d", o.Baseline)
	}
	return nil
}

func (d *Data) validate() error {
	switch {
	case d == nil || len(d.Times) == 0:
		return dataErrorf("Times", none, none, "there are no margins")
	case len(d.Statuses) != len(d.Times):
		return dataErrorf("Statuses", none, none,
			"there are %d columns of statuses for %d of times", len(d.Statuses), len(d.Times))
	case len(d.Times[0]) == 0:
		return dataErrorf("Times", 0, none, "there are no subjects")
	}
	n := len(d.Times[0])
	for _, f := range [...]struct {
		field
		columns [][]float64
	}{
		{field{name: "Times", optional: true}, d.Times},
		{field{name: "Statuses", optional: true, binary: true}, d.Statuses},
		{field{name: "Measurements", optional: true}, d.Measurements},
		{field{name: "Covariates"}, d.Covariates},
	} {
		for j, values := range f.columns {
			if err := f.check(j, values, n); err != nil {
				return err
			}
		}
	}
	if len(d.X) > 0 {
		return field{name: "X"}.check(none, d.X, n)
	}
	return nil
}

// field says what the columns of one field of Data may hold.
type field struct {
	name             string
	optional, binary bool
}

// check validates one column of the field, for n subjects.
func (f field) check(column int, values []float64, n int) error {
	if len(values) != n {
		return dataErrorf(f.name, column, none, "there are %d values for %d subjects", len(values), n)
	}
	for i, v := range values {
		switch {
		case math.IsNaN(v):
			if !f.optional {
				return dataErrorf(f.name, column, i,
					"the value is missing, but this covariate is needed for every subject")
			}
		case f.binary && v*(v-1) != 0:
			return dataErrorf(f.name, column, i, "the status is %v, but must be 0 or 1", v)
		case !fmath.IsFinite(v):
			return dataErrorf(f.name, column, i, "the value is infinite")
		}
	}
	return nil
}
