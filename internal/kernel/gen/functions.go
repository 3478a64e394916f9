package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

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

// elementary writes a function that repeats one of package fmath step by step. body
// gets the argument x, the nearest whole number of steps in the low bits of k, and
// minus that number as minusK. It leaves the result in x.
func (w width) elementary(name string, body func(p *pool, constant func(int) Mem, x, k, minusK reg.VecPhysical)) {
	p := w.function(name, "func(dst, src *byte, constants []byte) bool")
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
		VMULPD(constant(inverse), x, k)
		VADDPD(constant(rounder), k, k)
		VMOVUPD(constant(rounder), minusK)
		VSUBPD(k, minusK, minusK)
		body(&pool{width: w, used: p.used}, constant, x, k, minusK)
		VMOVUPD(x, mem(dst, w.offset(part)))
	}
	INCB(done)
	Label("end")
	Store(done, ReturnIndex(0))
	leave()
}

// horner stores in y the polynomial in x with the given constants, highest first.
func horner(constant func(int) Mem, first, count int, x, y reg.VecPhysical) {
	VMOVUPD(constant(first), y)
	for i := 1; i < count; i++ {
		VFMADD213PD(constant(first+i), x, y)
	}
}

func (w width) exp() {
	const ln2Hi, ln2Lo, series, terms = firstOwn, firstOwn + 1, firstOwn + 2, 12
	w.elementary("exp", func(p *pool, constant func(int) Mem, r, k, minusK reg.VecPhysical) {
		rest, t, u := p.one(), p.one(), p.one()
		VFMADD231PD(constant(ln2Hi), minusK, r)
		VMULPD(constant(ln2Lo), minusK, rest)
		VADDPD(rest, r, t)
		horner(constant, series, terms, t, u)
		VMULPD(t, t, t)
		VFMADD231PD(t, u, rest)
		VMOVUPD(constant(one), u)
		VADDPD(r, u, t) // the sum
		VSUBPD(t, u, u)
		VADDPD(r, u, u)
		VADDPD(rest, u, u)
		VADDPD(u, t, r)
		VPSLLQ(U8(52), k, k)
		VPADDQ(k, r, r)
	})
}

func (w width) sin() {
	const hi, mid, lo = firstOwn, firstOwn + 1, firstOwn + 2 // the parts of π/2
	const sinSeries, sinTerms, cosTerms = firstOwn + 3, 9, 8
	w.elementary("sin", func(p *pool, constant func(int) Mem, x, k, minusK reg.VecPhysical) {
		r, rLo := p.one(), p.one()
		t, u := p.one(), p.one()
		twoSum := func(a, b, sum, lost reg.VecPhysical) {
			VADDPD(b, a, sum)
			VSUBPD(a, sum, t)
			VSUBPD(t, sum, u)
			VSUBPD(u, a, u)
			VSUBPD(t, b, t)
			VADDPD(t, u, lost)
		}
		second, rest, sum := p.one(), p.one(), p.one()
		VFMADD231PD(constant(hi), minusK, x)
		VMULPD(constant(mid), minusK, second)
		VMOVUPD(second, rest)
		VFMSUB231PD(constant(mid), minusK, rest)
		VFMADD231PD(constant(lo), minusK, rest)
		twoSum(x, second, sum, second)
		VADDPD(rest, second, second)
		twoSum(sum, second, r, rLo)

		z, minusZ, halfZ := second, rest, sum
		VMULPD(r, r, z)
		VXORPD(constant(signBit), z, minusZ)
		VMULPD(constant(half), z, halfZ)
		horner(constant, sinSeries, sinTerms, minusZ, t)
		VMULPD(r, minusZ, u)
		VMOVUPD(rLo, x)
		VFNMADD231PD(halfZ, rLo, x)
		VFMADD231PD(u, t, x)
		VADDPD(x, r, x) // the sine of r

		lead, cos := p.one(), p.one()
		VMOVUPD(constant(one), cos)
		VSUBPD(halfZ, cos, lead)
		VSUBPD(lead, cos, cos)
		VSUBPD(halfZ, cos, cos)
		VMOVUPD(minusZ, u)
		VFMADD231PD(r, r, u)
		VFNMADD231PD(constant(half), u, cos)
		VFNMADD231PD(r, rLo, cos)
		horner(constant, sinSeries+sinTerms, cosTerms, minusZ, t)
		VMULPD(z, z, u)
		VFMADD231PD(u, t, cos)
		VADDPD(cos, lead, cos)

		// Bit 0 of the quarter turns picks the cosine, and bit 1 changes the sign.
		VPADDQ(constant(quarters), k, k)
		VPSLLQ(U8(63), k, t)
		if w.wide() {
			VPMOVQ2M(t, reg.K1)
			VMOVUPD(cos, reg.K1, x)
		} else {
			VBLENDVPD(t, cos, x, x)
		}
		VPSLLQ(U8(62), k, k)
		VANDPD(constant(signBit), k, k)
		VXORPD(k, x, x)
	})
}
