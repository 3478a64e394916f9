package covest

import (
	"errors"
	"fmt"
	"math"

	"mcstudy/series"
)

// Bipower is a threshold that is free of units. It divides each series by its
// bipower volatility, and applies D = 3 sqrt(p) and h = 1/n to the p quotients.
// They decide only what is kept: the covariance is that of the series themselves.
//
// The volatilities need the whole sample, so only [Apply] can use it.
type Bipower struct {
	Rho float64
}

// Name returns "bipower".
func (Bipower) Name() string { return "bipower" }

// Version implements [Estimator].
func (Bipower) Version() int { return 1 }

// Threshold returns the threshold that b applies to p standardised series.
func (b Bipower) Threshold(p int) Threshold {
	return Threshold{D: 3 * math.Sqrt(float64(p)), Rho: b.Rho}
}

// NewAccumulator always returns an error.
func (Bipower) NewAccumulator(series.Shape) (Accumulator, error) {
	return nil, errors.New("the bipower threshold needs the whole sample before it can drop an increment")
}

// EstimateTable implements [TableEstimator].
func (b Bipower) EstimateTable(table *series.Table, T float64) (*Result, error) {
	shape := table.Shape(1)
	threshold := b.Threshold(shape.Width)
	if err := threshold.validate(shape); err != nil {
		return nil, err
	}
	f := newFilter(shape.Width, threshold.Cutoff(shape.Step()))
	volatility := bipowerVolatility(table)
	for k, v := range volatility {
		if v == 0 {
			return nil, noVolatilityError(table, k)
		}
		f.weights[k] = 1 / v
	}
	r, err := f.estimateTable(table, T, threshold)
	if err != nil {
		return nil, err
	}
	r.volatility = volatility
	return r, nil
}

func noVolatilityError(table *series.Table, k int) error {
	name := table.Names()[k]
	for i := range table.Len() {
		if table.Row(i)[k] != 0 {
			return fmt.Errorf("%s never moves twice in a row, so the default threshold has no volatility "+
				"to scale it by; sample less often with every in [data], or give D", name)
		}
	}
	return fmt.Errorf("%s never moves; leave it out of the models", name)
}

// bipowerVolatility returns sqrt(pi/2 sum |dX_i| |dX_i-1|) for each series: an
// estimate of its volatility over the whole sample that jumps hardly affect.
func bipowerVolatility(table *series.Table) []float64 {
	volatility := allCores.sum(len(table.Blocks()), len(table.Names()), func(b int, sum []float64, _ *[]float64) {
		block := table.Blocks()[b]
		var before []float64
		if table.Start(b) > 0 {
			before = table.Row(table.Start(b) - 1)
		}
		for i := range block.Len() {
			row := block.Row(i)
			if before != nil {
				for k, x := range row {
					sum[k] += math.Abs(x * before[k])
				}
			}
			before = row
		}
	})
	for k, sum := range volatility {
		volatility[k] = math.Sqrt(math.Pi / 2 * sum)
	}
	return volatility
}
