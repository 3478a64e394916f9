package covest

import (
	"math"
	"slices"

	"mcstudy/internal/fmath"
	"mcstudy/series"
)

const (
	// neighbours is how many increments on either side give a local volatility.
	neighbours = 20
	// A jump is a move of over localD n^(1/2 - DefaultRho) local standard deviations.
	localD = 2
)

// A localThreshold judges each move of a series by that series' moves nearby.
// Moves of zero are left out of every average, as they mean that nobody traded.
type localThreshold struct {
	table  *series.Table
	usual  []float64 // each series' mean absolute move
	factor float64   // turns a mean absolute move into a cutoff
}

func newLocalThreshold(table *series.Table, c cores) *localThreshold {
	n, p := table.Len(), len(table.Names())
	sum := c.sum(countBlocks(n), 2*p, func(b int, sum []float64, _ *[]float64) {
		sizes, counts := sum[:p], sum[p:][:p]
		for run := range table.Runs(blockRange(b, n)) {
			for ; len(run) > 0; run = run[p:] {
				for a, x := range run[:p] {
					sizes[a] += math.Abs(x)
					counts[a] += float64(moved(x))
				}
			}
		}
	})
	for a := range p {
		sum[a] /= max(sum[p+a], 1)
	}
	factor := localD * fmath.Pow(float64(n), 0.5-DefaultRho) * math.Sqrt(math.Pi/2)
	return &localThreshold{table: table, usual: sum[:p], factor: factor}
}

// moved returns 0 if x is zero, and otherwise 1.
func moved(x float64) int {
	if math.Float64bits(x)<<1 != 0 { // unlike x != 0, this compiles to no branch
		return 1
	}
	return 0
}

// surroundings returns the rows from, ..., to-1 with their neighbours on either
// side, in buf. Rows beyond the ends of the table are zeros.
func (t *localThreshold) surroundings(from, to int, buf []float64) []float64 {
	p := len(t.usual)
	from, to = from-neighbours, to+neighbours
	buf = append(buf[:0], make([]float64, max(0, -from)*p)...)
	buf = kept{table: t.table}.appendTo(buf, max(0, from), min(to, t.table.Len()))
	return append(buf, make([]float64, (to-from)*p-len(buf))...)
}

// sumMoves returns the total size and the number of the moves among the first
// neighbours rows of one series, whose values are every p-th of x.
func sumMoves(x []float64, p int) (size float64, count int) {
	for i := range neighbours {
		size += math.Abs(x[i*p])
		count += moved(x[i*p])
	}
	return size, count
}

// excess returns the move of series a in row i of the surroundings, over its cutoff.
func (t *localThreshold) excess(surroundings []float64, i, a int) float64 {
	p := len(t.usual)
	mean := func(first int) float64 {
		size, count := sumMoves(surroundings[first*p+a:], p)
		return (size + t.usual[a]) / float64(count+1)
	}
	return math.Abs(surroundings[i*p+a]) / (t.factor * max(mean(i-neighbours), mean(i+1)))
}

// drops returns the rows in which some series jumps.
func (t *localThreshold) drops(c cores) []Drop {
	byBlock := make([][]Drop, countBlocks(t.table.Len()))
	c.sum(len(byBlock), 0, func(b int, _ []float64, scratch *[]float64) {
		from, to := blockRange(b, t.table.Len())
		*scratch = t.surroundings(from, to, *scratch)
		byBlock[b] = t.dropsAmong(*scratch, from)
	})
	return slices.Concat(byBlock...)
}

// dropsAmong returns the drops among rows that come with their surroundings, and
// whose first is row from of the table.
//
// A jump must exceed the cutoff of the moves before it, which a running sum gives
// cheaply. Only the few moves that come near that cutoff are judged in full.
func (t *localThreshold) dropsAmong(x []float64, from int) []Drop {
	p := len(t.usual)
	near := 0.99 * t.factor // the margin is far above the running sum's rounding error
	sizes, counts := make([]float64, p), make([]int, p)
	for a := range p {
		size, count := sumMoves(x[a:], p)
		sizes[a], counts[a] = size+t.usual[a], count+1
	}
	var drops []Drop
	for i := neighbours; i < len(x)/p-neighbours; i++ {
		var largest float64
		leaving := x[(i-neighbours)*p:][:p]
		for a, v := range x[i*p:][:p] {
			size := math.Abs(v)
			if size*float64(counts[a]) > near*sizes[a] {
				largest = max(largest, t.excess(x, i, a))
			}
			sizes[a] += size - math.Abs(leaving[a])
			counts[a] += moved(v) - moved(leaving[a])
		}
		if largest > 1 {
			drops = append(drops, Drop{Row: from + i - neighbours, Size: largest})
		}
	}
	return drops
}

// excesses returns each series' move in a row of the table, over its cutoff.
func (t *localThreshold) excesses(row int) []float64 {
	x := t.surroundings(row, row+1, nil)
	excesses := make([]float64, len(t.usual))
	for a := range excesses {
		excesses[a] = t.excess(x, neighbours, a)
	}
	return excesses
}
