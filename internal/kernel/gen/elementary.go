package main

import "math"

// This file repeats the functions of package fmath step by step, with the same roundings.
// Each gives up on arguments that are rare and would need a case of their own.

const (
	ln2Hi     = 0x1.62e42feep-1
	ln2Lo     = math.Ln2 - ln2Hi
	halfPiHi  = 0x1.921fb54442d18p0
	halfPiMid = 0x1.1a62633145c07p-54
	halfPiLo  = math.Pi/2 - halfPiHi - halfPiMid

	mantissaBits = 52
	leastNormal  = 0x1p-1022
	maxExponent  = 700 // within which exp is a normal number
)

var one = number(1)

// series returns the coefficients from the term highest down to the term lowest.
func series(highest, lowest, stride int, coefficient func(k int) float64) (all []constant) {
	for k := highest; k >= lowest; k -= stride {
		all = append(all, number(coefficient(k)))
	}
	return all
}

// inverseFactorial is rounded once, as the factorials up to 22 are exact.
func inverseFactorial(k int) float64 {
	factorial := 1.0
	for i := 2; i <= k; i++ {
		factorial *= float64(i)
	}
	return 1 / factorial
}

var (
	expSeries   = series(13, 2, 1, inverseFactorial)
	sinhSeries  = series(19, 3, 2, inverseFactorial)
	coshSeries  = series(18, 4, 2, inverseFactorial)
	atanhSeries = series(23, 3, 2, func(k int) float64 { return 2 / float64(k) })
)

func (r *routine) horner(x value, coefficients []constant) value {
	var p value = coefficients[0]
	for _, c := range coefficients[1:] {
		p = r.fma(p, x, c)
	}
	return p
}

// round returns the whole number nearest to x, as a float and in the low bits of an integer.
func (r *routine) round(x value) (float, integer value) {
	const rounder = 0x1.8p52
	integer = r.add(x, number(rounder))
	return r.sub(integer, number(rounder)), integer
}

func (r *routine) exp(argument slot) value {
	x := r.load(argument)
	r.requireAtMost(r.abs(x), number(maxExponent))
	return r.expOfSum(x, number(0))
}

func (r *routine) expOfSum(hi, lo value) value {
	k, exponent := r.round(r.mul(hi, number(math.Log2E)))
	x := r.fms(k, number(ln2Hi), hi)
	xLo := r.fms(k, number(ln2Lo), lo)
	t := r.add(x, xLo)
	tail := r.horner(t, expSeries)
	rest := r.fma(r.mul(t, t), tail, xLo)
	sum := r.add(one, x)
	mantissa := r.add(sum, r.add(r.add(r.sub(one, sum), x), rest))
	return r.addIntegers(mantissa, r.shiftLeft(exponent, mantissaBits))
}

func (r *routine) log(argument slot) value {
	sum, rest := r.logAsSum(r.load(argument))
	return r.add(sum, rest)
}

func (r *routine) logAsSum(x value) (sum, rest value) {
	r.requireAtMost(number(leastNormal), x)
	r.requireAtMost(x, number(math.MaxFloat64))
	// x is m 2^e, with m from the root of 1/2 up to that of 2. Moving that root to 1 separates their bits.
	root := number(math.Sqrt2 / 2)
	moved := r.addIntegers(x, one-root)
	m := r.addIntegers(r.and(moved, constant(1<<mantissaBits-1)), root)
	e := r.sub(r.or(r.shiftRight(moved, mantissaBits), number(0x1p52)), number(0x1p52+1023))

	two := number(2)
	f := r.sub(m, one)
	divisor := r.add(two, f)
	s := r.div(f, divisor)
	sLo := r.div(r.fms(s, f, r.fms(two, s, f)), divisor)

	whole, twice := r.mul(e, number(ln2Hi)), r.add(s, s)
	sum = r.add(whole, twice)
	rest = r.fma(two, sLo, r.fma(e, number(ln2Lo), r.add(r.sub(whole, sum), twice)))
	s2 := r.mul(s, s)
	return sum, r.fma(r.mul(s, s2), r.horner(s2, atanhSeries), rest)
}

func (r *routine) pow(x, y slot) value {
	r.requireAtMost(number(leastNormal), r.abs(r.sub(y, number(2))))
	// A root of zero is common. There y stands in for x, so that only a positive y passes, and x is the result.
	isPlusZero := func() value { return r.and(r.addIntegers(^constant(0), x), r.negate(x)) }
	sum, rest := r.logAsSum(r.ifNegative(isPlusZero(), y, x))
	hi := r.add(sum, rest)
	lo := r.add(r.sub(sum, hi), rest)
	p := r.mul(hi, y)
	r.requireAtMost(r.abs(p), number(maxExponent))
	power := r.expOfSum(p, r.fma(lo, y, r.fma(hi, y, r.negate(p))))
	return r.ifNegative(isPlusZero(), x, power)
}

func (r *routine) tanh(x slot) value {
	const flat = 20 // from which the result is 1
	a := r.abs(x)
	r.requireAtMost(a, number(math.Inf(1)))
	a = r.ifNegative(r.sub(number(flat), a), number(flat), a)
	large := r.sub(one, r.div(number(2), r.add(r.expOfSum(r.add(a, a), number(0)), one)))

	z := r.mul(a, a)
	coshTail := r.fma(z, r.horner(z, coshSeries), number(0.5))
	quotient := r.div(r.mul(z, r.sub(coshTail, r.horner(z, sinhSeries))), r.fma(z, coshTail, one))
	isSmall := r.sub(a, number(0.75))
	return r.or(r.ifNegative(isSmall, r.fms(a, quotient, a), large), r.and(signBit, x))
}

// The sine is odd and the cosine even, to the bit, so both start from the size of x.
func (r *routine) sin(x slot) value {
	y, sign := r.shiftedSin(r.abs(x), 0)
	return r.xor(y, r.and(r.xor(sign, x), signBit))
}

func (r *routine) cos(x slot) value {
	y, sign := r.shiftedSin(r.abs(x), 1)
	return r.xor(y, r.and(sign, signBit))
}

// shiftedSin returns sin(a + quarters π/2), which is still to be negated where sign is negative.
func (r *routine) shiftedSin(a value, quarters constant) (y, sign value) {
	r.requireAtMost(a, number(1<<30))
	n, k := r.round(r.mul(a, number(2/math.Pi)))
	if quarters != 0 {
		k = r.addIntegers(k, quarters)
	}
	first := r.fms(n, number(halfPiHi), a)
	minusSecond := r.mul(n, number(halfPiMid))
	rest := r.fms(n, number(halfPiLo), r.fms(n, number(halfPiMid), minusSecond))
	// In both of these sums the first term is a multiple of the last place of the
	// second. So the error of rounding takes two steps, where twoSum takes five.
	sum := r.sub(first, minusSecond)
	rest = r.add(r.sub(r.sub(first, sum), minusSecond), rest)
	x := r.add(sum, rest)
	xLo := r.add(r.sub(sum, x), rest)

	minusZ := r.mul(r.negate(x), x)
	minusHalf := r.mul(minusZ, number(0.5))
	lead := func() value { return r.add(one, minusHalf) } // there are too few registers to keep it
	lost := r.add(r.sub(one, lead()), minusHalf)
	lost = r.fms(x, xLo, r.fms(number(0.5), r.fma(x, x, minusZ), lost))
	xLo = r.fma(minusHalf, xLo, xLo)
	tail := r.horner(minusZ, sinhSeries)
	sin := r.add(x, r.fma(r.mul(minusZ, x), tail, xLo))
	tail = r.horner(minusZ, coshSeries)
	cos := r.add(lead(), r.fma(r.mul(minusZ, minusZ), tail, lost))

	// Bit 0 of the quarter turns picks the cosine, and bit 1 changes the sign.
	return r.ifNegative(r.shiftLeft(k, 63), cos, sin), r.shiftLeft(k, 62)
}
