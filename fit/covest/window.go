package covest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
)

// windowed is the rows of the adaptive estimator. For m = 0 they are the kept
// increments. Otherwise row j is a weighted sum of those from (j-1)m to (j+1)m - 1.
// They are computed when they are asked for, and not stored.
type windowed struct {
	kept    kept
	m       int
	rows    int
	weights []float64 // 2m of them: half a sine wave, scaled to a unit of time
}

func newWindowed(k kept, m int) *windowed {
	w := &windowed{kept: k, m: m, rows: k.len()}
	if m == 0 {
		return w
	}
	w.rows = (k.len()+m-1)/m + 1
	scale := math.Sqrt(float64(w.rows) * float64(k.table.Len()) / float64(max(k.len(), 1)) / k.T)
	for l := range 2 * m {
		w.weights = append(w.weights, scale*fmath.Sin(math.Pi*float64(2*l+1)/float64(4*m)))
	}
	return w
}

// Overlap returns r, the correlation of adjacent rows if the increments have none.
func (w *windowed) Overlap() float64 {
	if w.m == 0 {
		return 0
	}
	length := float64(2 * w.m)
	return 1 / (length * fmath.Sin(math.Pi/length))
}

// size returns N, the number of independent rows that would be as informative.
func (w *windowed) size() float64 {
	r := w.Overlap()
	return float64(w.rows) / (1 + float64(2*r*r))
}

func (w *windowed) Blocks() int { return countBlocks(w.rows) }

func (w *windowed) Block(b int, buf []float64) []float64 {
	if w.m == 0 {
		return w.kept.Block(b, buf)
	}
	from, to := blockRange(b, w.rows)
	return w.fill(from, to, buf)
}

// fill returns the rows from, ..., to-1 in buf, for m > 0.
func (w *windowed) fill(from, to int, buf []float64) []float64 {
	p, m := w.kept.width(), w.m
	// Each m increments end one row and begin the next. The rows from-1 and to get
	// only half of their terms, so they are cut off again.
	buf = slices.Grow(buf[:0], (to-from+2)*p)[:(to-from+2)*p]
	clear(buf)
	rows := buf
	if from == 0 {
		rows = buf[p:]
	}
	l := 0
	for run := range w.kept.runs(max(0, from-1)*m, min(to*m, w.kept.len())) {
		rows, l = w.spread(run, rows, l)
	}
	return buf[:copy(buf, buf[p:len(buf)-p])]
}

// spread adds increments to the rows that they belong to. The first is number l
// of the m that end the first of the rows. It returns the same for the next one.
func (w *windowed) spread(increments, rows []float64, l int) (nextRows []float64, nextL int) {
	p := w.kept.width()
	for ; len(increments) > 0; increments = increments[p:] {
		ending, beginning := rows[:p], rows[p:][:p]
		falling, rising := w.weights[w.m+l], w.weights[l]
		for a, x := range increments[:p] {
			ending[a] += float64(falling * x)
			beginning[a] += float64(rising * x)
		}
		l++
		if l == w.m {
			rows, l = rows[p:], 0
		}
	}
	return rows, l
}

// estimate returns the mean of y y' over the rows y, for m > 0.
func (w *windowed) estimate(c cores) Estimate {
	p := w.kept.width()
	sum := c.sum(w.Blocks(), p*(p+1)/2, func(b int, sum []float64, scratch *[]float64) {
		*scratch = w.Block(b, *scratch)
		Triangle(sum).addOuters(*scratch, p)
	})
	cov := mat.NewSymDense(p, nil)
	Triangle(sum).divideInto(cov, float64(w.rows))
	return Estimate{
		Cov:          cov,
		Size:         w.size(),
		Kept:         int64(w.kept.len()),
		Window:       w.m,
		Rows:         w.rows,
		Overlap:      w.Overlap(),
		Observations: w,
	}
}
