package simulate

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/simulate/internal/kernel"
)

// Truncated is what one cutoff leaves of one path.
type Truncated struct {
	Kept        int64 // increments kept
	Missed      int64 // kept increments that hold a jump
	FalseAlarms int64 // dropped increments that hold none
	// Cov is the sum of dX dX' over the kept increments, divided by Kept h.
	// It is zero if none is kept.
	Cov *mat.SymDense
}

// truncator streams increments into a truncated covariance for each cutoff.
//
// Increments up to a ceiling, which diffusion rarely passes, are summed in vector
// code: once for all the cutoffs above the ceiling, and once for each below it.
// The few larger ones are summed one at a time for each cutoff that keeps them.
// The ceiling depends only on the model and the grid, so the order of a cutoff's
// sums, and hence its bits, does not depend on the other cutoffs.
//
// All limits here are on squared norms.
type truncator struct {
	set     *kernel.Set
	grid    Grid
	p       int
	ceiling float64

	cutoffs []float64
	levels  []level      // by falling limit
	cuts    []cut        // one for each cutoff
	highest float64      // the largest limit of any cut
	lanes   int          // in use
	serial  bool         // every lane serves replicate 0
	jumps   [Lanes]int64 // steps that hold a jump

	norms *kernel.Row
	over  kernel.Mask
	large []float64
	out   []Truncated
}

// level sums the increments up to a limit no higher than the ceiling.
type level struct {
	limit        float64
	sums         kernel.Gram
	dropped      [Lanes]int64
	droppedJumps [Lanes]int64
}

// cut is a cutoff: a level, and the increments above the ceiling that it keeps.
type cut struct {
	limit float64
	level int
	extra [Lanes]extra
}

type extra struct {
	kept, keptJumps int64
	sums            []float64 // a lower triangle by rows; empty until kept > 0
}

func newTruncator(set *kernel.Set, cov *mat.SymDense, g Grid) truncator {
	// By Laurent and Massart's bound on Gaussian quadratic forms, the squared norm
	// passes h (tr C + 2 (√x + x) |C|) with probability below exp(-x), where |C| is
	// the Frobenius norm. With x = 6.25 the true chance is at most about 2e-5.
	const spread = 2 * (2.5 + 6.25)
	p := cov.SymmetricDim()
	var trace, squares float64
	for i := range p {
		trace += cov.At(i, i)
		for j := range p {
			squares = math.FMA(cov.At(i, j), cov.At(i, j), squares)
		}
	}
	ceiling := g.Step() * math.FMA(spread, math.Sqrt(squares), trace)
	if math.IsNaN(ceiling) { // the covariance overflowed
		ceiling = math.Inf(1)
	}
	return truncator{
		set: set, grid: g, p: p, ceiling: ceiling,
		norms: &kernel.Alloc[kernel.Row](1)[0],
		large: make([]float64, p),
	}
}

// setCutoffs allocates the sums, unless the last batch's will do.
func (t *truncator) setCutoffs(cutoffs []float64) error {
	if slices.Equal(cutoffs, t.cutoffs) {
		return nil
	}
	limits := make([]float64, len(cutoffs))
	for i, c := range cutoffs {
		if !(c >= 0) {
			return fmt.Errorf("the cutoff %g is not a non-negative number", c)
		}
		limits[i] = min(c*c, t.ceiling)
	}
	slices.Sort(limits)
	limits = slices.Compact(limits)

	t.cutoffs, t.highest = slices.Clone(cutoffs), 0
	t.levels, t.cuts, t.out = make([]level, len(limits)), make([]cut, len(cutoffs)), make([]Truncated, len(cutoffs))
	for i, limit := range limits {
		t.levels[len(limits)-1-i] = level{limit: limit, sums: kernel.NewGram(t.p)}
	}
	for i, c := range cutoffs {
		rank, _ := slices.BinarySearch(limits, min(c*c, t.ceiling))
		t.cuts[i] = cut{limit: c * c, level: len(limits) - 1 - rank}
		t.highest = max(t.highest, c*c)
		t.out[i].Cov = mat.NewSymDense(t.p, nil)
	}
	return nil
}

// reset starts the given number of paths. A lone one comes in serial tiles.
func (t *truncator) reset(paths int) {
	t.lanes, t.serial, t.jumps = paths, paths == 1, [Lanes]int64{}
	if t.serial {
		t.lanes = Lanes
	}
	for i := range t.levels {
		l := &t.levels[i]
		clear(l.sums)
		*l = level{limit: l.limit, sums: l.sums}
	}
	for i := range t.cuts {
		for lane := range Lanes {
			x := &t.cuts[i].extra[lane]
			*x = extra{sums: x.sums[:0]}
		}
	}
}

// add takes in a tile of increments, which it overwrites, and returns the work done.
func (t *truncator) add(rows []kernel.Row, jumped *kernel.Mask) (work int) {
	if len(t.levels) == 0 {
		return 0
	}
	count(&t.jumps, jumped, jumped)
	t.set.Norms(rows, t.norms, t.levels[0].limit, &t.over)
	passed := t.over != kernel.Mask{}
	if passed && t.highest > t.ceiling {
		work = t.addLarge(rows, jumped)
	}
	for i := range t.levels {
		l := &t.levels[i]
		if passed || i > 0 {
			t.set.Drop(rows, t.norms, l.limit, &t.over)
			count(&l.dropped, &t.over, &t.over)
			count(&l.droppedJumps, &t.over, jumped)
		}
		if t.serial {
			l.sums.AddSerial(t.set, rows)
		} else {
			l.sums.Add(t.set, rows)
		}
	}
	return work + len(t.levels)*t.p*(t.p+1)/2
}

// firstLane picks lane 0 from eight steps of a mask.
const firstLane = 0x0101010101010101

// count adds to each lane's total the steps marked in both masks.
func count(totals *[Lanes]int64, a, b *kernel.Mask) {
	for step := 0; step < kernel.Steps; step += 8 {
		both := binary.LittleEndian.Uint64(a[step:]) & binary.LittleEndian.Uint64(b[step:])
		if both == 0 {
			continue
		}
		for lane := range totals {
			totals[lane] += int64(bits.OnesCount64(both >> lane & firstLane))
		}
	}
}

// addLarge gives each increment above the ceiling to the cutoffs that keep it.
func (t *truncator) addLarge(rows []kernel.Row, jumped *kernel.Mask) (work int) {
	early, late := binary.LittleEndian.Uint64(t.over[:]), binary.LittleEndian.Uint64(t.over[8:])
	for lane := range t.lanes {
		path := lane
		if t.serial {
			path = 0
		}
		// The product gathers the lane's bit from each step into the top byte.
		const gather = 0x0102040810204080
		steps := (early>>lane&firstLane)*gather>>56 | (late>>lane&firstLane)*gather>>56<<8
		for ; steps != 0; steps &= steps - 1 {
			step := bits.TrailingZeros64(steps)
			norm := t.norms[step][lane]
			if norm > t.highest {
				continue
			}
			for i := range rows {
				t.large[i] = rows[i][step][lane]
			}
			for i := range t.cuts {
				if c := &t.cuts[i]; norm <= c.limit {
					c.extra[path].add(t.large, int64(jumped[step]>>lane&1))
					work += 1 + t.p*t.p/8
				}
			}
		}
	}
	return work
}

func (x *extra) add(increment []float64, jumps int64) {
	if x.kept == 0 {
		x.sums = append(x.sums, make([]float64, len(increment)*(len(increment)+1)/2)...)
	}
	x.kept++
	x.keptJumps += jumps
	sums := x.sums
	for i, a := range increment {
		row := sums[:i+1]
		for j, b := range increment[:len(row)] {
			row[j] += float64(a * b)
		}
		sums = sums[i+1:]
	}
}

// total returns a path's share of counts that are kept by lane.
func (t *truncator) total(counts *[Lanes]int64, path int) (n int64) {
	if !t.serial {
		return counts[path]
	}
	for _, c := range counts {
		n += c
	}
	return n
}

// results returns a finished lane's result for each cutoff.
func (t *truncator) results(lane int) []Truncated {
	for c := range t.cuts {
		l, x, out := &t.levels[t.cuts[c].level], &t.cuts[c].extra[lane], &t.out[c]
		dropped, droppedJumps := t.total(&l.dropped, lane)-x.kept, t.total(&l.droppedJumps, lane)-x.keptJumps
		out.Kept = t.grid.N - dropped
		out.Missed = t.total(&t.jumps, lane) - droppedJumps
		out.FalseAlarms = dropped - droppedJumps

		span := float64(max(out.Kept, 1)) * t.grid.Step()
		cov := out.Cov.RawSymmetric().Data
		for i := range t.p {
			row := cov[i*t.p:][:i+1]
			l.sums.Lane(row, i, lane)
			for j, sum := range row {
				row[j] = (sum + at(x.sums, i*(i+1)/2+j)) / span
				cov[j*t.p+i] = row[j]
			}
		}
	}
	return t.out
}
