package kernel

import (
	"math"
	"unsafe"
)

// An Opcode is an operation on whole Vecs. No product is fused with a sum.
type Opcode uint32

// The operations of [Code], which the generator repeats. d, a, b and c are the slots
// of an [Instruction], and x[t] is the slot that lies as far past x as the step's number.
const (
	MulAdd    Opcode = iota // d = a*b + c
	Mul                     // d = a*b
	Add                     // d = a + b
	MulSub                  // d = c - a*b
	Advance                 // d[t] += a*b, then c += d[t]
	MulAddRow               // d = a*b[t] + c
	SetRow                  // d[t] = a*b, then c += d[t]
	Countdown               // d -= a*b, then stop unless every lane of d is at least 0
	Sqrt                    // d = sqrt(a)
	Max                     // d = max(a, b), as Go defines it
	Abs                     // d = |a|
	Div                     // d = a / b
	Min                     // d = min(a, b), as Go defines it
	Floor                   // d = floor(a)
)

// An Instruction applies an operation to slots, which count the Vecs of a tile.
type Instruction struct {
	Op           Opcode
	Dst, A, B, C int
}

// Code is instructions in the form that [Set.Execute] takes. Each run of them with
// one operation has a header, whose d is the operation and whose a is the run's
// length in bytes. In the other entries, slots are offsets in bytes.
type Code []entry

type entry struct{ d, a, b, c uint32 }

const (
	vecBytes   = uint32(unsafe.Sizeof(Vec{}))
	entryBytes = uint32(unsafe.Sizeof(entry{}))
)

// Assemble returns the code that does the instructions in order. It is quickest if
// neighbours have the same operation and do not wait for each other.
func Assemble(instructions []Instruction) (code Code) {
	offset := func(slot int) uint32 { return uint32(slot) * vecBytes }
	header := 0
	for i, in := range instructions {
		if i == 0 || in.Op != instructions[i-1].Op {
			header = len(code)
			code = append(code, entry{d: uint32(in.Op)})
		}
		code[header].a += entryBytes
		code = append(code, entry{offset(in.Dst), offset(in.A), offset(in.B), offset(in.C)})
	}
	return code
}

// Slots returns a tile as its Vecs.
func Slots(tile []Row) []Vec { return unsafe.Slice(&tile[0][0], len(tile)*Stride) }

func execute(tile []Row, code Code, from, to int) int {
	all := Slots(tile)
	for step := from; step < to; step++ {
		for rest := code; len(rest) > 0; {
			end := 1 + rest[0].a/entryBytes
			if !executeRun(all, Opcode(rest[0].d), rest[1:end], step) {
				return step
			}
			rest = rest[end:]
		}
	}
	return to
}

// executeRun does a run of one operation, and reports whether to go on.
func executeRun(all []Vec, op Opcode, run []entry, step int) bool {
	now := all[step:]
	for _, e := range run {
		d, a := &all[e.d/vecBytes], &all[e.a/vecBytes]
		b, c := &all[e.b/vecBytes], &all[e.c/vecBytes]
		switch op {
		case MulAdd:
			d.setMulAdd(a, b, c)
		case Mul:
			d.setMul(a, b)
		case Add:
			d.setAdd(a, b)
		case MulAddRow:
			d.setMulAdd(a, &now[e.b/vecBytes], c)
		case Advance:
			d = &now[e.d/vecBytes]
			d.setMulAdd(a, b, d)
			c.setAdd(c, d)
		case SetRow:
			d = &now[e.d/vecBytes]
			d.setMul(a, b)
			c.setAdd(c, d)
		case MulSub:
			d.setMulSub(a, b, c)
		case Countdown:
			d.setMulSub(a, b, d)
			for _, x := range d {
				if !(x >= 0) {
					return false
				}
			}
		default:
			d.setByLane(op, a, b)
		}
	}
	return true
}

// Add adds x to v.
func (v *Vec) Add(x *Vec) { v.setAdd(v, x) }

func (v *Vec) setAdd(a, b *Vec) {
	for i := 0; i < Lanes; i += 4 {
		v[i] = a[i] + b[i]
		v[i+1] = a[i+1] + b[i+1]
		v[i+2] = a[i+2] + b[i+2]
		v[i+3] = a[i+3] + b[i+3]
	}
}

func (v *Vec) setMul(a, b *Vec) {
	for i := range v {
		v[i] = float64(a[i] * b[i])
	}
}

func (v *Vec) setMulAdd(a, b, c *Vec) {
	for i := range v {
		v[i] = float64(a[i]*b[i]) + c[i]
	}
}

func (v *Vec) setMulSub(a, b, c *Vec) {
	for i := range v {
		v[i] = c[i] - float64(a[i]*b[i])
	}
}

func (v *Vec) setByLane(op Opcode, a, b *Vec) {
	for i := range v {
		switch op {
		case Sqrt:
			v[i] = math.Sqrt(a[i])
		case Max:
			v[i] = max(a[i], b[i])
		case Abs:
			v[i] = math.Abs(a[i])
		case Div:
			v[i] = a[i] / b[i]
		case Min:
			v[i] = min(a[i], b[i])
		case Floor:
			v[i] = math.Floor(a[i])
		}
	}
}
