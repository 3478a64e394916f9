package fit

import (
	"math"
	"slices"

	"mcstudy/fit/syntax"
)

// mirror is a set of parameters that can change sign together and leave Sigma
// as it is, because a factor's scale is set by its variance.
type mirror struct {
	params   []int
	loadings []int // the factor's, as entries
	typed    bool  // a typed start chooses the sign
}

// findMirrors finds the factors whose sign nothing fixes. It precedes
// findGauges, so that the markers count as fixed.
func (m *Model) findMirrors() {
	taken := make([]bool, len(m.variables))
	for _, v := range m.latents {
		if taken[v] {
			continue
		}
		turned := make([]bool, len(m.variables))
		if mr, ok := m.mirrorOf(v, turned); ok {
			m.mirrors = append(m.mirrors, mr)
			for u, is := range turned {
				taken[u] = taken[u] || is
			}
		}
	}
}

// mirrorOf marks in turned the factor v and the latents that fixed values and
// equalities tie to its sign, and reports whether they can all change sign.
func (m *Model) mirrorOf(v int, turned []bool) (mr mirror, ok bool) {
	turned[v] = true
	changes := make([]bool, m.q)
	for grown := true; grown; {
		grown = false
		clear(changes)
		for _, e := range m.entries {
			if e.param >= 0 && turned[e.row] != turned[e.col] {
				changes[e.param] = true
			}
		}
		for _, e := range m.entries {
			if (turned[e.row] != turned[e.col]) == (e.param >= 0 && changes[e.param]) {
				continue
			}
			next := e.col
			if turned[next] {
				next = e.row
			}
			if next < m.p || turned[next] {
				return mr, false
			}
			turned[next], grown = true, true
			break
		}
	}
	for i, is := range changes {
		if is {
			mr.params = append(mr.params, i)
		}
	}
	for _, i := range m.children[v] {
		if e := m.entries[i]; e.op == syntax.Loading && !turned[e.row] {
			mr.loadings = append(mr.loadings, i)
			mr.typed = mr.typed || !math.IsNaN(e.start)
		}
	}
	lopsided := func(i int) bool { return m.lower[i] != -m.upper[i] }
	return mr, len(mr.loadings) > 0 && !slices.ContainsFunc(mr.params, lopsided)
}

// orient chooses the signs in theta that the covariance leaves open. A factor's
// first loading that is not zero becomes positive or, if like is not nil, its
// loadings point the way they do there. The first rule alone would flip a factor
// from one sample to the next when its first loading is weak.
func (m *Model) orient(theta, like []float64, s *Sample) {
	for _, mr := range m.mirrors {
		if like == nil && mr.typed {
			continue
		}
		// product multiplies two values of a loading, free of its indicator's unit.
		product := func(i int, a, b []float64) float64 {
			e := &m.entries[i]
			if e.row < m.p {
				return a[e.param] * b[e.param] / s.cov.At(e.row, e.row)
			}
			return a[e.param] * b[e.param]
		}
		var agreement, size float64
		for _, i := range mr.loadings {
			size += product(i, theta, theta)
			if like != nil {
				agreement += product(i, theta, like)
			}
		}
		for _, i := range mr.loadings {
			if agreement == 0 && product(i, theta, theta) > zeroLoading*zeroLoading*size {
				agreement = theta[m.entries[i].param]
			}
		}
		if agreement < 0 {
			for _, i := range mr.params {
				theta[i] = -theta[i]
			}
		}
	}
}
