package covest

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/series"
)

// A filter applies a cutoff to blocks of increments. It is only read.
type filter struct {
	cutoff float64
	zeros  []float64 // a row that adds nothing
}

func newFilter(width int, cutoff float64) filter {
	return filter{cutoff: cutoff, zeros: make([]float64, width)}
}

// sumKept adds the outer products of the block's kept rows to sum, and appends
// its other rows, numbered within the block, to dropped.
func (f filter) sumKept(sum Triangle, b series.Block, dropped []Drop) []Drop {
	var waiting [4][]float64 // kept rows that are not yet in the sum
	count := 0
	for i := range b.Len() {
		row := b.Row(i)
		squaredNorm := SquaredNorm(row)
		if !KeepsSquaredNorm(squaredNorm, f.cutoff) {
			dropped = append(dropped, Drop{Row: i, Size: math.Sqrt(squaredNorm) / f.cutoff})
			continue
		}
		waiting[count] = row
		count++
		if count == len(waiting) {
			sum.addFourOuters(&waiting)
			count = 0
		}
	}
	if count > 0 {
		for i := count; i < len(waiting); i++ {
			waiting[i] = f.zeros
		}
		sum.addFourOuters(&waiting)
	}
	return dropped
}

// estimate filters a table.
func (f filter) estimate(table *series.Table, T float64, c cores) *Result {
	shape := table.Shape(T)
	p := shape.Width
	droppedByBlock := make([][]Drop, len(table.Blocks()))
	sum := c.sum(len(table.Blocks()), p*(p+1)/2, func(b int, sum []float64, _ *[]float64) {
		dropped := f.sumKept(sum, table.Blocks()[b], nil)
		for i := range dropped {
			dropped[i].Row += table.Start(b)
		}
		droppedByBlock[b] = dropped
	})
	r := &Result{Cutoff: f.cutoff, Dropped: slices.Concat(droppedByBlock...)}
	r.Cov = mat.NewSymDense(p, nil)
	r.SetRealised(sum, shape.N-int64(len(r.Dropped)), shape.Step())
	r.Observations = kept{table: table, dropped: r.Dropped, T: T}
	return r
}

// estimateTable filters a table on all cores. Errors name the threshold t.
func (f filter) estimateTable(table *series.Table, T float64, t Threshold) (*Result, error) {
	r := f.estimate(table, T, allCores)
	p := len(table.Names())
	if r.Kept < int64(p) {
		return nil, fmt.Errorf(
			"the threshold with D = %g and rho = %g keeps %d of the %d increments, "+
				"but %d series need at least %d; raise D", t.D, t.Rho, r.Kept, table.Len(), p, p)
	}
	if err := r.checkFinite(table); err != nil {
		return nil, err
	}
	return r, nil
}
