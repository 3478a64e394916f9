package kernel

import (
	"math"
	"math/bits"
)

// PortableName is the name of [Portable].
const PortableName = "portable"

// Portable is the implementation that runs everywhere.
var Portable = &Set{
	Name:        PortableName,
	Supported:   true,
	Decay:       decay,
	Combine:     combine,
	Recur:       recur,
	DecaySerial: decaySerial,
	RecurLane:   recurLane,
	AddSteps:    addSteps,
	Norms:       sumSquares,
	Drop:        drop,
	normals:     normals,
	products:    products,
}

// A draw's low 52 bits become an odd mantissa in (1, 2), symmetric about 1.5.
const (
	mantissaBits = 1<<52 - 1
	oneAndOdd    = 0x3ff<<52 | 1
)

func normals(tile []Row, draws []Draw, state *xoshiro, widths *[layers]float64, misses []uint64) int {
	count := 0
	for i, draw := range draws {
		row := &tile[draw.Row]
		var missed Mask
		for lane := range Lanes {
			state.fill(lane, row, widths, &missed)
		}
		for step, lanes := range missed {
			v := &row[step]
			v[0] *= draw.Scale
			v[1] *= draw.Scale
			v[2] *= draw.Scale
			v[3] *= draw.Scale
			v[4] *= draw.Scale
			v[5] *= draw.Scale
			v[6] *= draw.Scale
			v[7] *= draw.Scale
			if lanes != 0 {
				misses[count] = uint64(i*Steps+step)<<8 | uint64(lanes)
				count++
			}
		}
	}
	return count
}

// fill draws one lane of a row, with the generator held in registers.
func (x *xoshiro) fill(lane int, row *Row, widths *[layers]float64, missed *Mask) {
	s0, s1, s2, s3 := x[0][lane], x[1][lane], x[2][lane], x[3][lane]
	for step := range Steps {
		r := s0 + s3
		s0, s1, s2, s3 = nextState(s0, s1, s2, s3)
		layer := r >> (64 - layerBits)
		row[step][lane] = (math.Float64frombits(r&mantissaBits|oneAndOdd) - 1.5) * widths[layer]
		if layer >= rectangles {
			missed[step] |= 1 << lane
		}
	}
	x[0][lane], x[1][lane], x[2][lane], x[3][lane] = s0, s1, s2, s3
}

// nextState is one step of xoshiro256+.
func nextState(s0, s1, s2, s3 uint64) (_, _, _, _ uint64) {
	s2 ^= s0
	s3 ^= s1
	return s0 ^ s3, s1 ^ s2, s2 ^ s1<<17, bits.RotateLeft64(s3, 45)
}

func decay(tile []Row, decays []Decay, state []Vec) {
	for i, d := range decays {
		row, y := &tile[d.Row], &state[i]
		for step := range Steps {
			v := &row[step]
			v.addScaled(d.Rate, y)
			y[0] += v[0]
			y[1] += v[1]
			y[2] += v[2]
			y[3] += v[3]
			y[4] += v[4]
			y[5] += v[5]
			y[6] += v[6]
			y[7] += v[7]
		}
	}
}

func decaySerial(tile []Row, decays []Decay, state []Vec) {
	for k := range Lanes * Steps {
		for i, d := range decays {
			v, y := &tile[d.Row][k%Steps][k/Steps], &state[i][0]
			*v = math.FMA(d.Rate, *y, *v)
			*y += *v
		}
	}
}

// addScaled adds w x to v. The lanes are written out, here and in the other loops
// of this file, because the compiler does not unroll loops.
func (v *Vec) addScaled(w float64, x *Vec) {
	v[0] = math.FMA(w, x[0], v[0])
	v[1] = math.FMA(w, x[1], v[1])
	v[2] = math.FMA(w, x[2], v[2])
	v[3] = math.FMA(w, x[3], v[3])
	v[4] = math.FMA(w, x[4], v[4])
	v[5] = math.FMA(w, x[5], v[5])
	v[6] = math.FMA(w, x[6], v[6])
	v[7] = math.FMA(w, x[7], v[7])
}

func combine(tile []Row, terms []Term) {
	all := Slots(tile)
	for _, term := range terms {
		dst, src := (*[Steps]Vec)(all[term.Dst:]), (*[Steps]Vec)(all[term.Src:])
		for step := range Steps {
			dst[step].addScaled(term.Weight, &src[step])
		}
	}
}

func recur(tile []Row, terms []Term) {
	for step := range Steps {
		now := Slots(tile)[step:]
		for _, term := range terms {
			now[term.Dst].addScaled(term.Weight, &now[term.Src])
		}
	}
}

func recurLane(tile []Row, terms []Term, lane int) {
	for step := range Steps {
		now := Slots(tile)[step:]
		for _, term := range terms {
			now[term.Dst][lane] = math.FMA(term.Weight, now[term.Src][lane], now[term.Dst][lane])
		}
	}
}

func addSteps(totals, rows []Row, step, from, to int) {
	for i := range rows {
		total, steps := &totals[i][step], rows[i][from:to]
		for lane := 0; lane < Lanes; lane += 2 { // in pairs, so that additions overlap
			a, b := total[lane], total[lane+1]
			for j := range steps {
				a += steps[j][lane]
				b += steps[j][lane+1]
			}
			total[lane], total[lane+1] = a, b
		}
	}
}

func sumSquares(rows []Row, norms *Row, limit float64, over *Mask) {
	clear(norms[:Steps])
	for i := range rows {
		for step := range Steps {
			norms[step].addProduct(&rows[i][step], &rows[i][step])
		}
	}
	mark(norms, limit, over)
}

func (v *Vec) addProduct(a, b *Vec) {
	v[0] = math.FMA(a[0], b[0], v[0])
	v[1] = math.FMA(a[1], b[1], v[1])
	v[2] = math.FMA(a[2], b[2], v[2])
	v[3] = math.FMA(a[3], b[3], v[3])
	v[4] = math.FMA(a[4], b[4], v[4])
	v[5] = math.FMA(a[5], b[5], v[5])
	v[6] = math.FMA(a[6], b[6], v[6])
	v[7] = math.FMA(a[7], b[7], v[7])
}

func mark(norms *Row, limit float64, over *Mask) {
	for step := range over {
		over[step] = 0
		for lane, norm := range &norms[step] {
			if !(norm <= limit) { // NaN is marked too
				over[step] |= 1 << lane
			}
		}
	}
}

func drop(rows []Row, norms *Row, limit float64, over *Mask) {
	mark(norms, limit, over)
	for step, lanes := range over {
		for ; lanes != 0; lanes &= lanes - 1 {
			lane := lowestLane(lanes)
			for i := range rows {
				rows[i][step][lane] = 0
			}
		}
	}
}

func products(sums []Vec, a, b []Row) {
	for i := range a {
		for j := range columns(a, b, i) {
			sums[i*panel+j].addDot(&a[i], &b[j])
		}
	}
}

// addDot sums a tile's products before it adds them to v, which keeps rounding
// error small on long paths.
func (v *Vec) addDot(a, b *Row) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for step := range Steps {
		x, y := &a[step], &b[step]
		s0 = math.FMA(x[0], y[0], s0)
		s1 = math.FMA(x[1], y[1], s1)
		s2 = math.FMA(x[2], y[2], s2)
		s3 = math.FMA(x[3], y[3], s3)
		s4 = math.FMA(x[4], y[4], s4)
		s5 = math.FMA(x[5], y[5], s5)
		s6 = math.FMA(x[6], y[6], s6)
		s7 = math.FMA(x[7], y[7], s7)
	}
	v[0] += s0
	v[1] += s1
	v[2] += s2
	v[3] += s3
	v[4] += s4
	v[5] += s5
	v[6] += s6
	v[7] += s7
}
