package kernel

import (
	"math"

	"mcstudy/internal/fmath"
)

// A vectorFunction stores in dst a function of src, with the bits of package fmath.
// If a lane is zero, NaN or very large, it stores nothing and returns false.
type vectorFunction func(dst, src *Vec, constants []Vec) bool

var (
	sinConstants = newConstants(0, fmath.SinConstants())
	cosConstants = newConstants(1, fmath.SinConstants())
	expConstants = newConstants(0, fmath.ExpConstants())
)

// newConstants returns those of a vectorFunction, in the order that the generator
// repeats. quarters is the number of quarter turns to add to an angle.
func newConstants(quarters uint64, own []float64) []Vec {
	const rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	values := append([]float64{math.Copysign(0, -1), rounder, 1, 0.5, math.Float64frombits(quarters)}, own...)
	constants := Alloc[Vec](len(values))
	for i, x := range values {
		for lane := range Lanes {
			constants[i][lane] = x
		}
	}
	return constants
}

// TrySin stores fmath.Sin of src in dst, if the set has vector code for these values.
// It reports whether it did.
func (s *Set) TrySin(dst, src *Vec) bool { return s.sin != nil && s.sin(dst, src, sinConstants) }

// TryCos is the same for fmath.Cos.
func (s *Set) TryCos(dst, src *Vec) bool { return s.sin != nil && s.sin(dst, src, cosConstants) }

// TryExp is the same for fmath.Exp.
func (s *Set) TryExp(dst, src *Vec) bool { return s.exp != nil && s.exp(dst, src, expConstants) }
