package main

import (
	"fmt"

	"mcstudy/internal/kernel/gen/arm64"
)

// execute does the code once for each step. Each operation has a loop, which goes on while the entries name it.
func (f neon) execute(constants string) {
	m := neonMachine{f: f, tile: f.Base("tile"), now: f.R(), address: f.R()}
	m.constants, m.giveUp = f.Copy(constants), f.NewLabel("stop")
	code, next := f.Base("code"), f.Param("first")
	step, to := f.Param("from"), f.Param("to")
	for range abreastField + 1 {
		m.fields = append(m.fields, f.R())
	}
	f.Op("ADD", next.Shifted(codeShift), code, next)
	loops := make([]arm64.Label, len(operations)+1)
	for i := range loops {
		loops[i] = f.NewLabel("run")
	}
	loadTwo := func(field int) {
		f.Op("LDPW", next.At(field*fieldBytes), fmt.Sprintf("(%v, %v)", m.fields[field], m.fields[field+1]))
	}

	start := f.Here("step")
	f.Op("ADD", step.Shifted(vecShift), m.tile, m.now)
	loadTwo(opField)
	choose := f.Here("choose")
	f.search(m.fields[opField], loops, 0)
	for i, r := range operations {
		f.Place(loops[i])
		needed := r.fields()
		for field := opField + 2; field <= needed[len(needed)-1]; field += 2 {
			loadTwo(field)
		}
		r.write(m, arm64.Vectors, neonParts)
		f.advance(codeBytes, next)
		loadTwo(opField)
		f.If(m.fields[opField], "EQ", i, loops[i])
		f.Op("B", choose)
	}
	f.Place(loops[len(operations)])
	f.Op("MOVD", code, next)
	f.Op("ADD", 1, step)
	f.If(step, "LT", to, start)

	f.Place(m.giveUp)
	f.Op("SUB", code, next)
	f.Op("LSR", codeShift, next)
	f.Op("MOVD", step, f.Result(0))
	f.Op("MOVD", next, f.Result(1))
	f.Op("RET")
}

// search jumps to labels[op-first], by bisection.
func (f neon) search(op arm64.R, labels []arm64.Label, first int) {
	if len(labels) == 1 {
		f.Op("B", labels[0])
		return
	}
	middle, upper := len(labels)/2, f.NewLabel("upper")
	f.If(op, "GE", first+middle, upper)
	f.search(op, labels[:middle], first)
	f.Place(upper)
	f.search(op, labels[middle:], first+middle)
}

// neonMachine is the routineMachine of NEON.
type neonMachine struct {
	f                  neon
	tile, now          arm64.R // now is as far past tile as the current step
	constants, address arm64.R
	fields             []arm64.R // of the current entry
	giveUp             arm64.Label
}

func vectors(registers []int) (vs []arm64.V) {
	for _, v := range registers {
		vs = append(vs, arm64.V(v))
	}
	return vs
}

// locate returns the address of a slot, but for its further bytes.
func (m neonMachine) locate(s slot) arm64.R {
	from := m.tile
	if s.now {
		from = m.now
	}
	m.f.Op("ADD", m.fields[s.field], from, m.address)
	return m.address
}

func (m neonMachine) load(from slot, to []int)  { m.f.Load(vectors(to), m.locate(from), from.past) }
func (m neonMachine) store(from []int, to slot) { m.f.Store(vectors(from), m.locate(to), to.past) }
func (neonMachine) flexible() bool              { return false }

func (m neonMachine) broadcast(c constant, to int) {
	m.f.Load([]arm64.V{arm64.V(to)}, m.constants, partBytes*c.place())
}

func (m neonMachine) copy(from, to int) {
	m.f.Op("VMOV", arm64.V(from).As("B16"), arm64.V(to).As("B16"))
}

func (m neonMachine) apply(s step, first, second, result, spare []int) {
	f := m.f
	a, b := vectors(first), vectors(second)
	to, free := vectors(result), vectors(spare)
	if s.op == requireAtMost {
		each(f.FCMGE, free[:neonParts], b, a)
		f.unlessAll(free[:neonParts], m.giveUp)
		return
	}
	binary := map[primitive]func(d, n, m arm64.V){
		add: f.FADD, subtract: f.FSUB, multiply: f.FMUL, divide: f.FDIV, maximum: f.FMAX, minimum: f.FMIN,
		and: f.AND, or: f.ORR, xor: f.EOR, addIntegers: f.ADD, addProduct: f.FMLA, subtractProduct: f.FMLS,
	}
	for i := range to {
		switch s.op {
		case squareRoot:
			f.FSQRT(to[i], a[i])
		case floor:
			f.FRINTM(to[i], a[i])
		case shiftLeft:
			f.Op("VSHL", s.bits, a[i].As("D2"), to[i].As("D2"))
		case shiftRight:
			f.Op("VUSHR", s.bits, a[i].As("D2"), to[i].As("D2"))
		case copyWhereNegative:
			f.CMLT(free[0], a[i])
			f.BIT(to[i], b[i], free[0])
		default:
			binary[s.op](to[i], a[i], b[i])
		}
	}
}

// unlessAll jumps to a label unless every lane of a mask is set. It changes the mask.
func (f neon) unlessAll(mask []arm64.V, to arm64.Label) {
	f.Scope(func() {
		each(f.AND, mask[:2], mask[:2], mask[2:])
		f.AND(mask[0], mask[0], mask[1])
		low, high := f.R(), f.R()
		f.Op("VMOV", mask[0].As("D[0]"), low)
		f.Op("VMOV", mask[0].As("D[1]"), high)
		f.Op("TST", low, high)
		f.Op("BEQ", to)
	})
}
