package fit

import (
	"errors"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mcstudy/fit/internal/dense"
	"mcstudy/internal/parallel"
)

// scoreRows is the number of rows whose scores are held at once.
const scoreRows = 64

// scorer sums what robust inference needs of the rows' fourth moments.
//
// A term weight (a b' + b a') adds weight (a' z) (b' z) to its parameter's score,
// where z = Sigma^-1 x. So one product with the derivative vectors gives all of a
// row's scores.
type scorer struct {
	q     int
	terms []scoreTerm // of the parameters that are not on a bound
	// project maps x to a' z for each derivative vector a, and then to the
	// exogenous elements of the baseline's z.
	project   dense.Mat
	exogenous []int
	// precision is the baseline's for a variable that it leaves uncorrelated
	// with all others, and zero for an exogenous one.
	precision []float64
}

// scoreTerm is the part of a term that the loop over the rows reads.
type scoreTerm struct {
	param, a, b int32
	weight      float64
}

// scoreSums holds sums over rows.
type scoreSums struct {
	rows      float64
	distances float64 // of (x' Sigma^-1 x)^2
	// pairs sums (y_i y_j)^2 over the pairs whose covariance the baseline fixes,
	// where y is x whitened by the baseline.
	pairs   float64
	scores  []float64
	negGram dense.Mat // minus the sum of the scores' products, in the upper triangle
}

// newScorer needs o's precision to be extended. The baseline is given by its
// inverse covariance; if that and exogenous are nil, its sums are left at zero.
func newScorer(o *objective, bound []bool, baseline *dense.Mat, exogenous []bool) *scorer {
	m := o.model
	extended := &o.precision.all
	c := &scorer{q: m.q, precision: make([]float64, min(len(exogenous), m.p))}
	for _, t := range o.terms(m.q) {
		if !bound[t.param] {
			c.terms = append(c.terms, scoreTerm{param: int32(t.param), a: int32(t.a), b: int32(t.b), weight: t.weight})
		}
	}
	for v := range c.precision {
		if exogenous[v] {
			c.exogenous = append(c.exogenous, v)
		} else {
			c.precision[v] = baseline.At(v, v)
		}
	}
	c.project = dense.New(m.p, extended.Cols+len(c.exogenous))
	for v := range m.p {
		row := c.project.Row(v)
		copy(row, extended.Row(v))
		for k, e := range c.exogenous {
			row[extended.Cols+k] = baseline.At(v, e)
		}
	}
	return c
}

func newScoreSums(q int) *scoreSums {
	return &scoreSums{scores: make([]float64, q, dense.Pad(q)), negGram: dense.New(q, q)}
}

// blockWorkspace holds the buffers and the sums for one block of rows.
type blockWorkspace struct {
	rows              []float64
	projected, scores dense.Mat
	sums              *scoreSums
}

// sum sums the blocks in parallel and adds their sums in order, so that the bits
// do not depend on the number of processors.
func (c *scorer) sum(x Observations) *scoreSums {
	total := newScoreSums(c.q)
	blocks := x.Blocks()
	err := parallel.Ordered(min(runtime.GOMAXPROCS(0), blocks), parallel.Indices(blocks),
		func(i int, w *blockWorkspace) error {
			w.rows = x.Block(i, w.rows)
			return c.sumBlock(w)
		},
		func(_ int, w *blockWorkspace) error {
			total.take(w.sums)
			return nil
		})
	if err != nil {
		panic(err)
	}
	return total
}

// sumBlock adds w.rows to w.sums.
func (c *scorer) sumBlock(w *blockWorkspace) error {
	p := c.project.Rows
	if len(w.rows)%p != 0 {
		return errors.New("fit: a block of observations ends within a row")
	}
	if w.sums == nil {
		w.sums = newScoreSums(c.q)
		w.projected = dense.New(scoreRows, c.project.Cols)
		w.scores = dense.New(scoreRows, c.q)
	}
	for rows := range slices.Chunk(w.rows, scoreRows*p) {
		n := len(rows) / p
		w.projected.Rows, w.scores.Rows = n, n
		w.projected.Mul(&dense.Mat{Rows: n, Cols: p, Stride: p, Data: rows}, &c.project)
		c.add(w.sums, rows, &w.projected, &w.scores)
	}
	return nil
}

// add adds some rows to s, given their projections. It overwrites scores.
func (c *scorer) add(s *scoreSums, rows []float64, projected, scores *dense.Mat) {
	p := c.project.Rows
	clear(scores.Data)
	for i := range scores.Rows {
		x, z := rows[i*p:][:p], projected.Row(i)
		distance := dense.Dot(x, z)
		s.distances += distance * distance
		s.pairs += c.pairs(x, z[len(z)-len(c.exogenous):])
		c.score(scores.Row(i), z)
	}
	s.rows += float64(scores.Rows)
	scores.AddRows(s.scores)
	s.negGram.SubGram(scores)
}

// score adds a row's score to dst, given its projection z.
func (c *scorer) score(dst, z []float64) {
	for _, t := range c.terms {
		dst[t.param] += t.weight * z[t.a] * z[t.b]
	}
}

// pairs returns one row's part of scoreSums.pairs.
func (c *scorer) pairs(x, exogenous []float64) float64 {
	var sum, earlier float64
	for k, v := range c.exogenous {
		earlier += x[v] * exogenous[k]
	}
	for v, precision := range c.precision {
		square := x[v] * precision * x[v]
		sum += earlier * square
		earlier += square
	}
	return sum
}

// take adds part to s, and resets part to zero.
func (s *scoreSums) take(part *scoreSums) {
	s.rows += part.rows
	s.distances += part.distances
	s.pairs += part.pairs
	floats.Add(s.scores, part.scores)
	floats.Add(s.negGram.Data, part.negGram.Data)
	*part = scoreSums{scores: part.scores, negGram: part.negGram}
	clear(part.scores)
	clear(part.negGram.Data)
}

// scoreCovariance returns the covariance of one row's score. It overwrites negGram.
func (s *scoreSums) scoreCovariance() *dense.Mat {
	for i, left := range s.scores {
		for j := i; j < len(s.scores); j++ {
			v := -(s.negGram.At(i, j) + left*s.scores[j]/s.rows) / s.rows
			s.negGram.Set(i, j, v)
			s.negGram.Set(j, i, v)
		}
	}
	return &s.negGram
}
