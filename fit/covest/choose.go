package covest

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// Two windows agree if their moments differ by at most so many standard errors.
const (
	seriesLimit = 2.2 // for the moments of one series
	totalLimit  = 1.4 // for their totals over the series
)

// chooseWindow compares neighbours among the windows 0, 1, 2, 4, ... up to the
// longest, given the covariance at 0. If 0 agrees with 1 and there is no faint noise it
// returns 0, and otherwise the longer of the first pair that agrees. If every pair
// disagrees it returns the last window, as unsettled.
//
// A drift raises the variances with the window, as stale prices do, but then the longer
// window only adds bias. So a pair that differs by no more than the drift explains gives
// its shorter window. The drift is measured at the longest window, which must be at least
// four times as long for that measure to add little error.
func chooseWindow(k kept, cov *mat.SymDense, longest int, c cores) (m int, unsettled bool) {
	weights := standardisingWeights(cov)
	drift := sync.OnceValue(func() moments { return momentsOf(newWindowed(k, longest).driftSquares(c), weights) })
	shorter := momentsOf(cov, weights)
	for next := 1; next <= longest; next *= 2 {
		longer, se := newWindowed(k, next).moments(weights, c)
		if agree(shorter, longer, se) {
			if m == 0 && !faintNoise(shorter, longer, se) {
				return 0, false
			}
			return next, false
		}
		if 4*next <= longest && longer.totals()[ofSquares] > shorter.totals()[ofSquares] {
			for i, square := range drift() {
				shorter[i] += float64((driftGain(next) - driftGain(m)) * square)
			}
			if agree(shorter, longer, se) {
				return m, false
			}
		}
		shorter, m = longer, next
	}
	return m, m > 0
}

// moments summarises the covariance of p standardised series u. It holds the p
// means of u_a^2, the p means of u_a times the sum of the others, and three totals.
// Noise shows in the first kind, and asynchronous trades in the second.
type moments []float64

// The totals, by their places after the series' own moments.
const (
	ofSquares    = iota
	ofCrosses    // of the products with the sum of the others
	ofDeviations // of the squared deviations from the mean of the series
	totalCount
)

func (m moments) totals() []float64 { return m[len(m)-totalCount:] }

// deviations returns the total ofDeviations of p series, given the other two.
func deviations(squares, crosses float64, p int) float64 {
	return squares - (squares+crosses)/float64(p)
}

// agree compares all the moments but the total ofDeviations, which only faintNoise uses.
func agree(shorter, longer, se moments) bool {
	firstTotal := len(se) - totalCount
	for i := range firstTotal + ofDeviations {
		limit := seriesLimit
		if i >= firstTotal {
			limit = totalLimit
		}
		if math.Abs(shorter[i]-longer[i]) > limit*se[i] {
			return false
		}
	}
	return true
}

// faintNoise reports whether the deviations shrink with the window. They keep nearly all of the
// noise and little of a common factor, so they show noise that the factor's own error hides.
func faintNoise(shorter, longer, se moments) bool {
	return shorter.totals()[ofDeviations]-longer.totals()[ofDeviations] > totalLimit*se.totals()[ofDeviations]
}

// momentsOf returns the moments of weighted series with the given covariance.
func momentsOf(cov *mat.SymDense, weights []float64) moments {
	p := len(weights)
	means := make(moments, 2*p+totalCount)
	totals := means.totals()
	for a, wa := range weights {
		for b, wb := range weights {
			at, total := p+a, ofCrosses
			if a == b {
				at, total = a, ofSquares
			}
			product := float64(wa * cov.At(a, b) * wb)
			means[at] += product
			totals[total] += product
		}
	}
	totals[ofDeviations] = deviations(totals[ofSquares], totals[ofCrosses], p)
	return means
}

// moments returns those of the weighted rows, for m > 0. Their standard errors
// come from the changes between adjacent rows, so volatility may change slowly.
func (w *windowed) moments(weights []float64, c cores) (means, se moments) {
	p := len(weights)
	length := 2*p + totalCount
	sum := c.sum(w.Blocks(), 2*length, func(b int, sum []float64, scratch *[]float64) {
		from, to := blockRange(b, w.rows)
		*scratch = w.fill(max(0, from-1), to, *scratch)
		rows := *scratch
		// The row before the block only sets previous. Row 0 has none, and stands in for it.
		previous := make(moments, length)
		addMoments(sum[:length], sum[length:], previous, rows[:p], weights)
		clear(sum)
		for rows = rows[min(from, 1)*p:]; len(rows) > 0; rows = rows[p:] {
			addMoments(sum[:length], sum[length:], previous, rows[:p], weights)
		}
	})
	means, se = sum[:length], sum[length:]
	r := w.Overlap()
	divisor := 2 * float64(w.rows-1) * (1 - float64(r*r)) * w.size()
	for i := range means {
		means[i] /= float64(w.rows)
		se[i] = math.Sqrt(se[i] / divisor)
	}
	return means, se
}

// addMoments adds the products of a row to sums, and their squared changes from
// the previous ones to changes. They then become the previous ones.
func addMoments(sums, changes, previous moments, row, weights []float64) {
	p := len(row)
	weights = weights[:p]
	changes, previous = changes[:len(sums)], previous[:len(sums)]
	add := func(i int, product float64) {
		change := product - previous[i]
		sums[i] += product
		changes[i] += float64(change * change)
		previous[i] = product
	}
	var total, squares, crosses float64
	for a, y := range row {
		total += float64(y * weights[a])
	}
	for a, y := range row {
		u := float64(y * weights[a])
		square, cross := float64(u*u), float64(u*(total-u))
		add(a, square)
		add(p+a, cross)
		squares += square
		crosses += cross
	}
	add(2*p+ofSquares, squares)
	add(2*p+ofCrosses, crosses)
	add(2*p+ofDeviations, deviations(squares, crosses, p))
}

// standardisingWeights returns 1 over each series' standard deviation, with its
// sign in the leading eigenvector of the correlations, so that covariances of
// opposite signs do not cancel. A series that never moves gets 0.
func standardisingWeights(cov *mat.SymDense) []float64 {
	p := cov.SymmetricDim()
	weights := make([]float64, p)
	for a := range weights {
		if cov.At(a, a) > 0 {
			weights[a] = 1 / math.Sqrt(cov.At(a, a))
		}
	}
	correlations := make([][]float64, p)
	for a := range correlations {
		correlations[a] = make([]float64, p)
		for b := range p {
			correlations[a][b] = weights[a] * cov.At(a, b) * weights[b]
		}
	}
	for a, v := range leadingEigenvector(correlations) {
		if v < 0 {
			weights[a] = -weights[a]
		}
	}
	return weights
}

// leadingEigenvector uses power iteration from the matrix's longest row, as gonum's
// eigenvectors have other bits on other architectures. It falls short only where
// the first two eigenvalues nearly tie, and a mixture of their vectors serves as well.
func leadingEigenvector(rows [][]float64) []float64 {
	const (
		iterations = 500
		tolerance  = 1e-10
	)
	longest := rows[0]
	for _, row := range rows {
		if SquaredNorm(row) > SquaredNorm(longest) {
			longest = row
		}
	}
	v := append([]float64(nil), longest...)
	product := make([]float64, len(v))
	for range iterations {
		for a, row := range rows {
			var sum float64
			for b, x := range row {
				sum += float64(x * v[b])
			}
			product[a] = sum
		}
		norm := math.Sqrt(SquaredNorm(product))
		var change float64
		for a, x := range product {
			change = max(change, math.Abs(x/norm-v[a]))
			v[a] = x / norm
		}
		if !(change > tolerance) {
			break
		}
	}
	return v
}
