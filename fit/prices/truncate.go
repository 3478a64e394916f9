package prices

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
)

// MaxJumps is the most jumps that a [Truncated] lists.
const MaxJumps = 100_000

// A Rule keeps an increment if its Euclidean norm is at most D h^Rho, where h is
// T over the number of increments. Rho is 0.4 and T is 1 if zero.
//
// If D is zero, the rule is free of units: it is applied with D = 3 sqrt(p) and
// T = 1 to the series divided by their bipower volatilities. They decide only
// what is kept, and T then sets only the unit of time of the covariance.
type Rule struct{ D, Rho, T float64 }

// Truncated is what a [Rule] leaves of the increments.
type Truncated struct {
	Rule         Rule // with its defaults
	Standardised bool // the cutoff applies to the series over their volatilities
	Cutoff       float64
	Kept         int
	// Cov is the sum of dX dX' over the kept increments, divided by Kept h.
	Cov *mat.SymDense
	// Jumps are the dropped increments in time order, or the largest
	// [MaxJumps] of them.
	Jumps []Jump

	rows    *frame
	dropped [][]drop // in each block
}

// A Jump is an increment that was dropped.
type Jump struct {
	Time   string  // of its end, or its line in a file without times
	Size   float64 // its norm over the cutoff
	Series string  // the one that moved most, in its own volatilities
}

type drop struct {
	row  int
	size float64
}

// Truncate drops the jumps. It is an error if fewer increments are left than
// there are series.
func (d *Data) Truncate(rule Rule) (*Truncated, error) {
	for _, x := range []float64{rule.D, rule.Rho, rule.T} {
		if !(x >= 0) || math.IsInf(x, 0) {
			return nil, fmt.Errorf("the threshold's D, rho and T must be positive and finite, but are %g, %g and %g", rule.D, rule.Rho, rule.T)
		}
	}
	p, n := d.rows.p, float64(d.Len())
	t := &Truncated{Standardised: rule.D == 0, rows: d.rows, dropped: make([][]drop, d.rows.blocks())}
	t.Rule = Rule{cmp.Or(rule.D, 3*math.Sqrt(float64(p))), cmp.Or(rule.Rho, 0.4), cmp.Or(rule.T, 1)}
	h := t.Rule.T / n
	weights := slices.Repeat([]float64{1}, p)
	t.Cutoff = t.Rule.D * fmath.Pow(h, t.Rule.Rho)
	if t.Standardised {
		t.Cutoff = t.Rule.D * fmath.Pow(1/n, t.Rule.Rho)
		for k, v := range d.volatility {
			if v == 0 {
				return nil, d.noVolatility(k)
			}
			weights[k] = 1 / v
		}
	}
	sums := d.rows.sum(p*(p+1)/2, func(b int, sums []float64) { t.addBlock(b, weights, sums) })
	drops := slices.Concat(t.dropped...)
	if t.Kept = d.Len() - len(drops); t.Kept < p {
		if d.Len() < p {
			return nil, fmt.Errorf("%d series need at least %d increments, but the file gives %d", p, p, d.Len())
		}
		return nil, fmt.Errorf("the threshold with D = %g and rho = %g keeps %d of the %d increments, but %d series need at least %d; raise D", t.Rule.D, t.Rule.Rho, t.Kept, d.Len(), p, p)
	}
	t.Cov = mat.NewSymDense(p, nil)
	for i := range p {
		for j := range i + 1 {
			x := sums[i*(i+1)/2+j] / (float64(t.Kept) * h)
			if x-x != 0 {
				return nil, fmt.Errorf("the increments of %s are too large to square; change its unit", d.Series[i])
			}
			t.Cov.SetSym(i, j, x)
		}
	}
	t.Jumps = d.jumps(drops)
	return t, nil
}

func (d *Data) noVolatility(k int) error {
	for i := range d.Len() {
		if d.rows.row(i)[k] != 0 {
			return fmt.Errorf("%s never moves twice in a row, so the default threshold has no volatility to scale it by; sample less often with every in [data], or give D", d.Series[k])
		}
	}
	return fmt.Errorf("%s never moves; leave it out of the models", d.Series[k])
}

// addBlock notes the jumps of block b, and adds the products of its other
// increments to a packed lower triangle.
func (t *Truncated) addBlock(b int, weights, sums []float64) {
	p, limit := len(weights), t.Cutoff*t.Cutoff
	var held [4][]float64
	n := 0
	for i, values := b*blockRows, t.rows.block(b); len(values) > 0; i, values = i+1, values[p:] {
		row, square := values[:p], 0.0
		for k, x := range row {
			x *= weights[k]
			square += float64(x * x)
		}
		if square > limit {
			t.dropped[b] = append(t.dropped[b], drop{i, math.Sqrt(square) / t.Cutoff})
			continue
		}
		held[n] = row
		if n++; n == len(held) {
			addProducts(sums, &held)
			n = 0
		}
	}
	for zeros := make([]float64, p); n < len(held); n++ {
		held[n] = zeros
	}
	addProducts(sums, &held)
}

// addProducts takes four rows at once, to load and store each sum less often.
// The conversions forbid fused operations, which differ between architectures.
func addProducts(sums []float64, rows *[4][]float64) {
	for i := range rows[0] {
		a, b, c, d := rows[0][:i+1], rows[1][:i+1], rows[2][:i+1], rows[3][:i+1]
		ai, bi, ci, di := a[i], b[i], c[i], d[i]
		line := sums[:i+1]
		for j := range line {
			line[j] += (float64(ai*a[j]) + float64(bi*b[j])) + (float64(ci*c[j]) + float64(di*d[j]))
		}
		sums = sums[i+1:]
	}
}

func (d *Data) jumps(drops []drop) []Jump {
	if len(drops) > MaxJumps {
		slices.SortFunc(drops, func(a, b drop) int { return cmp.Or(cmp.Compare(b.size, a.size), a.row-b.row) })
		drops = drops[:MaxJumps]
		slices.SortFunc(drops, func(a, b drop) int { return a.row - b.row })
	}
	jumps := make([]Jump, len(drops))
	for i, dropped := range drops {
		jumps[i] = Jump{Time: d.axis.label(*d.rows.stamp(dropped.row)), Size: dropped.size}
		largest := 0.0
		for k, x := range d.rows.row(dropped.row) {
			if z := math.Abs(x) / d.volatility[k]; z > largest {
				largest, jumps[i].Series = z, d.Series[k]
			}
		}
	}
	return jumps
}

// Blocks returns the number of blocks in which [Truncated.Block] gives the increments.
func (t *Truncated) Blocks() int { return len(t.dropped) }

// Block appends to buf[:0] the kept increments of block i, a few thousand at
// most and perhaps none, row by row and divided by sqrt(h).
func (t *Truncated) Block(i int, buf []float64) []float64 {
	values, p := t.rows.block(i), t.rows.p
	buf = slices.Grow(buf[:0], len(values))
	from := 0
	for _, dropped := range t.dropped[i] {
		at := dropped.row % blockRows * p
		buf, from = append(buf, values[from:at]...), at+p
	}
	buf = append(buf, values[from:]...)
	scale := math.Sqrt(float64(t.rows.n) / t.Rule.T)
	for k := range buf {
		buf[k] *= scale
	}
	return buf
}

// bipower returns sqrt(pi/2 sum |dX_i| |dX_i-1|) for each series, an estimate of
// its volatility over the whole sample that jumps hardly touch.
func bipower(rows *frame) []float64 {
	v := rows.sum(rows.p, func(b int, sums []float64) {
		for i := max(1, b*blockRows); i < min(rows.n, (b+1)*blockRows); i++ {
			before := rows.row(i - 1)
			for k, x := range rows.row(i) {
				sums[k] += math.Abs(x * before[k])
			}
		}
	})
	for k := range v {
		v[k] = math.Sqrt(math.Pi / 2 * v[k])
	}
	return v
}
