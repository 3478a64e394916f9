package simulate

import "math"

// wishart is what the spans of a path leave once their totals and trends are
// drawn. A span with x steps to spare leaves x degrees of freedom, whose squares
// have the mean x linear + x² quadratic, to third order in the drift.
//
// Each matrix is the lower triangles of the groups, by rows, one after another.
type wishart struct {
	linear, quadratic []float64
	factor            []float64 // of the scale

	df        int64
	dfSquares float64
}

func newWishart(p *plan) wishart {
	// Each term is a multiple of X + X', where X = A^left V A^right' h.
	terms := []struct {
		left, right       int
		linear, quadratic float64
	}{
		{0, 0, 1. / 2, 0},
		{1, 0, 1. / 2, 0},
		{2, 0, 1. / 6, -1. / 12},
		{1, 1, 1. / 6, 1. / 24},
		{3, 0, 0, -1. / 8},
		{2, 1, 1. / 6, 1. / 24},
	}
	powers := [4]sparse{p.noise}
	for i := 1; i < len(powers); i++ {
		powers[i] = p.pull.times(powers[i-1], p.motions)
	}
	var dense [len(powers)][]float64 // row i of each power
	for a := range dense {
		dense[a] = make([]float64, p.motions)
	}
	var w wishart
	for _, g := range p.groups {
		for i := g.first; i < g.first+g.size; i++ {
			for a, power := range powers {
				clear(dense[a])
				for _, e := range power[i] {
					dense[a][e.column] = e.value
				}
			}
			for j := g.first; j <= i; j++ {
				var linear, quadratic float64
				for _, t := range terms {
					x := dot(powers[t.left][j], dense[t.right]) + dot(powers[t.right][j], dense[t.left])
					linear, quadratic = math.FMA(t.linear, x, linear), math.FMA(t.quadratic, x, quadratic)
				}
				w.linear, w.quadratic = append(w.linear, linear), append(w.quadratic, quadratic)
			}
		}
	}
	w.factor = make([]float64, len(w.linear))
	return w
}

// add takes in a span with the given steps to spare.
func (w *wishart) add(spare int64) {
	w.df += spare
	w.dfSquares += float64(float64(spare) * float64(spare))
}

// factorize sets factor to a Cholesky factor of the scale. The scale may be
// singular, or indefinite by the terms left out. So a pivot that cancels leaves a
// zero column, and no entry takes more than is left of its row's variance.
func (w *wishart) factorize(groups []group) {
	const cancelled = 1e-13
	for i, x := range w.linear {
		w.factor[i] = math.FMA(w.dfSquares/float64(w.df), w.quadratic[i], x)
	}
	rest := w.factor
	for _, g := range groups {
		for i := range g.size {
			row := triangleRow(rest, i)
			left := max(row[i], 0) // of the variance
			for j, x := range row[:i] {
				above := triangleRow(rest, j)
				for c, y := range above[:j] {
					x -= float64(y * row[c])
				}
				row[j] = 0
				if above[j] > 0 {
					row[j] = math.Copysign(min(math.Abs(x/above[j]), math.Sqrt(left)), x)
				}
				left = max(left-float64(row[j]*row[j]), 0)
			}
			if left <= cancelled*row[i] {
				left = 0
			}
			row[i] = math.Sqrt(left)
		}
		rest = rest[g.size*(g.size+1)/2:]
	}
}

// scale multiplies v by the factor, in place.
func (w *wishart) scale(groups []group, v []float64) {
	rest := w.factor
	for _, g := range groups {
		part := v[g.first:][:g.size]
		for i := g.size - 1; i >= 0; i-- {
			var sum float64
			for j, x := range triangleRow(rest, i) {
				sum += float64(x * part[j])
			}
			part[i] = sum
		}
		rest = rest[g.size*(g.size+1)/2:]
	}
}

func triangleRow(triangle []float64, i int) []float64 { return triangle[i*(i+1)/2:][:i+1] }
