package propodds

import (
	"slices"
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

// filled returns s with length n and every element v.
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

// scale multiplies x by a.
func scale(x []float64, a float64) {
	for i := range x {
		x[i] *= a
	}
}

// centre subtracts the mean of x and returns it. A constant becomes exactly zero.
func centre(x []float64) float64 {
	origin := x[0]
	var sum float64
	for _, v := range x {
		sum += v - origin
	}
	shift := sum / float64(len(x))
	for i, v := range x {
		x[i] = (v - origin) - shift
	}
	return origin + shift
}
