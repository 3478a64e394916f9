package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// execute does the code once for each step. Each operation has a loop, which goes on while the entries name it.
func (w width) execute(constants Mem) {
	w.function("execute", executeSignature)
	m := avxMachine{width: w, tile: base("tile"), now: GP64(), head: GP64(), constants: constants}
	code, next := base("code"), pointer("first")
	step, to := pointer("from"), pointer("to")
	SHLQ(U8(codeShift), next)
	ADDQ(code, next)
	loops := make([]string, len(operations)+1)
	for i := range loops {
		loops[i] = newLabel("run")
	}

	Label("step")
	MOVQ(step, m.now)
	SHLQ(U8(vecShift), m.now)
	ADDQ(m.tile, m.now)
	MOVQ(mem(next, 0), m.head)
	Label("choose")
	op := m.head.As32()
	search(op, loops, 0)
	for i, r := range operations {
		run := func(entries int, giveUp string) {
			m.run(r, next, entries, giveUp)
			ADDQ(U8(entries*codeBytes), next)
			MOVQ(mem(next, 0), m.head)
			CMPL(op, U8(i))
			JEQ(LabelRef(loops[i]))
			JMP(LabelRef("choose"))
		}
		Label(loops[i])
		if r.long && w.wide() { // AVX2 has two halves to run abreast, and no registers for more
			alone := newLabel("alone")
			CMPL(mem(next, abreastField*fieldBytes), U8(0))
			JEQ(LabelRef(alone))
			run(abreast, alone)
			Label(alone)
			MOVQ(mem(next, 0), m.head)
		}
		run(1, "stop")
	}
	Label(loops[len(operations)])
	MOVQ(code, next)
	INCQ(step)
	CMPQ(step, to)
	JLT(LabelRef("step"))

	Label("stop")
	SUBQ(code, next)
	SHRQ(U8(codeShift), next)
	Store(step, ReturnIndex(0))
	Store(next, ReturnIndex(1))
	leave()
}

// search jumps to labels[op-first], by bisection.
func search(op reg.Register, labels []string, first int) {
	if len(labels) == 1 {
		JMP(LabelRef(labels[0]))
		return
	}
	middle, upper := len(labels)/2, newLabel("upper")
	CMPL(op, U8(first+middle))
	JGE(LabelRef(upper))
	search(op, labels[:middle], first)
	Label(upper)
	search(op, labels[middle:], first+middle)
}

// avxMachine is the routineMachine of AVX2 and AVX-512.
type avxMachine struct {
	width
	tile, now reg.Register  // now is as far past tile as the current step
	head      reg.GPVirtual // the first two fields of the current entry
	constants Mem
	offsets   []map[int]reg.Register // of the slots, by entry and field
	giveUp    string
}

// run writes a routine for the given number of entries from next.
func (m avxMachine) run(r *routine, next reg.Register, entries int, giveUp string) {
	m.giveUp = giveUp
	for entry := range entries {
		offsets := make(map[int]reg.Register)
		for _, field := range r.fields() {
			// Loads are scarcer than shifts, so each brings two fields.
			first := field &^ 1
			if offsets[first] != nil {
				continue
			}
			low, high := GP64(), m.head
			if !slices.Contains(r.fields(), first+1) {
				MOVL(mem(next, entry*codeBytes+first*fieldBytes), low.As32())
				offsets[first] = low
				continue
			}
			if entry > 0 || first != opField {
				high = GP64()
				MOVQ(mem(next, entry*codeBytes+first*fieldBytes), high)
			}
			if field == first {
				MOVL(high.As32(), low.As32())
			}
			if slices.Contains(r.fields(), first+1) {
				SHRQ(U8(32), high)
			}
			offsets[first], offsets[first+1] = low, high
		}
		m.offsets = append(m.offsets, offsets)
	}
	r.write(m, m.registers, entries*m.parts)
}

// address returns that of the i'th register's worth of a slot.
func (m avxMachine) address(s slot, i int) Mem {
	from := m.tile
	if s.now {
		from = m.now
	}
	return indexed(from, m.offsets[i/m.parts][s.field], s.past+m.offset(i%m.parts))
}

func (m avxMachine) load(from slot, to []int) {
	for i, v := range to {
		VMOVUPD(m.address(from, i), m.vector(v))
	}
}

func (m avxMachine) store(from []int, to slot) {
	for i, v := range from {
		VMOVUPD(m.vector(v), m.address(to, i))
	}
}

func (m avxMachine) broadcast(c constant, to int) {
	VBROADCASTSD(m.constants.Offset(8*c.place()), m.vector(to))
}

func (m avxMachine) copy(from, to int) { VMOVAPD(m.vector(from), m.vector(to)) }
func (avxMachine) flexible() bool      { return true }

// avxBinary has the primitives that are one instruction with the operands b, a and the result.
var avxBinary = map[primitive]func(...Op){
	add: VADDPD, subtract: VSUBPD, multiply: VMULPD, divide: VDIVPD,
	and: VANDPD, or: VORPD, xor: VXORPD, addIntegers: VPADDQ,
	addProduct: VFMADD231PD, subtractProduct: VFNMADD231PD, hornerStep: VFMADD213PD,
}

func (m avxMachine) apply(s step, a, b, to, free []int) {
	for i := range a {
		var second, result Op
		if b != nil {
			second = m.vector(b[i])
		} else if s.b != nil {
			second = m.address(s.b.(slot), i)
		}
		if to != nil {
			result = m.vector(to[i])
		}
		m.applyToPart(s, m.vector(a[i]), second, result, free)
	}
}

func (m avxMachine) applyToPart(s step, a, b, to Op, free []int) {
	const down = 9 // a way of rounding, which raises no exception
	switch {
	case s.op == requireAtMost && m.wide():
		VCMPPD(U8(notAtMost), b, a, reg.K1)
		KORTESTB(reg.K1, reg.K1)
		JNE(LabelRef(m.giveUp))
	case s.op == requireAtMost:
		mask := m.vector(free[0])
		VCMPPD(U8(notAtMost), b, a, mask)
		VTESTPD(mask, mask)
		JNE(LabelRef(m.giveUp))
	case s.op == maximum || s.op == minimum:
		m.extreme(s.op, a, b, to, free)
	case s.op == squareRoot:
		VSQRTPD(a, to)
	case s.op == floor && m.wide():
		VRNDSCALEPD(U8(down), a, to)
	case s.op == floor:
		VROUNDPD(U8(down), a, to)
	case s.op == shiftLeft:
		VPSLLQ(U8(s.bits), a, to)
	case s.op == shiftRight:
		VPSRLQ(U8(s.bits), a, to)
	case s.op == copyWhereNegative && m.wide():
		VPMOVQ2M(a, reg.K1)
		VMOVUPD(b, reg.K1, to)
	case s.op == copyWhereNegative:
		VBLENDVPD(a, b, to, to)
	default:
		avxBinary[s.op](b, a, to)
	}
}

// extreme writes a maximum or a minimum. For a NaN or two zeros, the processor's own return
// the second operand. So both orders are taken, and their bits are joined.
func (m avxMachine) extreme(op primitive, a, b, to Op, free []int) {
	x, y := m.vector(free[0]), m.vector(free[1])
	instruction := VMINPD
	if op == maximum {
		instruction = VMAXPD
	}
	instruction(a, b, x)
	instruction(b, a, y)
	VORPD(x, y, to)
	if op == maximum { // which is positive where the signs differ
		VXORPD(x, y, x)
		m.broadcast(signBit, free[1])
		VANDPD(x, y, x)
		VXORPD(x, to, to)
	}
}
