package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// decay takes the processes in groups, as large as remain. Each step of a
// process waits for the one before, so the others fill the gap.
func (w width) decay() {
	w.function("decay", "func(tile, decays, state []byte)")
	d := w.newDecays()
	for _, size := range w.chains {
		d.group(size, 0)
	}
	leave()
}

// decayCombine is decay, but each row also takes one term before it is stored. The
// loop is short of loads and stores, so it prefers groups whose terms have the same
// source, as the indicators of a factor do.
//
// With norms, it also does the work of that function on the rows.
func (w width) decayCombine(norms bool) {
	var sums Mem
	if norms {
		p := w.function("decayNorms",
			"func(tile, decays, state, terms []byte, norms *byte, limit float64, over *byte)")
		zero := p.one()
		VXORPD(zero, zero, zero)
		sums = mem(pointer("norms"), 0)
		for i := range steps * w.parts {
			VMOVUPD(zero, sums.Offset(w.offset(i)))
		}
	} else {
		w.function("decayCombine", "func(tile, decays, state, terms []byte)")
	}
	term := base("terms")
	d := w.newDecays()
	d.term, d.norms = term, sums.Base
	for _, size := range w.sharing {
		d.group(size, 1)
	}
	for _, size := range w.chains {
		if size <= 3 || size == 4 && !norms { // or too few registers are left for the addresses
			d.group(size, size)
		}
	}
	if norms {
		p := &pool{width: w}
		limit, x := p.broadcastParam("limit"), p.take(w.parts)
		over := pointer("over")
		for step := range steps {
			VMOVUPD(sums.Offset(step*vecBytes), x[0])
			w.mark(x, limit, mem(over, step))
		}
	}
	leave()
}

// decays holds the registers that pass through the lists of decay and decayCombine.
type decays struct {
	width
	tile, decay, state, term, norms, left reg.Register
}

func (w width) newDecays() *decays {
	d := &decays{width: w, tile: base("tile"), decay: base("decays"), state: base("state"), left: length("decays")}
	Label("group")
	return d
}

// group does the next size processes, whose terms read the given number of sources: none,
// one for all, or one each. It then jumps back for another group. If the next processes
// are not like that, it falls through.
func (d *decays) group(size, sourceCount int) {
	w, other := d.width, newLabel("other")
	CMPQ(d.left, U8(size))
	JLT(LabelRef(other))
	shared := sourceCount == 1 && size > 1
	if shared {
		source := GP32()
		MOVL(mem(d.term, 4), source)
		for i := 1; i < size; i++ {
			CMPL(mem(d.term, i*entryBytes+4), source)
			JNE(LabelRef(other))
		}
	}

	p := &pool{width: w}
	rates := p.take(size)
	y := p.take(size * w.parts)
	increment := p.one()
	rows := make([]reg.Register, size)
	for i := range rows {
		rows[i] = rowAddress(d.tile, mem(d.decay, i*entryBytes))
		w.broadcast(mem(d.decay, i*entryBytes+8), rates[i])
	}
	var weights, common []reg.VecPhysical
	sources := make([]reg.Register, sourceCount)
	for i := range sources {
		sources[i] = slotOffset(mem(d.term, i*entryBytes+4))
		ADDQ(d.tile, sources[i])
	}
	if sourceCount > 0 {
		weights = p.take(size)
		for i, weight := range weights {
			w.broadcast(mem(d.term, i*entryBytes+8), weight)
		}
		ADDQ(U32(size*entryBytes), d.term)
	}
	if shared {
		common = p.take(w.parts)
	}
	var norm reg.VecPhysical
	if d.norms != nil {
		norm = p.one()
	}
	for i := range y {
		w.move(mem(d.state, w.offset(i)), y[i])
	}
	lanes := 1 // that go one after another
	if w.scalar {
		lanes = vecBytes / 8
	}
	count(lanes, 1, func(reg.Register) {
		count(steps*vecBytes, vecBytes, func(step reg.Register) {
			if d.norms != nil {
				w.move(indexed(d.norms, step, 0), norm)
			}
			for part, x := range common {
				w.move(indexed(sources[0], step, w.offset(part)), x)
			}
			for i := range y {
				process, part := i/w.parts, i%w.parts
				slot := indexed(rows[process], step, w.offset(part))
				w.move(slot, increment)
				w.multiplyAdd(rates[process], y[i], increment)
				w.add(increment, y[i], y[i])
				if shared {
					w.multiplyAdd(common[part], weights[process], increment)
				} else if sourceCount > 0 {
					w.multiplyAdd(indexed(sources[process], step, w.offset(part)), weights[process], increment)
				}
				w.move(increment, slot)
				if d.norms != nil {
					w.multiplyAdd(increment, increment, norm)
				}
			}
			if d.norms != nil {
				w.move(norm, indexed(d.norms, step, 0))
			}
		})
		if w.scalar {
			for _, row := range rows {
				ADDQ(U8(8), row)
			}
		}
	})
	for i := range y {
		w.move(y[i], mem(d.state, w.offset(i)))
	}

	ADDQ(U32(size*entryBytes), d.decay)
	ADDQ(U32(size*vecBytes), d.state)
	SUBQ(U8(size), d.left)
	JMP(LabelRef("group"))
	Label(other)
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
