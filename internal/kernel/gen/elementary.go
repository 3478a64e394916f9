package main

// This file repeats the sine and exponential of package fmath step by step, once for all architectures.

// The places of the constants that every vector function has. Its own follow.
const (
	signBit = iota
	rounder
	one
	half
	quarters
	bound
	inverse // of the step by which the argument is reduced
	firstOwn
)

// A value is in registers, or is a constant. Only the second operand of an operation,
// or the source of a copy, may be a constant.
type value interface{ Asm() string }

// arithmetic is an instruction set, as far as these functions need one. Each operation is rounded once.
type arithmetic interface {
	register() value
	constant(place int) value
	copy(from, to value)
	copyWhereNegative(test, from, to value) // may change test

	add(a, b, to value)
	subtract(a, b, to value)
	multiply(a, b, to value)
	addProduct(a, b, to value)      // to += a*b
	subtractProduct(a, b, to value) // to -= a*b
	productMinus(a, b, to value)    // to = a*b - to
	// horner stores in y the polynomial in x with count constants from first, highest first.
	horner(first, count int, x, y value)

	and(a, b, to value)
	xor(a, b, to value)
	addIntegers(a, b, to value)
	shiftLeft(a value, bits int, to value)
}

// An elementaryFunction gets the argument x, the nearest whole number of steps in the
// low bits of k, and minus that number as minusK. It leaves the result in x.
type elementaryFunction func(m arithmetic, x, k, minusK value)

// apply replaces x by the function of x. k and minusK are spare registers.
func (function elementaryFunction) apply(m arithmetic, x, k, minusK value) {
	m.multiply(x, m.constant(inverse), k)
	m.add(k, m.constant(rounder), k)
	m.copy(m.constant(rounder), minusK)
	m.subtract(minusK, k, minusK)
	function(m, x, k, minusK)
}

func describeExp(m arithmetic, r, k, minusK value) {
	const ln2Hi, ln2Lo, series, terms = firstOwn, firstOwn + 1, firstOwn + 2, 12
	rest := m.register()
	t, u := m.register(), m.register()
	m.addProduct(minusK, m.constant(ln2Hi), r)
	m.multiply(minusK, m.constant(ln2Lo), rest)
	m.add(r, rest, t)
	m.horner(series, terms, t, u)
	m.multiply(t, t, t)
	m.addProduct(u, t, rest)
	m.copy(m.constant(one), u)
	m.add(u, r, t) // the sum
	m.subtract(u, t, u)
	m.add(u, r, u)
	m.add(u, rest, u)
	m.add(t, u, r)
	m.shiftLeft(k, 52, k)
	m.addIntegers(r, k, r)
}

func describeSin(m arithmetic, x, k, minusK value) {
	const hi, mid, lo = firstOwn, firstOwn + 1, firstOwn + 2 // the parts of π/2
	const sinSeries, sinTerms, cosTerms = firstOwn + 3, 9, 8
	r, rLo := m.register(), m.register()
	t, u := m.register(), m.register()
	twoSum := func(a, b, sum, lost value) {
		m.add(a, b, sum)
		m.subtract(sum, a, t)
		m.subtract(sum, t, u)
		m.subtract(a, u, u)
		m.subtract(b, t, t)
		m.add(u, t, lost)
	}
	second, rest := m.register(), m.register()
	sum := m.register()
	m.addProduct(minusK, m.constant(hi), x)
	m.multiply(minusK, m.constant(mid), second)
	m.copy(second, rest)
	m.productMinus(minusK, m.constant(mid), rest)
	m.addProduct(minusK, m.constant(lo), rest)
	twoSum(x, second, sum, second)
	m.add(second, rest, second)
	twoSum(sum, second, r, rLo)

	z, minusZ := second, rest
	halfZ := sum
	m.multiply(r, r, z)
	m.xor(z, m.constant(signBit), minusZ)
	m.multiply(z, m.constant(half), halfZ)
	m.horner(sinSeries, sinTerms, minusZ, t)
	m.multiply(minusZ, r, u)
	m.copy(rLo, x)
	m.subtractProduct(rLo, halfZ, x)
	m.addProduct(t, u, x)
	m.add(r, x, x) // the sine of r

	lead, cos := m.register(), m.register()
	m.copy(m.constant(one), cos)
	m.subtract(cos, halfZ, lead)
	m.subtract(cos, lead, cos)
	m.subtract(cos, halfZ, cos)
	m.copy(minusZ, u)
	m.addProduct(r, r, u)
	m.subtractProduct(u, m.constant(half), cos)
	m.subtractProduct(rLo, r, cos)
	m.horner(sinSeries+sinTerms, cosTerms, minusZ, t)
	m.multiply(z, z, u)
	m.addProduct(t, u, cos)
	m.add(lead, cos, cos)

	// Bit 0 of the quarter turns picks the cosine, and bit 1 changes the sign.
	m.addIntegers(k, m.constant(quarters), k)
	m.shiftLeft(k, 63, t)
	m.copyWhereNegative(t, cos, x)
	m.shiftLeft(k, 62, k)
	m.and(k, m.constant(signBit), k)
	m.xor(x, k, x)
}
