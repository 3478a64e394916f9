package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// Truth tables for VPTERNLOGQ c, b, a.
const (
	xor3    = 0x96 // a ^ b ^ c
	aAndBOr = 0xea // a&b | c
)

// The stack frame of normals holds the layers of a row, with 32 bits for each; the widths
// for lanes 4 to 7; and two Masks of misses, which the rows use in turn.
const (
	stepBytes = vecBytes / 2 // of layers, and of widths
	widthsAt  = steps * stepBytes
	marksAt   = 2 * widthsAt
	frameSize = marksAt + 2*steps
)

// lead is how many steps early widths are copied, so that a vector load need not wait for them.
const lead = steps / 2

// ziggurat holds the registers of the normals function.
type ziggurat struct {
	width
	temp                         []reg.VecPhysical
	state                        [][]reg.VecPhysical // by part
	mantissa, one, centre, scale reg.VecPhysical
	last                         reg.VecPhysical // the highest layer that is a rectangle

	// Only AVX-512 has these.
	random     []reg.VecPhysical // for two steps
	highHalves reg.VecPhysical   // the permutation that picks them from two registers
	uniforms   []reg.VecPhysical // by step

	frame  reg.Register
	marks  reg.Register // the Mask that the first pass is writing
	widths reg.Register
	misses reg.Register
	found  reg.Register // entries in misses
	entry  reg.Register // the one for the row's first step, with no lane marked
}

// normals makes two passes over each row. The first runs the generators, and
// leaves layers on the stack and uniforms in the row, or with AVX-512 in registers.
// The second multiplies by the layers' widths. One is all arithmetic and the other
// mostly loads, so each row's second pass alternates with the next row's first.
func (w width) normals() {
	p := w.function("normals", "func(tile, draws []byte, state, widths *byte, misses []byte) int")
	z := newZiggurat(p)
	z.eachState(func(s reg.VecPhysical, saved Mem) { VMOVUPD(saved, s) })
	tile := base("tile")
	draw, end := span("draws", entryBytes)
	row := rowAddress(tile, mem(draw, 0))

	for step := range steps {
		z.generate(row, step)
	}
	for step := range lead {
		z.copyWidths(step)
	}
	Label("row")
	XORQ(U8(steps), z.marks)
	VBROADCASTSD(mem(draw, 8), z.scale)
	ADDQ(U8(entryBytes), draw)
	CMPQ(draw, end)
	JEQ(LabelRef("last"))
	next := rowAddress(tile, mem(draw, 0))
	for step := 0; step < steps; step += 2 {
		z.alternate(row, next, step)
	}
	z.listMisses()
	MOVQ(next, row)
	JMP(LabelRef("row"))
	Label("last")
	for step := range steps {
		z.finish(row, step)
		if step+lead < steps {
			z.copyWidths(step + lead)
		}
	}
	z.listMisses()

	z.eachState(func(s reg.VecPhysical, saved Mem) { VMOVUPD(s, saved) })
	Store(z.found, ReturnIndex(0))
	leave()
}

func newZiggurat(p *pool) *ziggurat {
	z := &ziggurat{
		width:    p.width,
		temp:     p.take(3), // these come first, because AVX2's instructions must be able to name them
		last:     p.constant((rectangles - 1) * (1<<32 + 1)),
		mantissa: p.constant(1<<52 - 1),
		one:      p.constant(0x3ff<<52 | 1),
		centre:   p.constant(math.Float64bits(1.5)),
		scale:    p.one(),
		frame:    GP64(),
		marks:    GP64(),
		widths:   pointer("widths"),
		misses:   base("misses"),
		found:    GP64(),
		entry:    GP64(),
	}
	for range p.parts {
		z.state = append(z.state, p.take(4))
	}
	XORQ(z.found, z.found)
	XORQ(z.entry, z.entry)
	LEAQ(AllocLocal(frameSize+vecBytes).Offset(vecBytes-1), z.frame)
	ANDQ(I8(-vecBytes), z.frame)
	LEAQ(mem(z.frame, marksAt), z.marks)
	if p.wide() {
		odd := GLOBL("oddNumbers", RODATA|NOPTR)
		for i := range 16 {
			DATA(4*i, U32(2*i+1))
		}
		z.random = p.take(2)
		z.highHalves = p.one()
		VMOVUPD(odd, z.highHalves)
		z.uniforms = p.take(steps)
	}
	return z
}

func (z *ziggurat) eachState(move func(s reg.VecPhysical, saved Mem)) {
	saved := pointer("state")
	for part := range z.state {
		for i, s := range z.state[part] {
			move(s, mem(saved, i*vecBytes+z.offset(part)))
		}
	}
}

// alternate does two steps of row's second pass and of next's first.
func (z *ziggurat) alternate(row, next reg.Register, first int) {
	if !z.wide() {
		for step := first; step < first+2; step++ {
			z.finish(row, step)
			z.generate(next, step)
		}
		return
	}
	// There are registers enough to run the generators while the widths arrive.
	widths := z.temp[:2]
	for i, x := range widths {
		z.lookUp(first+i, 0, x)
		z.copyWidths((first + i + lead) % steps)
		z.xoshiro(z.state[0], z.random[i], z.temp[2])
		z.complete(first+i, x)
	}
	z.pickPair(first)
	for i, x := range widths {
		VMULPD(z.uniforms[first+i], x, x)
	}
	for i, x := range widths {
		z.uniform(z.random[i], z.uniforms[first+i])
		VMULPD(z.scale, x, x)
	}
	for i, x := range widths {
		VMOVUPD(x, mem(row, (first+i)*vecBytes))
	}
}

// generate is one step of the first pass. AVX-512 completes the steps in pairs.
func (z *ziggurat) generate(row reg.Register, step int) {
	scratch := z.temp[2]
	if z.wide() {
		z.xoshiro(z.state[0], z.random[step%2], scratch)
		if step%2 == 1 {
			z.pickPair(step - 1)
			for i, r := range z.random {
				z.uniform(r, z.uniforms[step-1+i])
			}
		}
		return
	}
	random := z.temp[:z.parts]
	for part, r := range random {
		z.xoshiro(z.state[part], r, scratch)
	}
	VSHUFPS(U8(0xdd), random[1], random[0], scratch) // the high halves of lanes 0 1 4 5 2 3 6 7
	z.pick(scratch, step)
	for part, r := range random {
		z.uniform(r, r)
		VMOVUPD(r, mem(row, step*vecBytes+z.offset(part)))
	}
}

// uniform sets u from the low bits of r, which it overwrites.
func (z *ziggurat) uniform(r, u reg.VecPhysical) {
	if z.wide() {
		VPTERNLOGQ(U8(aAndBOr), z.one, z.mantissa, r)
	} else {
		VPAND(z.mantissa, r, r)
		VPOR(z.one, r, r)
	}
	VSUBPD(z.centre, r, u)
}

// pickPair is pick for the two steps in z.random.
func (z *ziggurat) pickPair(first int) {
	halves := z.temp[2]
	VMOVAPD(z.highHalves, halves)
	VPERMI2D(z.random[1], z.random[0], halves)
	z.pick(halves, first)
}

// pick turns the high halves of random words into layers. It stores them, and marks
// those that are not rectangles.
func (z *ziggurat) pick(halves reg.VecPhysical, step int) {
	VPSRLD(U8(32-layerBits), halves, halves)
	VMOVUPD(halves, mem(z.frame, step*stepBytes))
	if z.wide() {
		VPCMPGTD(z.last, halves, reg.K1)
		KMOVW(reg.K1, mem(z.marks, step))
		return
	}
	lanes := GP32()
	VPCMPGTD(z.last, halves, halves)
	VMOVMSKPS(halves, lanes)
	MOVB(lanes.As8(), mem(z.marks, step))
}

// listMisses adds to misses the marked steps of the row just finished. One row in six
// has a miss, which no branch could predict, but few have two. So the first entry is
// always written, and counted only if it marks a lane.
func (z *ziggurat) listMisses() {
	marks, marked, zero := clone(z.marks), GP32(), z.temp[0].AsX()
	XORQ(U8(steps), marks)
	VPXOR(zero, zero, zero)
	VPCMPEQB(mem(marks, 0), zero, zero)
	VPMOVMSKB(zero, marked)
	XORL(U32(1<<steps-1), marked)

	loop := newLabel("miss")
	Label(loop)
	step, lanes := GP64(), GP64()
	MOVL(marked, step.As32())
	ORL(U32(1<<(steps-1)), step.As32()) // the last step stands in for none
	BSFL(step.As32(), step.As32())
	MOVBQZX(indexed(marks, step, 0), lanes)
	if !z.wide() { // swap lanes 2 and 3 with 4 and 5
		differ := clone(lanes)
		SHRQ(U8(2), differ)
		XORQ(lanes, differ)
		ANDQ(U8(0b1100), differ)
		LEAQ(Mem{Base: differ, Index: differ, Scale: 4}, differ)
		XORQ(differ, lanes)
	}
	SHLQ(U8(8), step)
	ADDQ(z.entry, step)
	ADDQ(lanes, step)
	MOVQ(step, Mem{Base: z.misses, Index: z.found, Scale: 8})
	NEGQ(lanes)
	ADCQ(U8(0), z.found)
	LEAL(mem(marked.As64(), -1), step.As32())
	ANDL(step.As32(), marked)
	JNE(LabelRef(loop))
	ADDQ(U32(steps<<8), z.entry)
}

// widthsOf returns the addresses of the widths for an even lane and the next.
func (z *ziggurat) widthsOf(step, lane int) (even, odd Mem) {
	place := [4]int{0, 16, 8, 24} // of each pair of lanes' layers
	if z.wide() {
		place = [4]int{0, 8, 16, 24}
	}
	low, high := GP64(), GP64()
	MOVQ(mem(z.frame, step*stepBytes+place[lane/2]), high)
	MOVL(high.As32(), low.As32())
	SHRQ(U8(32), high)
	return Mem{Base: z.widths, Index: low, Scale: 8}, Mem{Base: z.widths, Index: high, Scale: 8}
}

// copyWidths copies the widths for lanes 4 to 7 to the frame, on the integer units, which
// would be idle. AVX2 does without: it is limited by the number of its instructions.
func (z *ziggurat) copyWidths(step int) {
	if !z.wide() {
		return
	}
	for i := 0; i < 4; i += 2 {
		even, odd := z.widthsOf(step, 4+i)
		for j, from := range []Mem{even, odd} {
			bits := GP64()
			MOVQ(from, bits)
			MOVQ(bits, mem(z.frame, widthsAt+step*stepBytes+8*(i+j)))
		}
	}
}

// lookUp puts the widths for four lanes from first in x. It uses plain loads, since
// gather instructions are slow on many processors.
func (z *ziggurat) lookUp(step, first int, x reg.VecPhysical) {
	for i, pair := range []reg.Register{x.AsX(), z.temp[2].AsX()} {
		even, odd := z.widthsOf(step, first+2*i)
		VMOVSD(even, pair)
		VMOVHPD(odd, pair, pair)
	}
	VINSERTF128(U8(1), z.temp[2].AsX(), x.AsY(), x.AsY())
}

// complete puts the widths for lanes 4 to 7 in the register x that holds those lanes.
func (z *ziggurat) complete(step int, x reg.VecPhysical) {
	if z.wide() {
		VINSERTF64X4(U8(1), mem(z.frame, widthsAt+step*stepBytes), x, x)
	} else {
		z.lookUp(step, 4, x)
	}
}

// finish is one step of the second pass.
func (z *ziggurat) finish(row reg.Register, step int) {
	z.lookUp(step, 0, z.temp[0])
	z.complete(step, z.temp[z.parts-1])
	for part, x := range z.temp[:z.parts] {
		slot := mem(row, step*vecBytes+z.offset(part))
		if z.wide() {
			VMULPD(z.uniforms[step], x, x)
		} else {
			VMULPD(slot, x, x)
		}
		VMULPD(z.scale, x, x)
		VMOVUPD(x, slot)
	}
}

// xoshiro advances the generator s and puts its output in r.
func (w width) xoshiro(s []reg.VecPhysical, r, scratch reg.VecPhysical) {
	VPADDQ(s[0], s[3], r)
	VPSLLQ(U8(17), s[1], scratch)
	if w.wide() {
		VPXORQ(s[1], s[3], s[3])
		VPTERNLOGQ(U8(xor3), s[0], s[2], s[1])
		VPTERNLOGQ(U8(xor3), s[0], scratch, s[2])
		VPXORQ(s[3], s[0], s[0])
		VPROLQ(U8(45), s[3], s[3])
		return
	}
	VPXOR(s[0], s[2], s[2])
	VPXOR(s[1], s[3], s[3])
	VPXOR(s[2], s[1], s[1])
	VPXOR(s[3], s[0], s[0])
	VPXOR(scratch, s[2], s[2])
	VPSLLQ(U8(45), s[3], scratch)
	VPSRLQ(U8(64-45), s[3], s[3])
	VPOR(scratch, s[3], s[3])
}
