package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// operands are one register's worth of the slots of an instruction. dNow and bNow
// are those of the current step.
type operands struct{ d, a, b, c, dNow, bNow Mem }

// An operation writes the assembly for one of package kernel's opcodes.
type operation struct {
	readsB bool // or c
	write  func(o operands)
	stops  bool // it is Countdown
}

// operations returns the operations in the order of their opcodes.
func operations(p *pool) []operation {
	x, y, z := p.one(), p.one(), p.one()
	sign := p.constant(1 << 63)
	product := func(a, b Mem) {
		VMOVUPD(a, x)
		VMULPD(b, x, x)
	}
	binary := func(instruction func(...Op)) operation {
		return operation{readsB: true, write: func(o operands) {
			VMOVUPD(o.a, x)
			instruction(o.b, x, x)
			VMOVUPD(x, o.d)
		}}
	}
	unary := func(apply func(a Mem)) operation {
		return operation{write: func(o operands) {
			apply(o.a)
			VMOVUPD(x, o.d)
		}}
	}
	mulAdd := func(o operands, b Mem) {
		product(o.a, b)
		VADDPD(o.c, x, x)
		VMOVUPD(x, o.d)
	}
	mulSub := func(o operands, c Mem) {
		product(o.a, o.b)
		VMOVUPD(c, y)
		VSUBPD(x, y, x)
		VMOVUPD(x, o.d)
	}
	move := func(o operands) {
		VMOVUPD(x, o.dNow)
		VADDPD(o.c, x, x)
		VMOVUPD(x, o.c)
	}
	// For a NaN or two zeros, the processor's min and max return the second operand.
	// So both orders are taken, and their bits are joined.
	bothOrders := func(instruction func(...Op), o operands) {
		VMOVUPD(o.a, x)
		VMOVUPD(o.b, z)
		instruction(x, z, y)
		instruction(z, x, z)
		VORPD(y, z, x)
	}
	return []operation{
		{readsB: true, write: func(o operands) { mulAdd(o, o.b) }},
		binary(VMULPD),
		binary(VADDPD),
		{readsB: true, write: func(o operands) { mulSub(o, o.c) }},
		{readsB: true, write: func(o operands) { // Advance
			product(o.a, o.b)
			VADDPD(o.dNow, x, x)
			move(o)
		}},
		{readsB: true, write: func(o operands) { mulAdd(o, o.bNow) }},
		{readsB: true, write: func(o operands) { // SetRow
			product(o.a, o.b)
			move(o)
		}},
		{readsB: true, write: func(o operands) { mulSub(o, o.d) }, stops: true},
		unary(func(a Mem) { VSQRTPD(a, x) }),
		{readsB: true, write: func(o operands) { // Max, which is positive where the signs differ
			bothOrders(VMAXPD, o)
			VXORPD(y, z, y)
			VANDPD(sign, y, y)
			VXORPD(y, x, x)
			VMOVUPD(x, o.d)
		}},
		unary(func(a Mem) { VANDNPD(a, sign, x) }),
		binary(VDIVPD),
		{readsB: true, write: func(o operands) {
			bothOrders(VMINPD, o)
			VMOVUPD(x, o.d)
		}},
		unary(func(a Mem) {
			const down = 9 // and raise no exception
			if p.wide() {
				VRNDSCALEPD(U8(down), a, x)
			} else {
				VROUNDPD(U8(down), a, x)
			}
		}),
	}
}

// execute does the code once for each step. It picks a loop for each run of one operation.
func (w width) execute() {
	p := w.function("execute", "func(tile, code []byte, from, to int) int")
	ops := operations(p)
	zero, below := p.constant(0), p.one()
	tile, step, to := base("tile"), pointer("from"), pointer("to")
	first, end := span("code", entryBytes)
	next, runEnd := GP64(), GP64()
	now, op := GP64(), GP32()

	Label("step")
	MOVQ(first, next)
	MOVQ(step, now)
	SHLQ(U8(vecShift), now)
	ADDQ(tile, now)
	// Each loop ends in a choice of its own, which the processor predicts better.
	loops := make([]string, len(ops))
	for i := range loops {
		loops[i] = newLabel("run")
	}
	choose := func() {
		MOVL(mem(next, 0), op)
		MOVL(mem(next, 4), runEnd.As32())
		ADDQ(U8(entryBytes), next)
		ADDQ(next, runEnd)
		search(op, loops, 0)
	}
	choose()
	for i, operation := range ops {
		Label(loops[i])
		d, a := halves(mem(next, 0))
		b, c := d, a // unused
		if operation.readsB {
			b, c = halves(mem(next, 8))
		}
		for part := range w.parts {
			at := func(from, slot reg.Register) Mem { return indexed(from, slot, w.offset(part)) }
			operation.write(operands{
				d: at(tile, d), a: at(tile, a), b: at(tile, b), c: at(tile, c),
				dNow: at(now, d), bNow: at(now, b),
			})
		}
		if operation.stops {
			w.stopIfBelow(indexed(tile, d, 0), zero, below)
		}
		ADDQ(U8(entryBytes), next)
		CMPQ(next, runEnd)
		JNE(LabelRef(loops[i]))
		CMPQ(next, end)
		JEQ(LabelRef("stepped"))
		choose()
	}
	Label("stepped")
	INCQ(step)
	CMPQ(step, to)
	JLT(LabelRef("step"))
	Label("stop")
	Store(step, ReturnIndex(0))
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

// halves loads two 32-bit offsets at once.
func halves(m Mem) (low, high reg.Register) {
	both, first := GP64(), GP64()
	MOVQ(m, both)
	MOVL(both.As32(), first.As32())
	SHRQ(U8(32), both)
	return first, both
}

// stopIfBelow jumps to the label stop unless every lane of a slot is at least zero.
func (w width) stopIfBelow(slot Mem, zero, below reg.VecPhysical) {
	const notAtMost = 0x16 // true for a NaN
	for part := range w.parts {
		if w.wide() {
			VCMPPD(U8(notAtMost), slot, zero, reg.K1)
			KORTESTB(reg.K1, reg.K1)
		} else {
			VCMPPD(U8(notAtMost), slot.Offset(w.offset(part)), zero, below)
			VTESTPD(below, below)
		}
		JNE(LabelRef("stop"))
	}
}
