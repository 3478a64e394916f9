package propodds

import (
	"math"
	"slices"

	"mcstudy/internal/fmath"
)

// resize returns s with length n. Old elements survive, so their buffers are reused.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s[:cap(s)], n-cap(s))
	}
	return s[:n]
}

// table returns t as the given number of columns of length n.
func table(t [][]float64, columns, n int) [][]float64 {
	t = resize(t, columns)
	for j := range t {
		t[j] = resize(t[j], n)
	}
	return t
}

func filled(s []float64, n int, v float64) []float64 {
	s = resize(s, n)
	for i := range s {
		s[i] = v
	}
	return s
}

// addScaled adds a x to y.
func addScaled(y []float64, a float64, x []float64) {
	x = x[:len(y)]
	for i := range y {
		y[i] += a * x[i]
	}
}

func scale(x []float64, a float64) {
	for i := range x {
		x[i] *= a
	}
}

// centre subtracts the mean of x and returns it. A constant becomes exactly zero.
func centre(x []float64) float64 {
	origin, sum := x[0], 0.0
	for _, v := range x {
		sum += v - origin
	}
	shift := sum / float64(len(x))
	for i, v := range x {
		x[i] = (v - origin) - shift
	}
	return origin + shift
}

const expSteps = 256

// expTable holds 2^(i/expSteps).
var expTable = func() (t [expSteps]float64) {
	for i := range t {
		t[i] = fmath.Pow(2, float64(i)/expSteps)
	}
	return t
}()

// exponentiate replaces each x, of magnitude below 700, by e**x to within two
// units in the last place. It runs on every row in every iteration, where
// fmath.Exp is too slow and the bits of math.Exp would depend on the processor.
func exponentiate(x []float64) {
	const (
		round  = 0x1.8p52 // adding it leaves the nearest integer in the low bits
		stepHi = 0x1.62e42feep-1 / expSteps
		stepLo = math.Ln2/expSteps - stepHi
	)
	for i, v := range x {
		k := v*(expSteps/math.Ln2) + round
		n := math.Float64bits(k)
		k -= round
		r := v - k*stepHi - k*stepLo
		t := math.Float64frombits(math.Float64bits(expTable[n%expSteps]) + n/expSteps<<52)
		r2 := r * r
		x[i] = t + t*(r+r2*(1./2+r*(1./6)+r2*(1./24)))
	}
}

func exp(x float64) float64 {
	v := [1]float64{x}
	exponentiate(v[:])
	return v[0]
}
