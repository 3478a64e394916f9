package main

import (
	"fmt"

	"mcstudy/internal/kernel/gen/arm64"
)

// neonSlots are the offsets of an instruction's slots. They count from tile or, at the current step, from now.
type neonSlots struct{ tile, now, d, a, b, c arm64.R }

// operations returns what writes each of package kernel's opcodes, in their order.
func (f neon) operations(s neonSlots, stop arm64.Label) []func() {
	x, y := f.Vs(neonParts), f.Vs(neonParts)
	zero, address := f.Constant(0), f.R()
	load := func(vec []arm64.V, from, slot arm64.R) {
		f.Op("ADD", slot, from, address)
		f.load(vec, address, 0)
	}
	store := func(from, slot arm64.R) {
		f.Op("ADD", slot, from, address)
		f.store(x, address, 0)
	}
	// with applies an instruction to x and a slot, and leaves the slot's address.
	with := func(instruction func(d, n, m arm64.V), from, slot arm64.R) {
		load(y, from, slot)
		each(instruction, x, x, y)
	}
	product := func(bFrom arm64.R) {
		load(x, s.tile, s.a)
		with(f.FMUL, bFrom, s.b)
	}
	binary := func(instruction func(d, n, m arm64.V)) func() {
		return func() {
			load(x, s.tile, s.a)
			with(instruction, s.tile, s.b)
			store(s.tile, s.d)
		}
	}
	unary := func(instruction func(d, n arm64.V)) func() {
		return func() {
			load(x, s.tile, s.a)
			for _, v := range x {
				instruction(v, v)
			}
			store(s.tile, s.d)
		}
	}
	mulAdd := func(bFrom arm64.R) {
		product(bFrom)
		with(f.FADD, s.tile, s.c)
		store(s.tile, s.d)
	}
	mulSub := func(c arm64.R) {
		product(s.tile)
		load(y, s.tile, c)
		each(f.FSUB, x, y, x)
		store(s.tile, s.d)
	}
	move := func() {
		store(s.now, s.d)
		with(f.FADD, s.tile, s.c)
		f.store(x, address, 0)
	}
	return []func(){
		func() { mulAdd(s.tile) },
		binary(f.FMUL),
		binary(f.FADD),
		func() { mulSub(s.c) },
		func() { // Advance
			product(s.tile)
			with(f.FADD, s.now, s.d)
			move()
		},
		func() { mulAdd(s.now) },
		func() { // SetRow
			product(s.tile)
			move()
		},
		func() { // Countdown
			mulSub(s.d)
			for _, v := range x {
				f.FCMGE(v, v, zero)
			}
			f.unlessAll(x, stop)
		},
		unary(f.FSQRT),
		binary(f.FMAX),
		unary(f.FABS),
		binary(f.FDIV),
		binary(f.FMIN),
		unary(f.FRINTM),
	}
}

// execute does the code once for each step. It picks a loop for each run of one operation.
func (f neon) execute() {
	s := neonSlots{tile: f.Base("tile"), now: f.R(), d: f.R(), a: f.R(), b: f.R(), c: f.R()}
	step, to := f.Param("from"), f.Param("to")
	first, end := f.span("code", entryBytes)
	next, runEnd := f.R(), f.R()
	stepped, stop := f.NewLabel("stepped"), f.NewLabel("stop")
	operations := f.operations(s, stop)
	loops := make([]arm64.Label, len(operations))
	for i := range loops {
		loops[i] = f.NewLabel("run")
	}
	loadTwo := func(offset int, low, high arm64.R) { f.Op("LDPW", next.At(offset), fmt.Sprintf("(%v, %v)", low, high)) }
	// Each loop ends in a choice of its own, which the processor predicts better.
	choose := func() {
		loadTwo(0, s.d, runEnd)
		f.advance(entryBytes, next)
		f.Op("ADD", next, runEnd)
		f.search(s.d, loops, 0)
	}

	start := f.Here("step")
	f.Op("MOVD", first, next)
	f.Op("ADD", step.Shifted(vecShift), s.tile, s.now)
	choose()
	for i, operation := range operations {
		f.Place(loops[i])
		loadTwo(0, s.d, s.a)
		loadTwo(8, s.b, s.c)
		operation()
		f.advance(entryBytes, next)
		f.If(next, "NE", runEnd, loops[i])
		f.If(next, "EQ", end, stepped)
		choose()
	}
	f.Place(stepped)
	f.Op("ADD", 1, step)
	f.If(step, "LT", to, start)
	f.Place(stop)
	f.Op("MOVD", step, f.Result())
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
