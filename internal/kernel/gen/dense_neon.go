package main

import (
	"strings"

	"mcstudy/internal/kernel/gen/arm64"
)

// denseNEON is the denseMachine of arm64.
type denseNEON struct {
	file *arm64.File
	f    *arm64.Function
}

// scratch is the first integer register that describeDense leaves free.
const scratch arm64.R = 14

// base returns a register with the address, apart from its offset.
func (m *denseNEON) base(a address) arm64.R {
	if a.index == noIndex {
		return arm64.R(a.pointer)
	}
	m.f.Op("ADD", arm64.R(a.index).Shifted(3), arm64.R(a.pointer), scratch)
	return scratch
}

func (m *denseNEON) lanes() int { return 2 }

func (m *denseNEON) begin(name string, parameters []string) {
	m.f = m.file.Function(name, "func("+strings.Join(parameters, ", ")+" uint64)")
}

func (m *denseNEON) end() { m.f.Op("RET") }

func (m *denseNEON) parameter(name string, to integerRegister) {
	m.f.Op("MOVD", m.f.Argument(name), arm64.R(to))
}

func (m *denseNEON) broadcastParameter(name string, to vectorRegister) {
	m.f.Op("MOVD", m.f.Argument(name), scratch)
	m.f.Op("VDUP", scratch, arm64.V(to).As("D2"))
}

func (m *denseNEON) copy(from, to integerRegister)         { m.f.Op("MOVD", arm64.R(from), arm64.R(to)) }
func (m *denseNEON) addConstant(c int, to integerRegister) { m.f.Op("ADD", c, arm64.R(to)) }

func (m *denseNEON) advance(elements, pointer integerRegister) {
	m.f.Op("ADD", arm64.R(elements).Shifted(3), arm64.R(pointer))
}

func (m *denseNEON) label(name string) { m.f.Place(arm64.Label(name)) }
func (m *denseNEON) jump(label string) { m.f.Op("B", label) }

func (m *denseNEON) jumpIfBelow(r integerRegister, c int, label string) {
	m.f.If(arm64.R(r), "LO", c, arm64.Label(label))
}

func (m *denseNEON) countDown(r integerRegister, label string) {
	m.f.Op("SUBS", 1, arm64.R(r))
	m.f.Op("BNE", label)
}

func (m *denseNEON) zero(v vectorRegister) { m.f.EOR(arm64.V(v), arm64.V(v), arm64.V(v)) }

func (m *denseNEON) load(from address, to vectorRegister) {
	m.f.Op("FMOVQ", m.base(from).At(8*from.offset), arm64.V(to))
}

// broadcast takes no offset, and the row operation has none there.
func (m *denseNEON) broadcast(from address, to vectorRegister) {
	m.f.Op("VLD1R", "("+m.base(from).String()+")", "["+arm64.V(to).As("D2")+"]")
}

func (m *denseNEON) store(from vectorRegister, to address) {
	m.f.Op("FMOVQ", arm64.V(from), m.base(to).At(8*to.offset))
}

func (m *denseNEON) multiply(a, b, to vectorRegister) { m.f.FMUL(arm64.V(to), arm64.V(a), arm64.V(b)) }
func (m *denseNEON) subtract(v, from vectorRegister) {
	m.f.FSUB(arm64.V(from), arm64.V(from), arm64.V(v))
}
