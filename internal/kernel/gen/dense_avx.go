package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// denseAVX is the denseMachine of amd64.
type denseAVX struct{}

func (r integerRegister) amd64() reg.Register {
	return []reg.Register{reg.RDI, reg.RSI, reg.RCX, reg.R14, reg.R15, reg.RAX, reg.RBX, reg.RDX,
		reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13}[r]
}

func (v vectorRegister) amd64() reg.Register { return reg.Vector.Lookup(reg.Index(v), reg.S256) }

func (a address) amd64() Mem {
	if a.index == noIndex {
		return mem(a.pointer.amd64(), 8*a.offset)
	}
	return Mem{Base: a.pointer.amd64(), Index: a.index.amd64(), Scale: 8, Disp: 8 * a.offset}
}

func (denseAVX) lanes() int { return 4 }

func (denseAVX) begin(name string, parameters []string) {
	TEXT(name, NOSPLIT, "func("+strings.Join(parameters, ", ")+" uint64)")
}

func (denseAVX) end() { leave() }

func (denseAVX) parameter(name string, to integerRegister) { Load(Param(name), to.amd64()) }

func (denseAVX) broadcastParameter(name string, to vectorRegister) {
	VBROADCASTSD(parameterAddress(name), to.amd64())
}

func (denseAVX) copy(from, to integerRegister)         { MOVQ(from.amd64(), to.amd64()) }
func (denseAVX) addConstant(c int, to integerRegister) { ADDQ(I32(c), to.amd64()) }

func (denseAVX) advance(elements, pointer integerRegister) {
	LEAQ(address{pointer, elements, 0}.amd64(), pointer.amd64())
}

func (denseAVX) label(name string) { Label(name) }
func (denseAVX) jump(label string) { JMP(LabelRef(label)) }

func (denseAVX) jumpIfBelow(r integerRegister, c int, label string) {
	CMPQ(r.amd64(), U8(c))
	JCS(LabelRef(label))
}

func (denseAVX) countDown(r integerRegister, label string) {
	DECQ(r.amd64())
	JNE(LabelRef(label))
}

func (denseAVX) zero(v vectorRegister)                     { VXORPD(v.amd64(), v.amd64(), v.amd64()) }
func (denseAVX) load(from address, to vectorRegister)      { VMOVUPD(from.amd64(), to.amd64()) }
func (denseAVX) broadcast(from address, to vectorRegister) { VBROADCASTSD(from.amd64(), to.amd64()) }
func (denseAVX) store(from vectorRegister, to address)     { VMOVUPD(from.amd64(), to.amd64()) }
func (denseAVX) multiply(a, b, to vectorRegister)          { VMULPD(b.amd64(), a.amd64(), to.amd64()) }
func (denseAVX) subtract(v, from vectorRegister)           { VSUBPD(v.amd64(), from.amd64(), from.amd64()) }
