package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// decay takes the processes in groups, as large as remain. Each step of a
// process waits for the one before, so the others fill the gap.
func (w width) decay() {
	_, tile := w.linear("decay", "tile, decays, state []byte")
	decay, state, left := base("decays"), base("state"), length("decays")
	for _, group := range w.chains {
		loop, done := newLabel("group"), newLabel("smaller")
		Label(loop)
		CMPQ(left, U8(group))
		JLT(LabelRef(done))

		p := &pool{width: w}
		rates, y, d := p.take(group), p.take(group*w.parts), p.one()
		rows := make([]reg.Register, group)
		for i := range rows {
			rows[i] = rowAddress(tile, mem(decay, i*entryBytes))
			w.broadcast(mem(decay, i*entryBytes+8), rates[i])
		}
		for i := range y {
			w.move(mem(state, w.offset(i)), y[i])
		}
		count(steps*vecBytes, vecBytes, func(step reg.Register) {
			for i := range y {
				slot := indexed(rows[i/w.parts], step, w.offset(i%w.parts))
				w.move(slot, d)
				w.multiplyAdd(rates[i/w.parts], y[i], d)
				w.move(d, slot)
				w.add(d, y[i], y[i])
			}
		})
		for i := range y {
			w.move(y[i], mem(state, w.offset(i)))
		}

		ADDQ(U32(group*entryBytes), decay)
		ADDQ(U32(group*vecBytes), state)
		SUBQ(U8(group), left)
		JMP(LabelRef(loop))
		Label(done)
	}
	leave()
}

// terms applies the whole list to a few steps at a time, holding each
// destination in registers for as long as the terms name it.
func (w width) terms(name string, atOnce int) {
	p, tile := w.linear(name, "tile, terms []byte")
	sums, weight := p.take(atOnce*w.parts), p.one()
	first, end := span("terms", entryBytes)
	slot := func(index reg.Register) reg.Register {
		SHLQ(U8(vecShift), index)
		ADDQ(tile, index)
		return index
	}
	count(steps, atOnce, func(reg.Register) {
		term, target := clone(first), GP64()
		Label("destination")
		MOVL(mem(term, 0), target.As32())
		dst := slot(clone(target))
		for i, sum := range sums {
			w.move(mem(dst, w.offset(i)), sum)
		}

		Label("term")
		source := GP64()
		MOVL(mem(term, 4), source.As32())
		src := slot(source)
		w.broadcast(mem(term, 8), weight)
		for i, sum := range sums {
			w.multiplyAdd(mem(src, w.offset(i)), weight, sum)
		}
		ADDQ(U8(entryBytes), term)
		CMPQ(term, end)
		JEQ(LabelRef("store"))
		CMPL(mem(term, 0), target.As32())
		JEQ(LabelRef("term"))

		Label("store")
		for i, sum := range sums {
			w.move(sum, mem(dst, w.offset(i)))
		}
		CMPQ(term, end)
		JNE(LabelRef("destination"))
		ADDQ(U32(atOnce*vecBytes), tile)
	})
	leave()
}

// linear starts a function whose first parameter is a tile, and returns the
// address of the first lane that it works on.
func (w width) linear(name, parameters string) (*pool, reg.Register) {
	if !w.scalar {
		return w.function(name, "func("+parameters+")"), base("tile")
	}
	p, tile := w.function(name, "func("+parameters+", lane int)"), base("tile")
	LEAQ(Mem{Base: tile, Index: pointer("lane"), Scale: 8}, tile)
	return p, tile
}

func (w width) move(from, to Op)         { w.either(VMOVUPD, VMOVSD)(from, to) }
func (w width) broadcast(from, to Op)    { w.either(VBROADCASTSD, VMOVSD)(from, to) }
func (w width) multiplyAdd(x, y, sum Op) { w.either(VFMADD231PD, VFMADD231SD)(x, y, sum) }
func (w width) add(x, y, sum Op)         { w.either(VADDPD, VADDSD)(x, y, sum) }

func (w width) either(vector, scalar func(...Op)) func(...Op) {
	if w.scalar {
		return scalar
	}
	return vector
}
