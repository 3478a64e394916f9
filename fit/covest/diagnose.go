package covest

import (
	"fmt"
	"math"
	"strings"

	"mcstudy/internal/fmath"
	"mcstudy/series"
)

// SeriesDiagnostics describes the increments of one series, jumps included.
type SeriesDiagnostics struct {
	Name string
	// Lag1 is the sample autocorrelation at lag 1, or 0 if the increments are all
	// zero. Noise makes it negative, and stale or averaged prices positive.
	Lag1 float64
	// ZeroShare is the share of the increments that are zero, from 0 to 1.
	ZeroShare float64
}

// Diagnose describes each series of the table, in its order.
func Diagnose(table *series.Table) []SeriesDiagnostics {
	n, p := table.Len(), len(table.Names())
	sum := allCores.sum(countBlocks(n), 4*p, func(b int, sum []float64, _ *[]float64) {
		totals, squares := sum[:p], sum[p:][:p]
		products, moves := sum[2*p:][:p], sum[3*p:][:p]
		from, to := blockRange(b, n)
		before := make([]float64, p)
		if from > 0 {
			before = table.Row(from - 1)
		}
		for run := range table.Runs(from, to) {
			for ; len(run) > 0; run = run[p:] {
				for a, x := range run[:p] {
					totals[a] += x
					squares[a] += float64(x * x)
					products[a] += float64(x * before[a])
					moves[a] += float64(moved(x))
				}
				before = run[:p]
			}
		}
	})
	diagnostics := make([]SeriesDiagnostics, p)
	for a, name := range table.Names() {
		d := &diagnostics[a]
		d.Name = name
		if n == 0 {
			continue
		}
		d.ZeroShare = (float64(n) - sum[3*p+a]) / float64(n)
		mean := sum[a] / float64(n)
		squares := sum[p+a] - float64(mean*sum[a])
		ends := table.Row(0)[a] + table.Row(n - 1)[a]
		if squares > 0 {
			d.Lag1 = (sum[2*p+a] - float64(mean*(sum[a]+mean-ends))) / squares
		}
	}
	return diagnostics
}

const (
	// A correlation is remarked on if it is both beyond chance and at least this large.
	visibleCorrelation = 0.05
	// volatilityLag is where absolute moves are correlated. Noise acts at lag 1.
	volatilityLag = 3
	// manyZeros is the share of zero increments that is remarked on.
	manyZeros = 0.1
	// examinedBlocks is how many blocks, evenly spread, suffice to see all of these.
	examinedBlocks = 32
)

// BrokenAssumptions says, in a sentence without a capital or a full stop, where the
// kept increments visibly break the assumptions of [Threshold]: by changing
// volatility, by autocorrelation or by many zeros. It returns "" if they do not, as
// for all but about one in a thousand samples of independent increments.
func (r *Result) BrokenAssumptions() string {
	k := kept{table: r.table, dropped: r.Dropped}
	names := r.table.Names()
	p := len(names)
	blocks := min(k.Blocks(), examinedBlocks)
	var sample []float64
	for b := range blocks {
		from, to := blockRange(b*k.Blocks()/blocks, k.len())
		sample = k.appendTo(sample, from, to)
	}

	// A normal deviate exceeds z with a chance below exp(-z^2/2) / 10, for such z.
	z := math.Sqrt(2 * fmath.Log(1000*float64(p)))
	var changing, noisy, stale, still []string
	moves, sizes := make([]float64, len(sample)/p), make([]float64, len(sample)/p)
	for a, name := range names {
		count := 0
		for i := range moves {
			moves[i] = sample[i*p+a]
			sizes[i] = math.Abs(moves[i])
			count += moved(moves[i])
		}
		if visibleAutocorrelation(sizes, volatilityLag, z) > 0 {
			changing = append(changing, name)
		}
		switch correlation := visibleAutocorrelation(moves, 1, z); {
		case correlation < 0:
			noisy = append(noisy, name)
		case correlation > 0:
			stale = append(stale, name)
		}
		if float64(len(moves)-count) > manyZeros*float64(len(moves)) {
			still = append(still, name)
		}
	}

	var findings []string
	report := func(format string, found []string) {
		if len(found) > 0 {
			findings = append(findings, fmt.Sprintf(format, listSeries(found, p)))
		}
	}
	report("volatility changes over time in %s", changing)
	report("increments are negatively autocorrelated, as under noise, in %s", noisy)
	report("increments are positively autocorrelated, as for stale or averaged prices, in %s", stale)
	report("over a tenth of the increments are zero in %s", still)
	return strings.Join(findings, "; ")
}

// visibleAutocorrelation returns that of x at a lag, or 0 if it is small or within
// z standard errors of 0. The standard error allows for changing volatility.
func visibleAutocorrelation(x []float64, lag int, z float64) float64 {
	var mean, scale float64
	for _, v := range x {
		mean += v
		scale = max(scale, math.Abs(v))
	}
	mean /= float64(len(x))
	var squares, products, squaredProducts float64
	for i := lag; i < len(x); i++ {
		now, before := (x[i]-mean)/scale, (x[i-lag]-mean)/scale
		product := float64(now * before)
		squares += float64(now * now)
		products += product
		squaredProducts += float64(product * product)
	}
	if math.Abs(products) > max(visibleCorrelation*squares, z*math.Sqrt(squaredProducts)) {
		return products / squares
	}
	return 0
}

// listSeries names some of the p series, or counts them if they are many.
func listSeries(names []string, p int) string {
	last := len(names) - 1
	switch {
	case len(names) == 1:
		return names[0]
	case len(names) == p:
		return "every series"
	case len(names) > 3:
		return fmt.Sprintf("%d of the %d series", len(names), p)
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
