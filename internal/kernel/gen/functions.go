package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func (w width) exp() { w.elementary("exp", describeExp) }
func (w width) sin() { w.elementary("sin", describeSin) }

const elementarySignature = "func(dst, src *byte, constants []byte) bool"

// elementary writes one of package kernel's vector functions.
func (w width) elementary(name string, function elementaryFunction) {
	p := w.function(name, elementarySignature)
	dst, src, constants := pointer("dst"), pointer("src"), base("constants")
	constant := func(i int) Mem { return mem(constants, i*vecBytes) }
	x, k, minusK := p.one(), p.one(), p.one()
	done := GP8()
	XORB(done, done)
	const equal, notAtMost = 0, 0x16
	declineIf := func(predicate uint8, limit Mem) {
		if w.wide() {
			VCMPPD(U8(predicate), limit, x, reg.K1)
			KORTESTB(reg.K1, reg.K1)
		} else {
			VCMPPD(U8(predicate), limit, x, k)
			VTESTPD(k, k)
		}
		JNE(LabelRef("end"))
	}
	for part := range w.parts {
		VMOVUPD(constant(signBit), x)
		VANDNPD(mem(src, w.offset(part)), x, x)
		declineIf(notAtMost, constant(bound))
		declineIf(equal, constant(signBit))
	}
	for part := range w.parts {
		VMOVUPD(mem(src, w.offset(part)), x)
		function.apply(avxArithmetic{&pool{width: w, used: p.used}, constants}, x, k, minusK)
		VMOVUPD(x, mem(dst, w.offset(part)))
	}
	INCB(done)
	Label("end")
	Store(done, ReturnIndex(0))
	leave()
}

// avxArithmetic is the arithmetic of AVX2 and AVX-512.
type avxArithmetic struct {
	pool      *pool
	constants reg.Register
}

func (m avxArithmetic) register() value          { return m.pool.one() }
func (m avxArithmetic) constant(place int) value { return mem(m.constants, place*vecBytes) }

func (avxArithmetic) copy(from, to value)            { VMOVUPD(from, to) }
func (avxArithmetic) add(a, b, to value)             { VADDPD(b, a, to) }
func (avxArithmetic) subtract(a, b, to value)        { VSUBPD(b, a, to) }
func (avxArithmetic) multiply(a, b, to value)        { VMULPD(b, a, to) }
func (avxArithmetic) addProduct(a, b, to value)      { VFMADD231PD(b, a, to) }
func (avxArithmetic) subtractProduct(a, b, to value) { VFNMADD231PD(b, a, to) }
func (avxArithmetic) productMinus(a, b, to value)    { VFMSUB231PD(b, a, to) }
func (avxArithmetic) xor(a, b, to value)             { VXORPD(b, a, to) }
func (avxArithmetic) and(a, b, to value)             { VANDPD(b, a, to) }
func (avxArithmetic) addIntegers(a, b, to value)     { VPADDQ(b, a, to) }

func (avxArithmetic) shiftLeft(a value, bits int, to value) { VPSLLQ(U8(bits), a, to) }

func (m avxArithmetic) copyWhereNegative(test, from, to value) {
	if m.pool.wide() {
		VPMOVQ2M(test, reg.K1)
		VMOVUPD(from, reg.K1, to)
	} else {
		VBLENDVPD(test, from, to, to)
	}
}

func (m avxArithmetic) horner(first, count int, x, y value) {
	VMOVUPD(m.constant(first), y)
	for i := 1; i < count; i++ {
		VFMADD213PD(m.constant(first+i), x, y)
	}
}
