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

// driftGain returns the factor by which the window m magnifies a drift's share of the
// covariance. It is the square of the weights' sum, over their sum of squares.
func driftGain(m int) float64 {
	if m == 0 {
		return 1
	}
	sine := fmath.Sin(math.Pi / float64(4*m))
	return 1 / (sine * sine * float64(m))
}

// driftSquares estimates a drift's share of the covariance at the window 0. Rows that are
// two apart have no increment in common, so their products show only what lasts longer
// than a window. It needs m > 0 and at least three rows.
func (w *windowed) driftSquares(c cores) *mat.SymDense {
	const lag = 2
	p, pairs := w.kept.width(), w.rows-lag
	sum := c.sum(countBlocks(pairs), p*p, func(b int, sum []float64, scratch *[]float64) {
		from, to := blockRange(b, pairs)
		*scratch = w.fill(from, to+lag, *scratch)
		for rows := *scratch; len(rows) > lag*p; rows = rows[p:] {
			for a, earlier := range rows[:p] {
				products := sum[a*p:][:p]
				for i, later := range rows[lag*p:][:p] {
					products[i] += float64(earlier * later)
				}
			}
		}
	})
	cov := mat.NewSymDense(p, nil)
	for a := range p {
		for b := range a + 1 {
			cov.SetSym(a, b, (sum[a*p+b]+sum[b*p+a])/(2*float64(pairs)*driftGain(w.m)))
		}
	}
	return cov
}
