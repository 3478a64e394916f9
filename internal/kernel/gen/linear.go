package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// decay takes the processes in groups, as large as remain. Each step of a
// process waits for the one before, so the others fill the gap.
//
// With combine, each row also takes one term before it is stored.
func (w width) decay(combine bool) {
	var term reg.Register
	if combine {
		w.function("decayCombine", "func(tile, decays, state, terms []byte)")
		term = base("terms")
	} else {
		w.function("decay", "func(tile, decays, state []byte)")
	}
	tile := base("tile")
	decay := base("decays")
	state := base("state")
	left := length("decays")
	for _, group := range w.chains {
		loop, done := newLabel("group"), newLabel("smaller")
		Label(loop)
		CMPQ(left, U8(group))
		JLT(LabelRef(done))

		p := &pool{width: w}
		rates := p.take(group)
		y := p.take(group * w.parts)
		d := p.one()
		rows := make([]reg.Register, group)
		for i := range rows {
			rows[i] = rowAddress(tile, mem(decay, i*entryBytes))
			w.broadcast(mem(decay, i*entryBytes+8), rates[i])
		}
		var weights []reg.VecPhysical
		var sources []reg.Register
		if combine {
			weights = p.take(group)
			for i, weight := range weights {
				w.broadcast(mem(term, i*entryBytes+8), weight)
				sources = append(sources, slotOffset(mem(term, i*entryBytes+4)))
				ADDQ(tile, sources[i])
			}
			ADDQ(U32(group*entryBytes), term)
		}
		for i := range y {
			w.move(mem(state, w.offset(i)), y[i])
		}
		lanes := 1 // that go one after another
		if w.scalar {
			lanes = vecBytes / 8
		}
		count(lanes, 1, func(reg.Register) {
			count(steps*vecBytes, vecBytes, func(step reg.Register) {
				for i := range y {
					slot := indexed(rows[i/w.parts], step, w.offset(i%w.parts))
					w.move(slot, d)
					w.multiplyAdd(rates[i/w.parts], y[i], d)
					w.add(d, y[i], y[i])
					if combine {
						w.multiplyAdd(indexed(sources[i/w.parts], step, w.offset(i%w.parts)), weights[i/w.parts], d)
					}
					w.move(d, slot)
				}
			})
			if w.scalar {
				for _, row := range rows {
					ADDQ(U8(8), row)
				}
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

// combine applies the whole list to a few steps at a time, holding each
// destination in registers for as long as the terms name it.
func (w width) combine() {
	atOnce := w.registers / 2 / w.parts
	p, tile := w.function("combine", "func(tile, terms []byte)"), base("tile")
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

// recur applies the whole list to one step at a time. The terms take turns among
// interleave destinations, which all change when the first does.
func (w width) recur() {
	signature := "func(tile, terms []byte)"
	if w.scalar {
		signature = "func(tile, terms []byte, lane int)"
	}
	p, tile := w.function("recur", signature), base("tile")
	if w.scalar {
		LEAQ(Mem{Base: tile, Index: pointer("lane"), Scale: 8}, tile)
	}
	sums := p.take(interleave * w.parts)
	weight := p.one()
	shared := p.take(w.parts)
	first, end := span("terms", entryBytes)
	count(steps, 1, func(reg.Register) {
		term, target := clone(first), GP32()
		Label("destinations")
		MOVL(mem(term, 0), target)
		dst := make([]reg.Register, interleave)
		for i := range dst {
			dst[i] = slotOffset(mem(term, i*entryBytes))
		}
		saved := func(i int) Mem { return indexed(tile, dst[i/w.parts], w.offset(i%w.parts)) }
		for i, sum := range sums {
			w.move(saved(i), sum)
		}

		apply := func(i int, source func(part int) Op) {
			w.broadcast(mem(term, i*entryBytes+8), weight)
			for part := range w.parts {
				w.multiplyAdd(source(part), weight, sums[i*w.parts+part])
			}
		}
		next := func() {
			ADDQ(U8(interleave*entryBytes), term)
			CMPQ(term, end)
			JEQ(LabelRef("store"))
			CMPL(mem(term, 0), target)
			JEQ(LabelRef("terms"))
		}

		// In a full matrix the runs read the same source, and one load serves all.
		Label("terms")
		src := GP64()
		MOVL(mem(term, 4), src.As32())
		for i := 1; i < interleave; i++ {
			CMPL(mem(term, i*entryBytes+4), src.As32())
			JNE(LabelRef("apart"))
		}
		SHLQ(U8(vecShift), src)
		for part, x := range shared {
			w.move(indexed(tile, src, w.offset(part)), x)
		}
		for i := range interleave {
			apply(i, func(part int) Op { return shared[part] })
		}
		next()
		JMP(LabelRef("store"))

		Label("apart")
		for i := range interleave {
			src := slotOffset(mem(term, i*entryBytes+4))
			apply(i, func(part int) Op { return indexed(tile, src, w.offset(part)) })
		}
		next()

		Label("store")
		for i, sum := range sums {
			w.move(sum, saved(i))
		}
		CMPQ(term, end)
		JNE(LabelRef("destinations"))
		ADDQ(U8(vecBytes), tile)
	})
	leave()
}

// slotOffset returns the place in a tile of the slot whose number is at index.
func slotOffset(index Mem) reg.Register {
	offset := GP64()
	MOVL(index, offset.As32())
	SHLQ(U8(vecShift), offset)
	return offset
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
