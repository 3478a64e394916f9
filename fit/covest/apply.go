package covest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"mcstudy/series"
)

// A Result is an estimate from a table of increments, with what lies behind it.
type Result struct {
	Estimate
	// Cutoff is the one that a threshold applied. Other estimators leave it zero.
	Cutoff float64
	// Dropped lists the rows that were dropped as jumps, in time order.
	Dropped []Drop
	// Observations is what sandwich standard errors need. It refers to the table,
	// and is nil if the estimator does not offer it.
	Observations Observations

	table          *series.Table
	volatilityOnce sync.Once
	volatility     []float64
}

// A Drop is an increment that was dropped as a jump.
type Drop struct {
	Row  int     // in the table
	Size float64 // its norm over the cutoff
}

// Observations gives rows x, a block at a time, such that the mean of x x' is the
// estimated covariance. It is safe for concurrent use, and is a fit.Observations.
type Observations interface {
	// Blocks returns the number of blocks.
	Blocks() int
	// Block appends the rows of block i, which may have none, to buf[:0].
	Block(i int, buf []float64) []float64
}

// A TableEstimator is an estimator that can do more with a whole sample than its
// accumulator does: use all cores, list the dropped rows, or offer observations.
type TableEstimator interface {
	Estimator
	// EstimateTable does the work of [Apply], which is how to call it.
	EstimateTable(table *series.Table, T float64) (*Result, error)
}

// Apply estimates the covariance per unit time of increments that together cover
// the time T. It is an error if too few are kept for a covariance of full rank.
// Unless e is a [TableEstimator], the result holds only the estimate.
func Apply(e Estimator, table *series.Table, T float64) (*Result, error) {
	shape := table.Shape(T)
	p := shape.Width
	if table.Len() < p {
		return nil, fmt.Errorf("%d series need at least %d increments, but the file gives %d", p, p, shape.N)
	}
	if err := shape.Validate(); err != nil {
		return nil, err
	}
	if whole, ok := e.(TableEstimator); ok {
		r, err := whole.EstimateTable(table, T)
		if err != nil {
			return nil, err
		}
		r.table = table
		return r, nil
	}

	accumulator, err := e.NewAccumulator(shape)
	if err != nil {
		return nil, err
	}
	if err := table.Copy(accumulator); err != nil {
		return nil, err
	}
	r := &Result{Estimate: accumulator.Estimate(), table: table}
	if r.Kept < int64(p) {
		return nil, fmt.Errorf("the %s estimator keeps %d of the %d increments, but %d series need at least %d",
			e.Name(), r.Kept, shape.N, p, p)
	}
	return r, nil
}

// Largest returns the count largest of the dropped rows, or all if there are no
// more, in time order. The caller must not change them.
func (r *Result) Largest(count int) []Drop {
	if len(r.Dropped) <= count {
		return r.Dropped
	}
	drops := slices.Clone(r.Dropped)
	slices.SortFunc(drops, func(a, b Drop) int { return cmp.Or(cmp.Compare(b.Size, a.Size), a.Row-b.Row) })
	drops = drops[:count]
	slices.SortFunc(drops, func(a, b Drop) int { return a.Row - b.Row })
	return drops
}

// MovedMost names the series that moved most in a row of the table, measured in
// its own bipower volatility.
func (r *Result) MovedMost(row int) string {
	r.volatilityOnce.Do(func() {
		if r.volatility == nil {
			r.volatility = bipowerVolatility(r.table)
		}
	})
	var name string
	var largest float64
	for k, x := range r.table.Row(row) {
		move := math.Abs(x) / r.volatility[k]
		if move > largest {
			largest = move
			name = r.table.Names()[k]
		}
	}
	return name
}
