package main

import "slices"

// These repeat the layout of package kernel's Code, whose entries are 32-bit fields.
const (
	codeShift    = 5
	codeBytes    = 1 << codeShift
	fieldBytes   = 4
	dstField     = 1 // after the opcode, and before the operands
	abreastField = 7
	abreast      = 3
)

// operations holds package kernel's operations, in the order of their opcodes. The next opcode ends a step.
var operations = describeOperations()

func describeOperations() (all []*routine) {
	field := func(i int) slot { return slot{field: i} }
	now := func(s slot) slot { return slot{field: s.field, now: true} }
	y := field(dstField)
	a, b := field(2), field(3)
	c, d := field(4), field(5)
	e := field(6)

	var r *routine
	next := func() {
		r = new(routine)
		all = append(all, r)
	}
	move := func(increment func() value) {
		next()
		x, state := increment(), slot{field: y.field, past: steps * vecBytes}
		r.store(x, now(y))
		r.store(r.add(x, state), state)
	}
	assign := func(x func() value) {
		next()
		r.store(x(), y)
	}
	function := func(f func(r *routine, x slot) value) {
		assign(func() value { return f(r, a) })
		r.long = true
	}

	move(func() value { return r.add(r.mul(a, b), now(y)) })                               // Advance
	move(func() value { return r.add(r.mul(r.add(r.mul(a, b), r.mul(c, d)), e), now(y)) }) // AdvanceSum
	move(func() value { return r.mul(a, now(b)) })                                         // Diffuse
	move(func() value { return r.add(r.mul(a, now(b)), r.mul(c, d)) })                     // DiffuseAdd

	assign(func() value { // Countdown
		left := r.sub(y, r.mul(a, b))
		r.requireAtMost(number(0), left)
		return left
	})
	next() // Bound
	r.requireAtMost(r.abs(a), b)

	assign(func() value { return r.add(r.mul(a, b), c) })
	assign(func() value { return r.add(r.mul(a, now(b)), c) })
	assign(func() value { return r.mul(a, b) })
	assign(func() value { return r.mul(r.mul(a, b), c) })
	assign(func() value { return r.add(a, b) })
	assign(func() value { return r.abs(a) })
	assign(func() value { return r.unary(floor, a) })
	assign(func() value { return r.binary(maximum, a, r.load(b)) })
	assign(func() value { return r.binary(minimum, a, r.load(b)) })
	assign(func() value { return r.div(a, b) })
	assign(func() value { return r.unary(squareRoot, a) })

	function((*routine).exp)
	function((*routine).log)
	function((*routine).sin)
	function((*routine).cos)
	function((*routine).tanh)
	function(func(r *routine, x slot) value { return r.pow(x, b) })
	return all
}

// operationConstants is the table of the constants that the operations use.
var operationConstants = func() (table []uint64) {
	for _, r := range operations {
		for _, v := range values(r.steps) {
			if c, ok := v.(constant); ok && !slices.Contains(table, uint64(c)) {
				table = append(table, uint64(c))
			}
		}
	}
	return table
}()

// place returns that of a constant in the table.
func (c constant) place() int { return slices.Index(operationConstants, uint64(c)) }
