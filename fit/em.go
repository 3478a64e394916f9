package fit

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

const (
	// EM ends after emSteps, or when no variance changes by the fraction emShortStep.
	emSteps     = 60
	emShortStep = 0.002
	// emSettling is the change below which the point is compared with the known optima.
	emSettling = 0.2
	// turnSteps is the number of steps for which a move holds its variance.
	turnSteps = 3
	// These limit the ratio by which lengthen changes a variance.
	emLeastGrowth, emMostGrowth = 0.5, 8
)

// em improves a start by steps of the EM algorithm (Rubin and Thayer 1982), which treats
// the latents as missing data. A step costs about k p^2 multiplications for k latents, a
// small part of a Newton step, and far from an optimum it gains about as much. Near one it
// is slow, so only Newton's method finds a new optimum.
type em struct {
	ram     *ram
	known   *knownOptima
	applies bool // see Model.suitsEM

	equations   []equation // by variable
	covariances []entry

	precision []float64 // the inverses of the observed variables' residual variances
	scaled    dense.Mat // k by p: the loadings times those
	among     dense.Mat // k by k: the latents' expected products with each other, given C
	weights   dense.Mat // k by p: the latents' regressions on the observed variables
	moments   dense.Mat // those with every variable
	observed  dense.Mat // its first p columns
	before    []float64 // the parameters before a step
}

// equation is a variable's regression on its causes.
type equation struct {
	paths    []cause
	variance int // the parameter that is its residual variance, or -1 if that is fixed
}

// cause is a path into a variable.
type cause struct {
	source int
	param  int     // or -1 if it is fixed
	value  float64 // its latest
}

func newEM(r *ram, known *knownOptima) em {
	m := r.model
	if !m.suitsEM() {
		return em{}
	}
	k, p := m.sources, m.p
	moments := dense.New(k, len(m.variables))
	a := em{
		equations: make([]equation, len(m.variables)),
		ram:       r,
		known:     known,
		applies:   true,
		precision: make([]float64, p),
		scaled:    dense.New(k, p),
		among:     dense.New(k, k),
		weights:   dense.New(k, p),
		moments:   moments,
		observed:  moments.View(0, 0, k, p),
		before:    make([]float64, len(m.lower)),
	}
	for _, e := range m.entries {
		switch q := &a.equations[e.row]; {
		case e.isPath():
			q.paths = append(q.paths, cause{source: m.source[e.col], param: e.param, value: e.value})
		case e.isVariance():
			q.variance = e.param
		default:
			a.covariances = append(a.covariances, e)
		}
	}
	return a
}

// suitsEM reports whether EM's steps have a closed form: the causes are the latents, no
// parameter is shared, every variable has a residual, and only latents whose variances
// are free have covariances, which are free too. EM cannot make a variance negative.
func (m *Model) suitsEM() bool {
	if m.options.NegativeVariances {
		return false
	}
	variance := make([]*entry, len(m.variables))
	used := make([]bool, len(m.lower))
	for i := range m.entries {
		e := &m.entries[i]
		if e.isVariance() {
			variance[e.row] = e
		}
		if e.param >= 0 {
			if used[e.param] {
				return false
			}
			used[e.param] = true
		}
	}
	for v, e := range variance {
		if e == nil || e.param < 0 && e.value <= 0 || (m.source[v] >= 0) != (v >= m.p) {
			return false
		}
	}
	freeLatent := func(v int) bool { return v >= m.p && variance[v].param >= 0 }
	return m.sources > 0 && !slices.ContainsFunc(m.entries, func(e entry) bool {
		free := e.param >= 0 && freeLatent(e.row) && freeLatent(e.col)
		return !e.isPath() && !e.isVariance() && !free
	})
}

// turn takes a few steps from the full parameter vector theta, with one variance held.
func (a *em) turn(cov *dense.Mat, theta []float64, held int) {
	for range turnSteps {
		if !a.moveTo(theta) || !(a.step(cov, theta, held) > emShortStep) {
			return
		}
	}
}

// improve takes steps from the full parameter vector theta until they become short. It
// stops sooner if they reach a known optimum, and reports whether they did.
func (a *em) improve(cov *dense.Mat, theta []float64) bool {
	change := math.Inf(1)
	for range emSteps {
		if !a.moveTo(theta) {
			break
		}
		if change < emSettling && a.known.isNear(a.ram, theta) {
			return true
		}
		change = a.step(cov, theta, -1)
		if !(change > emShortStep) {
			break
		}
	}
	return false
}

// moveTo computes the latents' covariance at theta, and reports whether they have one.
func (a *em) moveTo(theta []float64) bool {
	if !a.ram.setPaths(theta) {
		return false
	}
	a.ram.setOmega()
	return true
}

// step moves theta, after moveTo, and returns the largest relative change in a variance.
// If the step breaks down, it leaves theta as it was and returns NaN.
func (a *em) step(cov *dense.Mat, theta []float64, held int) float64 {
	if !a.expect(cov, theta) {
		return math.NaN()
	}
	copy(a.before, theta)
	change := a.maximize(cov, theta, held)
	if math.IsNaN(change) {
		copy(theta, a.before)
	}
	return change
}

// expect sets among and moments at theta, and reports whether it could. On the way, among
// holds the latents' covariance given the observed variables.
func (a *em) expect(cov *dense.Mat, theta []float64) bool {
	r := a.ram
	for i := range r.outerCovs {
		e := &r.outerCovs[i]
		a.precision[e.row] = 1 / e.at(theta)
	}
	for s := range a.among.Rows {
		copy(a.among.Row(s), r.omega.Row(s))
		scaled := a.scaled.Row(s)
		for v, loading := range r.direct.Row(s) {
			scaled[v] = loading * a.precision[v]
		}
	}
	if !a.among.Invert() {
		return false
	}
	addProducts(&a.among, &a.scaled, &r.direct)
	if !a.among.Invert() {
		return false
	}
	a.weights.Mul(&a.among, &a.scaled)
	a.observed.Mul(&a.weights, cov)
	addProducts(&a.among, &a.observed, &a.weights)
	m := r.model
	for s := range a.among.Rows {
		for v := m.p; v < len(m.variables); v++ {
			a.moments.Set(s, v, a.among.At(s, m.source[v]))
		}
	}
	return true
}

// addProducts adds a b', which must be symmetric, to the symmetric matrix sum.
func addProducts(sum, a, b *dense.Mat) {
	for i := range sum.Rows {
		for j := range i + 1 {
			v := sum.At(i, j) + dense.Dot(a.Row(i), b.Row(j))
			sum.Set(i, j, v)
			sum.Set(j, i, v)
		}
	}
}

// maximize fits each variable's equation to the moments, and then the residuals'
// covariances. It returns the largest relative change in a variance, or NaN if one is
// not positive.
func (a *em) maximize(cov *dense.Mat, theta []float64, held int) (change float64) {
	m := a.ram.model
	for v := range a.equations {
		q := &a.equations[v]
		var variance float64
		if v < m.p {
			variance = cov.At(v, v)
		} else {
			variance = a.among.At(m.source[v], m.source[v])
		}
		share := 1.0 // see lengthen
		for i := range q.paths {
			path := &q.paths[i]
			if path.param >= 0 {
				path.value = theta[path.param]
			}
			if v < m.p {
				share -= float64(path.value * a.weights.At(path.source, v))
			}
		}
		for i := range q.paths {
			if path := &q.paths[i]; path.param >= 0 {
				move := a.withResidual(path.source, v) / a.among.At(path.source, path.source)
				path.value = m.clamp(path.param, path.value+move)
				theta[path.param] = path.value
			}
		}
		if q.variance < 0 || q.variance == held {
			continue
		}
		for i := range q.paths {
			path := &q.paths[i]
			variance -= float64(path.value * (a.moments.At(path.source, v) + a.withResidual(path.source, v)))
		}
		if !(variance > 0) {
			return math.NaN()
		}
		before := theta[q.variance]
		theta[q.variance] = m.clamp(q.variance, lengthen(before, variance, share))
		if c := math.Abs(theta[q.variance]/before - 1); c > change {
			change = c
		}
	}
	for _, e := range a.covariances {
		product := a.withResidual(m.source[e.row], e.col)
		for _, path := range a.equations[e.row].paths {
			product -= float64(path.value * a.withResidual(path.source, e.col))
		}
		theta[e.param] = m.clamp(e.param, product)
	}
	return change
}

// withResidual returns the expected product of source s with the residual of variable v.
func (a *em) withResidual(s, v int) float64 {
	product := a.moments.At(s, v)
	for _, path := range a.equations[v].paths {
		product -= float64(path.value * a.among.At(s, path.source))
	}
	return product
}

// lengthen returns where a residual variance goes, given the ends of EM's step and its
// share of the variable's variance given all other observed ones. EM crawls where that
// share is small: the best step in this variance alone is EM's over the squared share.
func lengthen(from, to, share float64) float64 {
	longer := from + (to-from)/(share*share)
	switch {
	case longer < emLeastGrowth*from:
		return min(to, emLeastGrowth*from)
	case longer > emMostGrowth*from:
		return max(to, emMostGrowth*from)
	}
	return longer
}
