package main

import (
	"fmt"

	"mcstudy/internal/kernel/gen/arm64"
)

// elementary writes one of package kernel's vector functions. It takes as many
// parts of the Vec together as the function leaves registers for.
func (f neon) elementary(function elementaryFunction, together int) {
	dst, src := f.Param("dst"), f.Param("src")
	constants, done := f.Base("constants"), f.Copy(0)
	end := f.NewLabel("end")
	f.Scope(func() {
		size, small := f.Vs(neonParts), f.Vs(neonParts)
		limit, zero := f.Vs(1), f.Constant(0)
		f.load(size, src, 0)
		f.Load(limit, constants, bound*vecBytes)
		for part, x := range size {
			f.FABS(x, x)
			f.FCMGE(small[part], limit[0], x)
			f.FCMGT(x, x, zero)
		}
		each(f.AND, small, small, size)
		f.unlessAll(small, end)
	})
	m := neonArithmetic{f: f, constants: constants, spare: f.Vs(together)}
	x := m.register()
	k, minusK := m.register(), m.register()
	f.Repeat(neonParts/together, func() {
		f.Load(m.in(x), src, 0)
		function.apply(m, x, k, minusK)
		f.Store(m.in(x), dst, 0)
		f.advance(together*partBytes, src, dst)
	})
	f.Op("MOVD", 1, done)
	f.Place(end)
	f.Op("MOVB", done, f.Result())
	f.Op("RET")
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

// neonArithmetic is the arithmetic of NEON, on several registers at once.
type neonArithmetic struct {
	f         neon
	constants arm64.R
	spare     []arm64.V // for the latest constant
}

// These are its values. They have Asm only so as to be values, like the operands of avo.
type (
	neonRegisters []arm64.V
	neonConstant  int // an offset from constants
)

func (r neonRegisters) Asm() string { return fmt.Sprint(r[0], "-", r[len(r)-1]) }
func (c neonConstant) Asm() string  { return fmt.Sprint(int(c)) }

func (m neonArithmetic) register() value        { return neonRegisters(m.f.Vs(len(m.spare))) }
func (neonArithmetic) constant(place int) value { return neonConstant(place * vecBytes) }

// in returns the registers that hold a value, after loading it if it is a constant.
func (m neonArithmetic) in(v value) []arm64.V {
	if registers, ok := v.(neonRegisters); ok {
		return registers
	}
	m.copy(v, neonRegisters(m.spare))
	return m.spare
}

func (m neonArithmetic) copy(from, to value) {
	if offset, ok := from.(neonConstant); ok {
		m.f.Load(m.in(to), m.constants, int(offset))
		return
	}
	for part, v := range m.in(from) {
		m.f.Op("VMOV", v.As("B16"), m.in(to)[part].As("B16"))
	}
}

func (m neonArithmetic) do(instruction func(d, n, m arm64.V), a, b, to value) {
	each(instruction, m.in(to), m.in(a), m.in(b))
}

func (m neonArithmetic) add(a, b, to value)             { m.do(m.f.FADD, a, b, to) }
func (m neonArithmetic) subtract(a, b, to value)        { m.do(m.f.FSUB, a, b, to) }
func (m neonArithmetic) multiply(a, b, to value)        { m.do(m.f.FMUL, a, b, to) }
func (m neonArithmetic) addProduct(a, b, to value)      { m.do(m.f.FMLA, a, b, to) }
func (m neonArithmetic) subtractProduct(a, b, to value) { m.do(m.f.FMLS, a, b, to) }
func (m neonArithmetic) and(a, b, to value)             { m.do(m.f.AND, a, b, to) }
func (m neonArithmetic) xor(a, b, to value)             { m.do(m.f.EOR, a, b, to) }
func (m neonArithmetic) addIntegers(a, b, to value)     { m.do(m.f.ADD, a, b, to) }

func (m neonArithmetic) productMinus(a, b, to value) {
	for _, v := range m.in(to) {
		m.f.FNEG(v, v)
	}
	m.addProduct(a, b, to)
}

func (m neonArithmetic) shiftLeft(a value, bits int, to value) {
	for part, v := range m.in(a) {
		m.f.Op("VSHL", bits, v.As("D2"), m.in(to)[part].As("D2"))
	}
}

func (m neonArithmetic) copyWhereNegative(test, from, to value) {
	for _, v := range m.in(test) {
		m.f.CMLT(v, v)
	}
	m.do(m.f.BIT, from, test, to)
}

// horner goes back and forth between y and the spare registers, since FMLA overwrites the constant.
func (m neonArithmetic) horner(first, count int, x, y value) {
	sum, next := y, value(neonRegisters(m.spare))
	if count%2 == 0 {
		sum, next = next, sum
	}
	m.copy(m.constant(first), sum)
	for i := 1; i < count; i++ {
		m.copy(m.constant(first+i), next)
		m.addProduct(sum, x, next)
		sum, next = next, sum
	}
}
