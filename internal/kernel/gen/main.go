// Gen writes the AVX2, AVX-512 and NEON versions of package kernel's loops, and the
// fitter's row operation. It is a module of its own, so that installing the program never needs avo.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"

	"mcstudy/internal/kernel/gen/arm64"
)

// These repeat package kernel's constants and the sizes of its types.
const (
	steps      = 16
	panel      = 15
	interleave = 4
	layerBits  = 11
	rectangles = 2045

	vecShift   = 6
	vecBytes   = 1 << vecShift
	rowBytes   = (steps + 1) * vecBytes
	entryBytes = 16 // a Draw, Decay or Term, whose float64 is its second word
)

// width is an instruction set. A Vec takes one AVX-512 register or two of AVX2.
type width struct {
	name      string
	parts     int   // registers to a Vec
	registers int   // vector registers
	block     int   // side of a register block of products
	chains    []int // how many processes decay side by side, to hide latency
	sharing   []int // the same, where their terms have one source
	prefetch  bool  // whether products fetch ahead, which gains nothing with AVX-512
	scalar    bool  // a register holds one lane, for serial tiles
}

func main() {
	dense := flag.Bool("dense", false, "write the loops of package dense")
	neonOut := flag.String("neon", "", "write arm64 assembly to this `file`, and none for amd64")
	flag.Parse()
	if *neonOut != "" {
		var file arm64.File
		if *dense {
			describeDense(&denseNEON{file: &file})
		} else {
			describeNEON(&file)
		}
		if err := os.WriteFile(*neonOut, file.Bytes(), 0o644); err != nil {
			log.Fatal(err)
		}
		return
	}
	ConstraintExpr("!purego")
	if *dense {
		describeDense(denseAVX{})
	} else {
		describeKernel()
	}
	Generate()
}

func describeKernel() {
	constants := GLOBL("constants", RODATA|NOPTR)
	for i, bits := range operationConstants {
		DATA(8*i, U64(bits))
	}
	for _, w := range []width{
		{name: "AVX2", parts: 2, registers: 16, block: 3, chains: []int{3, 2, 1}, sharing: []int{3}, prefetch: true},
		{name: "AVX512", parts: 1, registers: 32, block: 5, chains: []int{9, 6, 4, 3, 2, 1}, sharing: []int{6, 5, 4}},
	} {
		w.normals()
		w.decay()
		w.decayCombine(false)
		if w.wide() { // AVX2 has too few registers
			w.decayCombine(true)
		}
		w.combine()
		w.recur()
		w.norms()
		w.drop()
		w.products()
		w.execute(constants)
	}
	scalar := width{name: "Scalar", parts: 1, registers: 16, chains: []int{6, 4, 3, 2, 1}, scalar: true}
	scalar.decay()
	scalar.recur()
}

func (w width) wide() bool { return w.parts == 1 && !w.scalar }

// offset returns the place of the i'th register's worth of a row.
func (w width) offset(i int) int { return i * vecBytes / w.parts }

// function starts a function. Only the sizes in its signature matter.
func (w width) function(name, signature string) *pool {
	TEXT(name+w.name, 0, signature)
	return &pool{width: w}
}

func leave() {
	VZEROUPPER()
	RET()
}

// pool hands out physical vector registers. Avo's own allocator could give AVX2
// code a register that only AVX-512 has.
type pool struct {
	width
	used int
}

func (p *pool) one() reg.VecPhysical {
	if p.used == p.registers {
		panic("out of vector registers")
	}
	p.used++
	return p.vector(p.used - 1)
}

// vector returns the vector register with the given number.
func (w width) vector(number int) reg.VecPhysical {
	size := reg.S256
	if w.wide() {
		size = reg.S512
	} else if w.scalar {
		size = reg.S128
	}
	return reg.Vector.Lookup(reg.Index(number), size).(reg.VecPhysical)
}

func (p *pool) take(n int) []reg.VecPhysical {
	regs := make([]reg.VecPhysical, n)
	for i := range regs {
		regs[i] = p.one()
	}
	return regs
}

// constant returns a register with the given bits in each lane.
func (p *pool) constant(bits uint64) reg.VecPhysical {
	v, g := p.one(), GP64()
	MOVQ(U64(bits), g)
	if p.wide() {
		VPBROADCASTQ(g, v)
	} else {
		VMOVQ(g, v.AsX())
		VPBROADCASTQ(v.AsX(), v)
	}
	return v
}

func (p *pool) broadcastParam(name string) reg.VecPhysical {
	v := p.one()
	VBROADCASTSD(parameterAddress(name), v)
	return v
}

func parameterAddress(name string) Mem {
	param, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return param.Addr
}

func pointer(name string) reg.Register { return Load(Param(name), GP64()) }
func base(name string) reg.Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }

// span returns the start and end of a slice whose elements have the given size.
func span(name string, size int) (start, end reg.Register) {
	start, end = base(name), length(name)
	IMUL3Q(U32(size), end, end)
	ADDQ(start, end)
	return start, end
}

func mem(base reg.Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func clone(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// rowAddress returns the address of the row whose number is at index.
func rowAddress(tile reg.Register, index Mem) reg.Register {
	row := GP64()
	IMUL3Q(U32(rowBytes), index, row)
	ADDQ(tile, row)
	return row
}

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprintf("%s%d", name, labels)
}

// until repeats body, at least once, advancing r by stride until it reaches end.
func until(r reg.Register, stride int, end Op, body func()) {
	loop := newLabel("loop")
	Label(loop)
	body()
	ADDQ(U32(stride), r)
	CMPQ(r, end)
	JNE(LabelRef(loop))
}

// count runs body for offsets 0, stride, ... below to. A loop of one
// turn is left out.
func count(to, stride int, body func(offset reg.Register)) {
	offset := GP64()
	XORQ(offset, offset)
	if stride == to {
		body(offset)
		return
	}
	until(offset, stride, U32(to), func() { body(offset) })
}

func indexed(base, index reg.Register, offset int) Mem {
	return Mem{Base: base, Index: index, Scale: 1, Disp: offset}
}
