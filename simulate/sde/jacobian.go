package sde

import (
	"math"
	"slices"

	"mcstudy/internal/fmath"
	"mcstudy/internal/formula"
)

// A jacobian sums the derivatives of the drifts by the states, over some samples.
type jacobian struct {
	drifts   []*Formula
	rows     [][]derivative // of each drift, by the states that it reads, in order
	samples  float64
	gradient []float64
}

type derivative struct {
	process      int
	sum, squares float64
}

func newJacobian(drifts []*Formula) *jacobian {
	j := &jacobian{drifts: drifts, gradient: make([]float64, FirstState+len(drifts))}
	for i, f := range drifts {
		read := []int{i}
		for _, in := range instructions(f) {
			if in.Op == formula.Load && in.Index >= FirstState {
				read = append(read, in.Index-FirstState)
			}
		}
		slices.Sort(read)
		var row []derivative
		for _, process := range slices.Compact(read) {
			row = append(row, derivative{process: process})
		}
		j.rows = append(j.rows, row)
	}
	return j
}

// sample adds the derivatives at some values. One that is not finite counts as zero.
func (j *jacobian) sample(values []float64) {
	j.samples++
	for i, f := range j.drifts {
		if f == nil {
			continue
		}
		values[Self] = values[FirstState+i]
		f.Gradient(values, j.gradient)
		j.gradient[FirstState+i] += j.gradient[Self]
		for k := range j.rows[i] {
			d := &j.rows[i][k]
			if x := j.gradient[FirstState+d.process]; fmath.IsFinite(x) {
				d.sum += x
				d.squares += float64(x * x)
			}
		}
	}
}

func (j *jacobian) add(other *jacobian) {
	j.samples += other.samples
	for i, row := range other.rows {
		for k, d := range row {
			j.rows[i][k].sum += d.sum
			j.rows[i][k].squares += d.squares
		}
	}
}

// mean returns the mean derivative of drift i by state k.
func (j *jacobian) mean(i, k int) float64 {
	place, ok := slices.BinarySearchFunc(j.rows[i], k, func(d derivative, k int) int { return d.process - k })
	if !ok {
		return 0
	}
	return j.rows[i][place].sum / j.samples
}

// errorRate returns r such that a step of length δ changes variances by about r δ.
// A mode with eigenvalue λ gives |λ|. One that turns with frequency ω also gains a
// share ω² δ of its variance in each unit of the time for which it remembers.
func (j *jacobian) errorRate(horizon float64) float64 {
	rate := j.radius()
	for i, row := range j.rows {
		for _, d := range row {
			k := d.process
			own, other := j.mean(i, i), j.mean(k, k)
			squaredFrequency := -float64(j.mean(i, k)*j.mean(k, i)) - float64(float64((own-other)*(own-other))/4)
			if squaredFrequency > 0 {
				rate = max(rate, squaredFrequency/max(-(own+other), 1/horizon))
			}
		}
	}
	return rate
}

// radius returns the spectral radius of the matrix of root mean square derivatives,
// by the power method. Unlike a norm, it does not depend on the states' units. Unlike
// LAPACK's eigenvalues, it has the same bits on every architecture.
func (j *jacobian) radius() float64 {
	const iterations = 48 // the first half only forget the start
	x := slices.Repeat([]float64{1}, len(j.rows))
	next := make([]float64, len(x))
	var logGrowth float64
	for iteration := range iterations {
		for i, row := range j.rows {
			next[i] = 0
			for _, d := range row {
				next[i] += float64(math.Sqrt(d.squares/j.samples) * x[d.process])
			}
		}
		growth := slices.Max(next)
		if growth == 0 || !fmath.IsFinite(growth) {
			return growth
		}
		for i := range x {
			x[i] = next[i] / growth
		}
		if iteration >= iterations/2 {
			logGrowth += fmath.Log(growth)
		}
	}
	return fmath.Exp(logGrowth / (iterations / 2))
}
