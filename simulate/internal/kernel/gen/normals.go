package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Truth tables for VPTERNLOGQ c, b, a.
const (
	xor3    = 0x96 // a ^ b ^ c
	aAndBOr = 0xea // a&b | c
)

// normals makes two passes over each row. The first runs the generators, and
// leaves uniforms in the row and layers on the stack. The second looks up the
// layers' widths with plain loads, which are faster than gathers on AMD
// processors and on Intel's with current microcode.
func (w width) normals() {
	p := w.function("normals", "func(tile, draws []byte, state, widths *byte, misses []byte) int")
	temp := p.take(4) // first, because VBLENDPD has no encoding for high registers
	state := make([][]reg.VecPhysical, w.parts)
	saved := pointer("state")
	for part := range state {
		state[part] = p.take(4)
		for i, s := range state[part] {
			VMOVUPD(mem(saved, i*vecBytes+w.offset(part)), s)
		}
	}
	mantissa, one, centre := p.constant(1<<52-1), p.constant(0x3ff<<52|1), p.constant(math.Float64bits(1.5))
	scale := p.one()

	// A line of stack for each step's layers, and one for the last layer that fits.
	picks := GP64()
	LEAQ(AllocLocal((steps+1)*vecBytes+vecBytes).Offset(vecBytes-1), picks)
	ANDQ(I8(-vecBytes), picks)
	var last Op
	if w.wide() {
		last = p.constant(rectangles - 1)
	} else {
		g := GP32()
		MOVL(U32(rectangles-1), g)
		VMOVD(g, temp[0].AsX())
		VPBROADCASTD(temp[0].AsX(), temp[0])
		last = mem(picks, steps*vecBytes)
		VMOVDQU(temp[0], last)
	}

	tile, widths, misses := base("tile"), pointer("widths"), base("misses")
	draw, end := span("draws", entryBytes)
	found, first := GP64(), GP64() // first is the offset of the row's first step among all drawn
	XORQ(found, found)
	XORQ(first, first)
	var report func()

	until(draw, entryBytes, end, func() {
		row := rowAddress(tile, mem(draw, 0))
		count(0, steps*vecBytes, vecBytes, func(step reg.Register) {
			random, scratch := temp[:w.parts], temp[2]
			for part, s := range state {
				w.xoshiro(s, random[part], scratch)
			}
			lanes := GP64()
			if w.wide() {
				VPSRLQ(U8(64-layerBits), random[0], scratch)
				VMOVDQU64(scratch, indexed(picks, step, 0))
				VPCMPGTQ(last, scratch, reg.K1)
				KORTESTB(reg.K1, reg.K1)
			} else {
				VSHUFPS(U8(0xdd), random[1], random[0], scratch) // the high halves of lanes 0 1 4 5 2 3 6 7
				VPSRLD(U8(32-layerBits), scratch, scratch)
				VMOVDQU(scratch, indexed(picks, step, 0))
				VPCMPGTD(last, scratch, scratch)
				VMOVMSKPS(scratch, lanes.As32())
				TESTL(lanes.As32(), lanes.As32())
			}
			JNE(LabelRef("miss"))
			Label("resume")
			report = func() {
				Label("miss")
				if w.wide() {
					KMOVB(reg.K1, lanes.As32())
				} else {
					VPERMQ(U8(0xd8), scratch, scratch)
					VMOVMSKPS(scratch, lanes.As32())
				}
				entry := GP64()
				LEAQ(indexed(first, step, 0), entry)
				SHLQ(U8(8-vecShift), entry)
				ORQ(lanes, entry)
				MOVQ(entry, Mem{Base: misses, Index: found, Scale: 8})
				INCQ(found)
				JMP(LabelRef("resume"))
			}
			for part, r := range random {
				if w.wide() {
					VPTERNLOGQ(U8(aAndBOr), one, mantissa, r)
				} else {
					VPAND(mantissa, r, r)
					VPOR(one, r, r)
				}
				VSUBPD(centre, r, r)
				VMOVUPD(r, indexed(row, step, w.offset(part)))
			}
		})

		VBROADCASTSD(mem(draw, 8), scale)
		count(0, steps*vecBytes, 2*vecBytes, func(step reg.Register) {
			for _, next := range []int{0, vecBytes} {
				w.lookUp(widths, indexed(picks, step, next), temp)
				for part, z := range temp[:w.parts] {
					slot := indexed(row, step, next+w.offset(part))
					VMULPD(slot, z, z)
					VMULPD(scale, z, z)
					VMOVUPD(z, slot)
				}
			}
		})
		ADDQ(U32(steps*vecBytes), first)
	})

	saved = pointer("state")
	for part := range state {
		for i, s := range state[part] {
			VMOVUPD(s, mem(saved, i*vecBytes+w.offset(part)))
		}
	}
	Store(found, ReturnIndex(0))
	leave()
	report()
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

// lookUp loads the widths of a step's layers into the first registers of temp.
func (w width) lookUp(widths reg.Register, picks Mem, temp []reg.VecPhysical) {
	place := [8]int{0, 4, 16, 20, 8, 12, 24, 28}
	if w.wide() {
		place = [8]int{0, 8, 16, 24, 32, 40, 48, 56}
	}
	for lane, offset := range place {
		layer, half, loaded := GP64(), temp[lane/4].AsY(), temp[2].AsY()
		MOVL(picks.Offset(offset), layer.As32())
		entry := Mem{Base: widths, Index: layer, Scale: 8}
		if lane%4 == 0 {
			VBROADCASTSD(entry, half)
			continue
		}
		VBROADCASTSD(entry, loaded)
		VBLENDPD(U8(1<<(lane%4)), loaded, half, half)
	}
	if w.wide() {
		VINSERTF64X4(U8(1), temp[1].AsY(), temp[0], temp[0])
	}
}
