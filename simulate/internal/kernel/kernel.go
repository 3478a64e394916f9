// Package kernel holds the inner loops of the Euler scheme, in portable Go and
// in generated AVX2 and AVX-512 assembly. The portable code is the definition:
// the assembly performs the same roundings in the same order.
//
// The loops work on a tile: Steps consecutive steps of Lanes replicates, with
// one Row for each variable. Lanes never mix. The assembly checks no bounds, so
// callers must keep every index inside the tile.
//
// In a serial tile the lanes hold Lanes consecutive tiles of one replicate. Most
// loops cannot tell. Those that carry something from step to step have a serial
// form, which gives the bits that the replicate would have had in a single lane.
package kernel

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

//go:generate go run -C gen . -out ../kernel_amd64.s

// The generator in gen/ repeats these constants and the layout of the types below.
const (
	// Lanes is the number of replicates simulated side by side.
	Lanes = 8
	// Steps is the length of a tile. It is part of the stream's definition.
	Steps = 16
	// Stride is the length of a Row. The spare slot holds the state after the
	// last step, and keeps rows from competing for the same cache sets.
	Stride = Steps + 1
	// panel is the side of a square of products. The rows of one panel fit in the
	// first-level cache, and both register blocks (3 and 5 rows) divide it.
	panel = 15
	// abreast is how many runs of terms Recur takes at once. Each term of a run
	// waits for the one before, so the other runs fill the gap.
	abreast = 4
)

// Vec holds one value for each lane.
type Vec [Lanes]float64

// Row holds one variable over the steps of a tile.
type Row [Stride]Vec

// Draw asks for a row of normals with standard deviation Scale.
type Draw struct {
	Row   int64
	Scale float64
}

// Decay is the drift of a process that depends on its own state alone.
type Decay struct {
	Row  int64
	Rate float64
}

// Term adds Weight times slot Src to slot Dst. Slots count the Vecs of a tile:
// slot r*Stride is row r at the current step, and the next is a step later.
// A run of terms with the same Dst must not read it.
type Term struct {
	Dst, Src uint32
	Weight   float64
}

// Interleave arranges runs of terms for Recur. Each run has a Dst of its own, which
// none of them reads. Two rows serve as padding: zero, which must hold zeros, fills
// out short runs, and sink takes the results of runs that only make up the number.
func Interleave(runs [][]Term, zero, sink int) (terms []Term) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run []Term) bool { return len(run) == 0 })
	slices.SortStableFunc(runs, func(a, b []Term) int { return len(b) - len(a) })
	for group := range slices.Chunk(runs, abreast) {
		for k, first := range group[0] {
			for _, run := range group {
				if k < len(run) {
					terms = append(terms, run[k])
				} else { // adding -0 changes no bit, even of a zero
					terms = append(terms, Term{Dst: run[0].Dst, Src: uint32(zero * Stride), Weight: math.Copysign(0, -1)})
				}
			}
			for range abreast - len(group) {
				terms = append(terms, Term{Dst: uint32(sink * Stride), Src: first.Src})
			}
		}
	}
	return terms
}

// Mask has a bit for each lane of each step.
type Mask [Steps]uint8

// Set is one implementation of the loops. No slice passed to them may be empty.
type Set struct {
	// Decay turns noise into increments: at each step it adds Rate times the
	// state to the row, and then the row to the state.
	Decay func(tile []Row, decays []Decay, state []Vec)
	// Combine applies the terms in order to every step. They must not link
	// different steps.
	Combine func(tile []Row, terms []Term)
	// Recur is Combine, one step after another, so a term may write to the next.
	// Its terms come from [Interleave].
	Recur func(tile []Row, terms []Term)
	// DecaySerial is Decay for a serial tile. It keeps the state in lane 0.
	DecaySerial func(tile []Row, decays []Decay, state []Vec)
	// RecurLane is Recur on one lane.
	RecurLane func(tile []Row, terms []Term, lane int)
	// decayCombine, if not nil, is DecayCombine in one pass.
	decayCombine func(tile []Row, decays []Decay, state []Vec, terms []Term)
	// Norms stores each step's sum of squares over the rows, and marks in over
	// those that are not at most limit.
	Norms func(rows []Row, norms *Row, limit float64, over *Mask)
	// Drop marks the given norms as Norms does, and zeroes the marked steps.
	Drop func(rows []Row, norms *Row, limit float64, over *Mask)

	// normals fills rows from the ziggurat's rectangles and returns the number of
	// entries written to misses. Each is (draw*Steps+step)<<8, plus a bit for
	// each lane that fell in no rectangle.
	normals func(tile []Row, draws []Draw, state *xoshiro, widths *[layers]float64, misses []uint64) int
	// products adds the sum over steps of a[i]*b[j] to sums[i*panel+j]. Either b
	// is a whole panel, or it is a itself, and then only j <= i is computed.
	products func(sums []Vec, a, b []Row)
}

// DecayCombine is Decay and then Combine, where terms[i] adds to the row of
// decays[i], and no term reads any of those rows.
func (s *Set) DecayCombine(tile []Row, decays []Decay, state []Vec, terms []Term) {
	if s.decayCombine != nil {
		s.decayCombine(tile, decays, state, terms)
		return
	}
	s.Decay(tile, decays, state)
	s.Combine(tile, terms)
}

// Alloc returns n zero values aligned to a cache line, as wide loads prefer.
func Alloc[T Vec | Row](n int) []T {
	const line = unsafe.Sizeof(Vec{})
	var zero T
	buf := make([]byte, uintptr(n)*unsafe.Sizeof(zero)+line)
	skip := -uintptr(unsafe.Pointer(&buf[0])) % line
	return unsafe.Slice((*T)(unsafe.Pointer(&buf[skip])), n)
}

// Gram accumulates the sums of products of p rows, lane by lane. It stores the
// lower triangle as squares of panel by panel.
type Gram []Vec

// NewGram returns zero sums for p rows.
func NewGram(p int) Gram { return Alloc[Vec](gramIndex(p-1, p-1) + 1) }

func gramIndex(i, j int) int {
	band := i / panel
	return (band*(band+1)/2+j/panel)*panel*panel + i%panel*panel + j%panel
}

// At returns the sums for rows i and j, where j <= i.
func (g Gram) At(i, j int) *Vec { return &g[gramIndex(i, j)] }

// Lane stores one lane's sums for row i and the rows up to it in dst[:i+1].
func (g Gram) Lane(dst []float64, i, lane int) {
	for j := 0; j <= i; j += panel {
		part := dst[j:min(j+panel, i+1)]
		sums := g[gramIndex(i, j):][:len(part)]
		for k := range part {
			part[k] = sums[k][lane]
		}
	}
}

// Add adds a tile's products to the sums.
func (g Gram) Add(set *Set, rows []Row) { g.eachSquare(rows, set.products) }

// AddSerial adds a serial tile's products to lane 0, one lane after another.
func (g Gram) AddSerial(set *Set, rows []Row) {
	g.eachSquare(rows, func(sums []Vec, a, b []Row) {
		set.products(sums, a, b)
		for i := range a {
			row := sums[i*panel:][:columns(a, b, i)]
			for j := range row {
				v := &row[j]
				total := v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7]
				*v = Vec{}
				v[0] = total
			}
		}
	})
}

// columns returns how many rows of b meet row i of a.
func columns(a, b []Row, i int) int {
	if &a[0] == &b[0] {
		return i + 1
	}
	return len(b)
}

func (g Gram) eachSquare(rows []Row, visit func(sums []Vec, a, b []Row)) {
	for j := 0; j < len(rows); j += panel {
		b := rows[j:min(j+panel, len(rows))] // stays in the cache while the rest pass by
		for i := j; i < len(rows); i += panel {
			visit(g[gramIndex(i, j):], rows[i:min(i+panel, len(rows))], b)
		}
	}
}

// lowestLane returns the first lane marked in a set of lanes.
func lowestLane(lanes uint8) int { return bits.TrailingZeros8(lanes) }
