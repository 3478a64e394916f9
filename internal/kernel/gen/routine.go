package main

import (
	"math"
	"slices"
)

// A routine is arithmetic without branches on the slots of one instruction. It is
// described once, and then written for each instruction set.
type routine struct {
	steps []step
	long  bool // so that it gains from running beside others
}

// A primitive is what one step does in each lane. Each result is rounded once.
type primitive int

const (
	load primitive = iota
	store
	requireAtMost // gives up the routine unless a <= b in every lane

	add
	subtract
	multiply
	divide
	maximum // as Go defines it
	minimum
	squareRoot
	floor

	and
	or
	xor
	addIntegers
	shiftLeft
	shiftRight

	// These change their result, which starts as a third operand.
	addProduct        // result += a*b
	subtractProduct   // result -= a*b
	hornerStep        // result = result*a + b, which only a flexible machine gets
	copyWhereNegative // result = b where a has its sign bit set
)

type step struct {
	op    primitive
	a, b  value
	start value // of a result that the primitive changes
	bits  int   // of a shift
}

// A value is a constant, a slot, or the result of a step.
type value interface{ isValue() }

type (
	constant uint64 // its bits
	result   int    // the place of its step
)

// A slot is a Vec in the tile, which is read or written where a step names it.
type slot struct {
	field int  // of the instruction, which holds the slot's offset
	now   bool // whether to go on by the number of the current step
	past  int  // further bytes
}

func (constant) isValue() {}
func (result) isValue()   {}
func (slot) isValue()     {}

func number(x float64) constant { return constant(math.Float64bits(x)) }

const signBit constant = 1 << 63

func (r *routine) do(s step) value {
	r.steps = append(r.steps, s)
	return result(len(r.steps) - 1)
}

func (r *routine) unary(op primitive, a value) value     { return r.do(step{op: op, a: a}) }
func (r *routine) binary(op primitive, a, b value) value { return r.do(step{op: op, a: a, b: b}) }

func (r *routine) load(s slot) value        { return r.unary(load, s) }
func (r *routine) store(x value, to slot)   { r.binary(store, x, to) }
func (r *routine) requireAtMost(a, b value) { r.binary(requireAtMost, a, b) }

func (r *routine) add(a, b value) value         { return r.binary(add, a, b) }
func (r *routine) sub(a, b value) value         { return r.binary(subtract, a, b) }
func (r *routine) mul(a, b value) value         { return r.binary(multiply, a, b) }
func (r *routine) div(a, b value) value         { return r.binary(divide, a, b) }
func (r *routine) and(a, b value) value         { return r.binary(and, a, b) }
func (r *routine) or(a, b value) value          { return r.binary(or, a, b) }
func (r *routine) xor(a, b value) value         { return r.binary(xor, a, b) }
func (r *routine) addIntegers(a, b value) value { return r.binary(addIntegers, a, b) }
func (r *routine) abs(a value) value            { return r.and(^signBit, a) }
func (r *routine) negate(a value) value         { return r.xor(signBit, a) }

func (r *routine) shiftLeft(a value, bits int) value {
	return r.do(step{op: shiftLeft, a: a, bits: bits})
}
func (r *routine) shiftRight(a value, bits int) value {
	return r.do(step{op: shiftRight, a: a, bits: bits})
}

// fma returns a*b + c, and fms returns c - a*b.
func (r *routine) fma(a, b, c value) value { return r.do(step{op: addProduct, a: a, b: b, start: c}) }
func (r *routine) fms(a, b, c value) value {
	return r.do(step{op: subtractProduct, a: a, b: b, start: c})
}

// ifNegative returns yes where test has its sign bit set, and no elsewhere.
func (r *routine) ifNegative(test, yes, no value) value {
	return r.do(step{op: copyWhereNegative, a: test, b: yes, start: no})
}

// values returns all that the steps name.
func values(steps []step) (all []value) {
	for _, s := range steps {
		all = append(all, s.a, s.b, s.start)
	}
	return slices.DeleteFunc(all, func(v value) bool { return v == nil })
}

// fields returns those of the instruction that the routine needs.
func (r *routine) fields() (fields []int) {
	for _, v := range values(r.steps) {
		if s, ok := v.(slot); ok {
			fields = append(fields, s.field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// A routineMachine is an instruction set, as far as routines need one. Registers are numbers.
// A value takes several of them: the parts of a Vec, or the Vecs of instructions that run abreast.
type routineMachine interface {
	load(from slot, to []int)
	store(from []int, to slot)
	broadcast(c constant, to int)
	copy(from, to int)
	// flexible reports whether apply has hornerStep, and takes a slot as a step's b. It then gets no registers for b.
	flexible() bool
	// apply writes any other step. The registers of to may be those of a or b. It may change those of free.
	apply(s step, a, b, to, free []int)
}

// An allocator gives registers to the values of a routine while it is written.
type allocator struct {
	routineMachine
	size int // registers to a value
	free []int
	held map[value][]int
}

// write writes the routine with the given number of registers, of which each value takes size.
func (r *routine) write(m routineMachine, registers, size int) {
	w := &allocator{routineMachine: m, size: size, held: make(map[value][]int)}
	for i := range registers {
		w.free = append(w.free, i)
	}
	for i, s := range r.steps {
		later := values(r.steps[i+1:])
		w.step(s, result(i), func(v value) bool {
			_, isResult := v.(result)
			return isResult && slices.Contains(later, v)
		})
	}
}

// step writes one step. isNeeded tells the values that must stay in their registers after it.
func (w *allocator) step(s step, name result, isNeeded func(value) bool) {
	releaseOperands := func() {
		for _, v := range values([]step{s}) {
			if !isNeeded(v) {
				w.free = append(w.free, slices.Compact(slices.Clone(w.held[v]))...)
				delete(w.held, v)
			}
		}
		slices.Sort(w.free)
	}
	if s.op == load {
		w.held[name] = w.copyOf(s.a)
		return
	}
	if _, shared := s.start.(constant); shared && s.op == addProduct && w.flexible() && !isNeeded(s.a) {
		s = step{op: hornerStep, start: s.a, a: s.b, b: s.start} // which loads the constant only once
	}
	a := w.registersOf(s.a)
	var b []int
	if _, isSlot := s.b.(slot); s.b != nil && !(isSlot && (s.op == store || w.flexible())) {
		b = w.registersOf(s.b)
	}
	switch {
	case s.op == store:
		w.store(a, s.b.(slot))
	case s.op == requireAtMost:
		w.apply(s, a, b, nil, w.free)
	default:
		w.held[name] = w.destination(s, isNeeded)
		w.apply(s, a, b, w.held[name], w.free)
	}
	releaseOperands()
}

// destination returns the registers for a step's result. If it can, it takes over those of an operand.
func (w *allocator) destination(s step, isNeeded func(value) bool) []int {
	candidates := []value{s.a, s.b}
	if s.start != nil {
		candidates = []value{s.start}
	}
	for _, v := range candidates {
		if _, shared := v.(constant); !shared && w.held[v] != nil && !isNeeded(v) {
			registers := w.held[v]
			delete(w.held, v)
			return registers
		}
	}
	if s.start != nil {
		return w.copyOf(s.start)
	}
	return w.take(w.size)
}

func (w *allocator) take(n int) []int {
	if n > len(w.free) {
		panic("out of vector registers")
	}
	taken := slices.Clone(w.free[:n])
	w.free = w.free[n:]
	return taken
}

// registersOf returns those of a value, after loading it if need be. A constant repeats a single one.
func (w *allocator) registersOf(v value) []int {
	if w.held[v] != nil {
		return w.held[v]
	}
	if c, ok := v.(constant); ok {
		w.held[v] = slices.Repeat(w.take(1), w.size)
		w.broadcast(c, w.held[v][0])
	} else {
		w.held[v] = w.copyOf(v)
	}
	return w.held[v]
}

// copyOf returns new registers that hold a value.
func (w *allocator) copyOf(v value) []int {
	registers := w.take(w.size)
	switch v := v.(type) {
	case slot:
		w.load(v, registers)
	case constant:
		for _, to := range registers {
			w.broadcast(v, to)
		}
	case result:
		for i, to := range registers {
			w.copy(w.held[v][i], to)
		}
	}
	return registers
}
