package covest

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
	"mcstudy/internal/parallel"
	"mcstudy/series"
)

// A filter applies a cutoff to blocks of increments. It is only read.
type filter struct {
	cutoff  float64
	weights []float64 // multiply the series in the norm, but not in the sums
	zeros   []float64 // a row that adds nothing
}

func newFilter(width int, cutoff float64) filter {
	return filter{cutoff: cutoff, weights: slices.Repeat([]float64{1}, width), zeros: make([]float64, width)}
}

// sumKept adds the outer products of the block's kept rows to sum, and appends
// its other rows, numbered within the block, to dropped.
func (f filter) sumKept(sum Triangle, b series.Block, dropped []Drop) []Drop {
	var waiting [4][]float64 // kept rows that are not yet in the sum
	count := 0
	for i := range b.Len() {
		row := b.Row(i)
		var squaredNorm float64
		for k, x := range row {
			x *= f.weights[k]
			squaredNorm += float64(x * x)
		}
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

// estimateTable filters a table on all cores. Errors name the threshold t.
func (f filter) estimateTable(table *series.Table, T float64, t Threshold) (*Result, error) {
	shape := table.Shape(T)
	p := shape.Width
	droppedByBlock := make([][]Drop, len(table.Blocks()))
	sum := sumBlocks(table, p*(p+1)/2, func(b int, sum []float64) {
		dropped := f.sumKept(sum, table.Blocks()[b], nil)
		for i := range dropped {
			dropped[i].Row += table.Start(b)
		}
		droppedByBlock[b] = dropped
	})

	r := &Result{Cutoff: f.cutoff, Dropped: slices.Concat(droppedByBlock...)}
	kept := shape.N - int64(len(r.Dropped))
	if kept < int64(p) {
		return nil, fmt.Errorf(
			"the threshold with D = %g and rho = %g keeps %d of the %d increments, "+
				"but %d series need at least %d; raise D", t.D, t.Rho, kept, shape.N, p, p)
	}
	r.Cov = mat.NewSymDense(p, nil)
	r.SetRealised(sum, kept, shape.Step())
	for i, name := range table.Names() {
		for j := range i + 1 {
			if !fmath.IsFinite(r.Cov.At(i, j)) {
				return nil, fmt.Errorf("the increments of %s are too large to square; change its unit", name)
			}
		}
	}
	r.Observations = &keptRows{table: table, dropped: r.Dropped, scale: math.Sqrt(float64(shape.N) / T)}
	return r, nil
}

// sumBlocks returns the total of the vectors, of the given length, that part
// gives for each block of the table. part runs on all cores and receives zeros.
// The vectors are added in the order of the blocks, so the cores change no bit.
func sumBlocks(table *series.Table, length int, part func(b int, sum []float64)) []float64 {
	const padding = 16 // keeps neighbouring vectors out of each other's cache lines
	total := make([]float64, length)
	work := func(b int, sum *[]float64) error {
		if *sum == nil {
			*sum = make([]float64, length, length+padding)
		}
		clear(*sum)
		part(b, *sum)
		return nil
	}
	add := func(_ int, sum *[]float64) error {
		floats.Add(total, *sum)
		return nil
	}
	blocks := len(table.Blocks())
	atOnce := min(blocks, 4*runtime.GOMAXPROCS(0))
	_ = parallel.Ordered(atOnce, parallel.Indices(blocks), work, add) // neither function fails
	return total
}

// keptRows gives a table's rows without the dropped ones, as [Observations].
type keptRows struct {
	table   *series.Table
	dropped []Drop
	scale   float64 // 1/sqrt(h)
}

func (k *keptRows) Blocks() int { return len(k.table.Blocks()) }

func (k *keptRows) Block(b int, buf []float64) []float64 {
	block := k.table.Blocks()[b]
	start := k.table.Start(b)
	buf = slices.Grow(buf[:0], len(block.Values))
	next := 0 // the first value that is neither copied nor skipped
	first, _ := slices.BinarySearchFunc(k.dropped, start, func(d Drop, row int) int { return d.Row - row })
	for _, d := range k.dropped[first:] {
		at := (d.Row - start) * block.Width
		if at >= len(block.Values) {
			break
		}
		buf = append(buf, block.Values[next:at]...)
		next = at + block.Width
	}
	buf = append(buf, block.Values[next:]...)
	floats.Scale(k.scale, buf)
	return buf
}
