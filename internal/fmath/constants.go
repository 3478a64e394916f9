package fmath

import (
	"math"
	"slices"
)

// SinConstants returns what vector code needs to repeat the steps of [Sin] and [Cos]:
// the largest argument that they reduce in floating point, 2/π, the three parts of
// π/2, and the 9 and 8 coefficients of the two series.
func SinConstants() []float64 {
	return slices.Concat([]float64{1 << 30, 2 / math.Pi, halfPiHi, halfPiMid, halfPiLo}, sinhSeries[:], coshSeries[:])
}

// ExpConstants is the same for [Exp]: a bound on arguments within which the result is a
// normal number, 1/log 2, the two parts of log 2, and the 12 coefficients of the series.
func ExpConstants() []float64 {
	return slices.Concat([]float64{700, math.Log2E, ln2Hi, ln2Lo}, expSeries[:])
}
