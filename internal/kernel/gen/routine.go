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
	hornerStep        // result = result*a + b, which not every kernel has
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
