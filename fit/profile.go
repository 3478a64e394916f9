package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"mcstudy/fit/internal/dense"
)

// profileTolerance ends a descent of profile when a step would lower -2H by less.
const profileTolerance = 1e-4

// profile minimises F over the residual variances psi of a model in which every variable
// loads freely on each of k factors. Given psi, the best loadings have a closed form
// (Joreskog's method). So a descent has p parameters and no rotation to fix, and takes far
// fewer steps than one that moves the loadings too.
//
// Let g_m and u_m solve Psi u = g C u, with u' C u = 1 and g ascending. The factors take
// up to k of those with g < 1, and have the loadings C u sqrt(1 - g). Each of the others
// adds 1/g + log g - 1 to F.
type profile struct {
	sample  *Sample
	factors int       // k
	whiten  dense.Mat // the inverse of C's lower Cholesky factor

	psi, trial, grad, step []float64
	f                      float64 // at psi

	// At the last point evaluated.
	spectrum spectrum
	taken    int       // how many of its values the factors take
	vectors  dense.Mat // the rows u, after gradient

	active          []bool // the variances that stay at zero
	hessian, scaled dense.Mat
	first, second   dense.Mat // see sumRest: with the weights 1/g and 1/g^2
	iterations      int
}

func newProfile(s *Sample, factors int) *profile {
	p := len(s.names)
	o := &profile{
		sample:   s,
		factors:  factors,
		whiten:   dense.New(p, p),
		psi:      make([]float64, p),
		trial:    make([]float64, p),
		grad:     make([]float64, p),
		step:     make([]float64, p),
		spectrum: newSpectrum(p),
		vectors:  dense.New(p, p),
		active:   make([]bool, p),
		hessian:  dense.New(p, p),
		scaled:   dense.New(p, p),
		first:    dense.New(p, p),
		second:   dense.New(p, p),
	}
	o.first.Transpose(&s.root)
	o.whiten.InvertT(&o.first)
	return o
}

// partialVariances returns each variable's variance given all the others. A residual
// variance is seldom much greater.
func (o *profile) partialVariances() []float64 {
	o.first.Gram(&o.whiten)
	variances := make([]float64, len(o.psi))
	for i := range variances {
		variances[i] = 1 / o.first.At(i, i)
	}
	return variances
}

// value returns F at psi, or +Inf if Sigma is singular there.
func (o *profile) value(psi []float64) float64 {
	for i := range psi {
		for j, w := range o.whiten.Row(i) {
			o.scaled.Set(j, i, w*psi[j])
		}
	}
	o.spectrum.matrix.Mul(&o.whiten, &o.scaled)
	if !o.spectrum.decompose() {
		return math.Inf(1)
	}
	values := o.spectrum.values
	for o.taken = 0; o.taken < o.factors && values[o.taken] < 1; {
		o.taken++
	}
	var f float64
	for _, g := range values[o.taken:] {
		if !(g > singularBelow) {
			return math.Inf(1)
		}
		f += (1-g)/g + math.Log(g)
	}
	return f
}

// loadings returns the best ones, k by p, after value.
func (o *profile) loadings() *dense.Mat {
	o.vectors.MulT(&o.spectrum.matrix, &o.whiten)
	loadings := dense.New(o.factors, len(o.psi))
	loadings.Mul(&o.vectors, &o.sample.cov)
	for n, g := range o.spectrum.values[:o.factors] {
		floats.Scale(math.Sqrt(max(1-g, 0)), loadings.Row(n))
	}
	return &loadings
}

// sumRest sets dst to the sum of weight(g) u u' over the solutions that the factors leave.
func (o *profile) sumRest(dst *dense.Mat, weight func(g float64) float64) {
	p := len(o.psi)
	rest, scaled := o.vectors.View(o.taken, 0, p-o.taken, p), o.scaled.View(0, 0, p-o.taken, p)
	for m, g := range o.spectrum.values[o.taken:] {
		w := weight(g)
		for i, u := range rest.Row(m) {
			scaled.Set(m, i, w*u)
		}
	}
	dst.MulT(&rest, &scaled)
}

// gradient sets grad and active, after value at psi.
func (o *profile) gradient() {
	o.vectors.MulT(&o.spectrum.matrix, &o.whiten)
	o.sumRest(&o.first, func(g float64) float64 { return 1 / g })
	o.sumRest(&o.second, func(g float64) float64 { return 1 / (g * g) })
	for i, psi := range o.psi {
		o.grad[i] = o.first.At(i, i) - o.second.At(i, i)
		o.active[i] = psi == 0 && o.grad[i] >= 0
	}
}

// setHessian sets the exact Hessian, after gradient. It overwrites second.
func (o *profile) setHessian() {
	for i, first := range o.first.Data {
		o.hessian.Data[i] = first * (2*o.second.Data[i] - first)
	}
	for n, taken := range o.spectrum.values[:o.taken] {
		o.sumRest(&o.second, func(g float64) float64 { return 2 * (g - 1) / (g * g * (g - taken)) })
		u := o.vectors.Row(n)
		for i := range u {
			row := o.hessian.Row(i)
			for j := i; j < len(u); j++ {
				row[j] += u[i] * u[j] * o.second.At(i, j)
			}
		}
	}
}

// direction sets step by Newton's method, and returns the fall in F that it predicts. It
// uses the expected Hessian unless exact is set and the exact one is positive definite.
func (o *profile) direction(exact bool) float64 {
	const damping = 1e-9 // for the variances that F does not determine
	factorize := func() bool {
		for i := range o.psi {
			o.hessian.Row(i)[i] += damping * o.first.At(i, i) * o.first.At(i, i)
		}
		isolate(&o.hessian, o.active)
		return o.hessian.Cholesky(&o.hessian, leastDamping/10)
	}
	if exact {
		o.setHessian()
	}
	if !exact || !factorize() {
		for i, first := range o.first.Data {
			o.hessian.Data[i] = first * first
		}
		if !factorize() {
			return math.NaN()
		}
	}
	for i, g := range o.grad {
		o.step[i] = -g
	}
	clearMarked(o.step, o.active)
	o.hessian.Solve(o.step)
	return -dense.Dot(o.grad, o.step) / 2
}

// minimize descends from psi, and leaves there the lowest point that it reaches. The variance
// held, unless that is -1, stays as it is for the first steps. A descent ends early when
// it is converging quickly to an F well above best.
func (o *profile) minimize(held int, best float64) {
	const heldSteps = 3
	o.f = o.value(o.psi)
	if math.IsInf(o.f, 1) {
		return
	}
	last := math.Inf(1) // the gain predicted for the previous step
	for iteration := range maxIterations {
		o.gradient()
		holding := held >= 0 && iteration < heldSteps && last > exactBelow
		if holding {
			o.active[held] = true
		}
		gain := o.direction(last < exactBelow)
		worse := iteration > 0 && gain < worseGain*(o.f-best) && gain < fastProgress*last
		if !holding && (worse || !(gain > profileTolerance/o.sample.n)) {
			return
		}
		o.iterations++
		if !o.lineSearch(gain) && !holding {
			return
		}
		last = gain
	}
}

// lineSearch moves psi along the step until F falls, and reports whether it did. If the full
// step fails, it next tries the point where a variance first reaches zero.
func (o *profile) lineSearch(gain float64) bool {
	toBound := math.Inf(1)
	for i, d := range o.step {
		if reach := -o.psi[i] / d; reach > 0 {
			toBound = min(toBound, reach*(1+1e-12))
		}
	}
	length := 1.0
	for range 20 {
		for i, d := range o.step {
			o.trial[i] = max(o.psi[i]+length*d, 0)
		}
		if f := o.value(o.trial); f < o.f-1e-4*min(length, toBound)*gain {
			o.psi, o.trial = o.trial, o.psi
			o.f = f
			return true
		}
		if toBound < length {
			length = toBound
		} else {
			length *= 0.3
		}
	}
	o.value(o.psi)
	return false
}
