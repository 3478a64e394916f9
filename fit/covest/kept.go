package covest

import (
	"iter"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"mcstudy/series"
)

// kept is the increments of a table without the dropped ones, numbered from 0.
type kept struct {
	table   *series.Table
	dropped []Drop
	T       float64 // the time that the whole table covers
}

func (k kept) width() int { return len(k.table.Names()) }

func (k kept) len() int { return k.table.Len() - len(k.dropped) }

// runs yields the values of the kept increments from, ..., to-1 in pieces.
func (k kept) runs(from, to int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		// Drop d comes after dropped[d].Row - d kept increments.
		d := sort.Search(len(k.dropped), func(d int) bool { return k.dropped[d].Row-d > from })
		for at := from; at < to; d++ {
			end := to
			if d < len(k.dropped) {
				end = min(to, k.dropped[d].Row-d)
			}
			for run := range k.table.Runs(at+d, end+d) {
				if !yield(run) {
					return
				}
			}
			at = end
		}
	}
}

// appendTo appends the kept increments from, ..., to-1 to buf.
func (k kept) appendTo(buf []float64, from, to int) []float64 {
	buf = slices.Grow(buf, (to-from)*k.width())
	for run := range k.runs(from, to) {
		buf = append(buf, run...)
	}
	return buf
}

// Blocks and Block give the kept increments over sqrt(h), as [Observations].
func (k kept) Blocks() int { return countBlocks(k.len()) }

func (k kept) Block(b int, buf []float64) []float64 {
	from, to := blockRange(b, k.len())
	buf = k.appendTo(buf[:0], from, to)
	floats.Scale(math.Sqrt(float64(k.table.Len())/k.T), buf)
	return buf
}

// realised returns the realised covariance of the kept increments, with them as
// its rows.
func (k kept) realised(c cores) Estimate {
	p := k.width()
	sum := c.sum(k.Blocks(), p*(p+1)/2, func(b int, sum []float64, scratch *[]float64) {
		from, to := blockRange(b, k.len())
		*scratch = k.appendTo((*scratch)[:0], from, to)
		Triangle(sum).addOuters(*scratch, p)
	})
	e := Estimate{Cov: mat.NewSymDense(p, nil), Observations: k}
	e.SetRealised(sum, int64(k.len()), k.table.Shape(k.T).Step())
	return e
}
