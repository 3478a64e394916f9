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
	"math/bits"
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
	Recur func(tile []Row, terms []Term)
	// DecayLane and RecurLane are Decay and Recur on one lane of the tile.
	// DecayLane keeps its state in lane 0, whichever lane it works on.
	DecayLane func(tile []Row, decays []Decay, state []Vec, lane int)
	RecurLane func(tile []Row, terms []Term, lane int)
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

// Alloc returns n zero values aligned to a cache line, as wide loads prefer.
func Alloc[T Vec | Row](n int) []T {
	const line = unsafe.Sizeof(Vec{})
	var zero T
	buf := make([]byte, uintptr(n)*unsafe.Sizeof(zero)+line)
	skip := -uintptr(unsafe.Pointer(&buf[0])) % line
	return unsafe.Slice((*T)(unsafe.Pointer(&buf[skip])), n)
}

// Gram accumulates the sums of products of p rows, lane by lane. It stores the
// lower triangle as squares of panel by panel, in the order that Add visits them.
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
	for i := 0; i < len(rows); i += panel {
		a := rows[i:min(i+panel, len(rows))]
		for j := 0; j < i; j += panel {
			visit(g[gramIndex(i, j):], a, rows[j:j+panel])
		}
		visit(g[gramIndex(i, i):], a, a)
	}
}

// lowestLane returns the first lane marked in a set of lanes.
func lowestLane(lanes uint8) int { return bits.TrailingZeros8(lanes) }
