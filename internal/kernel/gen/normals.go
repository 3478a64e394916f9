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

// ziggurat holds the registers of the normals function.
type ziggurat struct {
	width
	temp                         []reg.VecPhysical
	state                        [][]reg.VecPhysical // by part
	mantissa, one, centre, scale reg.VecPhysical
	last                         Op // the highest layer that is a rectangle

	picks  reg.Register // a line of stack for each step's layers
	widths reg.Register
	misses reg.Register
	found  reg.Register // entries in misses
	drawn  reg.Register // bytes of earlier rows' steps

	cold []func() // code to place after the return
}

// normals makes two passes over each row. The first runs the generators, and
// leaves uniforms in the row and layers on the stack. The second multiplies by
// the layers' widths. One is all arithmetic and the other mostly loads, so each
// row's second pass shares a loop with the next row's first.
func (w width) normals() {
	p := w.function("normals", "func(tile, draws []byte, state, widths *byte, misses []byte) int")
	z := newZiggurat(p)
	z.eachState(func(s reg.VecPhysical, saved Mem) { VMOVUPD(saved, s) })
	tile := base("tile")
	draw, end := span("draws", entryBytes)
	row := rowAddress(tile, mem(draw, 0))
	eachStep := func(body func(step reg.Register)) { count(steps*vecBytes, vecBytes, body) }

	eachStep(func(step reg.Register) { z.generate(row, step) })
	Label("row")
	VBROADCASTSD(mem(draw, 8), z.scale)
	ADDQ(U8(entryBytes), draw)
	CMPQ(draw, end)
	JEQ(LabelRef("last"))
	next := rowAddress(tile, mem(draw, 0))
	ADDQ(U32(steps*vecBytes), z.drawn)
	eachStep(func(step reg.Register) {
		z.finish(row, step)
		z.generate(next, step)
	})
	MOVQ(next, row)
	JMP(LabelRef("row"))
	Label("last")
	eachStep(func(step reg.Register) { z.finish(row, step) })

	z.eachState(func(s reg.VecPhysical, saved Mem) { VMOVUPD(s, saved) })
	Store(z.found, ReturnIndex(0))
	leave()
	for _, emit := range z.cold {
		emit()
	}
}

func newZiggurat(p *pool) *ziggurat {
	z := &ziggurat{
		width:    p.width,
		temp:     p.take(3), // first, because finish needs registers that AVX2 can name
		mantissa: p.constant(1<<52 - 1),
		one:      p.constant(0x3ff<<52 | 1),
		centre:   p.constant(math.Float64bits(1.5)),
		scale:    p.one(),
		picks:    GP64(),
		widths:   pointer("widths"),
		misses:   base("misses"),
		found:    GP64(),
		drawn:    GP64(),
	}
	for range p.parts {
		z.state = append(z.state, p.take(4))
	}
	XORQ(z.found, z.found)
	XORQ(z.drawn, z.drawn)
	LEAQ(AllocLocal(steps*vecBytes+vecBytes).Offset(vecBytes-1), z.picks)
	ANDQ(I8(-vecBytes), z.picks)
	if p.wide() {
		z.last = p.constant(rectangles - 1)
	} else {
		z.last = p.constant((rectangles - 1) * (1<<32 + 1))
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

// generate is one step of the first pass.
func (z *ziggurat) generate(row, step reg.Register) {
	random, scratch := z.temp[:z.parts], z.temp[2]
	for part, s := range z.state {
		z.xoshiro(s, random[part], scratch)
	}
	lanes := GP64()
	if z.wide() {
		VPSRLQ(U8(64-layerBits), random[0], scratch)
		VPCMPGTQ(z.last, scratch, reg.K1)
		VPMOVQD(scratch, scratch.AsY())
		VMOVDQU(scratch.AsY(), indexed(z.picks, step, 0))
		KORTESTB(reg.K1, reg.K1)
	} else {
		VSHUFPS(U8(0xdd), random[1], random[0], scratch) // the high halves of lanes 0 1 4 5 2 3 6 7
		VPSRLD(U8(32-layerBits), scratch, scratch)
		VMOVDQU(scratch, indexed(z.picks, step, 0))
		VPCMPGTD(z.last, scratch, scratch)
		VMOVMSKPS(scratch, lanes.As32())
		TESTL(lanes.As32(), lanes.As32())
	}
	miss, resume := newLabel("miss"), newLabel("resume")
	JNE(LabelRef(miss))
	Label(resume)
	for part, r := range random {
		if z.wide() {
			VPTERNLOGQ(U8(aAndBOr), z.one, z.mantissa, r)
		} else {
			VPAND(z.mantissa, r, r)
			VPOR(z.one, r, r)
		}
		VSUBPD(z.centre, r, r)
		VMOVUPD(r, indexed(row, step, z.offset(part)))
	}

	z.cold = append(z.cold, func() {
		Label(miss)
		if z.wide() {
			KMOVB(reg.K1, lanes.As32())
		} else {
			VPERMQ(U8(0xd8), scratch, scratch)
			VMOVMSKPS(scratch, lanes.As32())
		}
		entry := GP64()
		LEAQ(indexed(z.drawn, step, 0), entry)
		SHLQ(U8(8-vecShift), entry)
		ORQ(lanes, entry)
		MOVQ(entry, Mem{Base: z.misses, Index: z.found, Scale: 8})
		INCQ(z.found)
		JMP(LabelRef(resume))
	})
}

// finish is one step of the second pass. It looks up the widths with plain
// loads, since gather instructions are slow on many processors.
func (z *ziggurat) finish(row, step reg.Register) {
	place := [4]int{0, 16, 8, 24} // of each pair of lanes' layers
	if z.wide() {
		place = [4]int{0, 8, 16, 24}
	}
	for pair, offset := range place {
		even, odd := GP64(), GP64()
		MOVQ(indexed(z.picks, step, offset), odd)
		MOVL(odd.As32(), even.As32())
		SHRQ(U8(32), odd)
		half, loaded := z.temp[pair/2], z.temp[2]
		if pair%2 == 0 {
			loaded = half
		}
		VMOVSD(Mem{Base: z.widths, Index: even, Scale: 8}, loaded.AsX())
		VMOVHPD(Mem{Base: z.widths, Index: odd, Scale: 8}, loaded.AsX(), loaded.AsX())
		if pair%2 == 1 {
			VINSERTF128(U8(1), loaded.AsX(), half.AsY(), half.AsY())
		}
	}
	if z.wide() {
		VINSERTF64X4(U8(1), z.temp[1].AsY(), z.temp[0], z.temp[0])
	}
	for part, x := range z.temp[:z.parts] {
		slot := indexed(row, step, z.offset(part))
		VMULPD(slot, x, x)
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
