package covest

import "mcstudy/series"

// Realised is the realised covariance of all increments: it drops nothing. Its
// accumulator holds the sample, to offer Observations. A [Threshold] with an
// infinite D estimates the same without them.
type Realised struct{}

// Name returns "realised".
func (Realised) Name() string { return "realised" }

// Version implements [Estimator].
func (Realised) Version() int { return 1 }

// NewAccumulator implements [Estimator].
func (e Realised) NewAccumulator(shape series.Shape) (Accumulator, error) {
	return newTableAccumulator(shape, e.estimate)
}

// EstimateTable implements [TableEstimator].
func (e Realised) EstimateTable(table *series.Table, T float64) (*Result, error) {
	r := e.estimate(table, T, allCores)
	if err := r.checkVariances(table); err != nil {
		return nil, err
	}
	return r, nil
}

func (Realised) estimate(table *series.Table, T float64, c cores) *Result {
	return &Result{Estimate: kept{table: table, T: T}.realised(c)}
}
