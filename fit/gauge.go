package fit

import (
	"math"

	"mcstudy/fit/syntax"
)

// zeroLoading is the size, relative to its factor's others, below which a
// standardised loading counts as zero.
const zeroLoading = 1e-6

// gauge is a latent variable whose marker does nothing but set its unit.
//
// A weak marker makes a bad unit: the other loadings are huge, and must pass
// through infinity if the marker's sign is to change. So a descent frees
// the marker, holds the strongest loading instead, and converts the answer.
type gauge struct {
	latent int
	marker int // an entry
}

// findGauges finds the latents that can change their unit without breaking a
// fixed value, an equality or a bound, and gives their markers parameters.
func (m *Model) findGauges() {
	uses := make([]int, m.q)
	for _, e := range m.entries {
		if e.param >= 0 {
			uses[e.param]++
		}
	}
	marker := make(map[int]int) // by latent
	ordered := make([]bool, len(m.variables))
	for _, v := range m.latents {
		for _, i := range m.children[v] {
			// Latents that are each other's markers have no unit to return to.
			if e := m.entries[i]; e.op == syntax.Loading && e.param < 0 && (e.row < m.p || ordered[e.row]) {
				marker[v] = i
			}
		}
		ordered[v] = true
	}
	rescalable := func(i int, e entry) bool {
		if e.param < 0 {
			j, ok := marker[e.col]
			return ok && j == i
		}
		lower, upper := m.lower[e.param], m.upper[e.param]
		return uses[e.param] == 1 && math.IsInf(upper, 1) && (math.IsInf(lower, -1) || lower == 0 && e.isVariance())
	}
	for before := -1; before != len(marker); {
		before = len(marker)
		for i, e := range m.entries {
			if !rescalable(i, e) {
				delete(marker, e.row)
				delete(marker, e.col)
			}
		}
	}
	for _, v := range m.latents {
		if i, ok := marker[v]; ok {
			m.entries[i].param = m.q + len(m.gauges)
			m.gauges = append(m.gauges, gauge{v, i})
			m.lower, m.upper = append(m.lower, math.Inf(-1)), append(m.upper, math.Inf(1))
		}
	}
}

// restoreMarkers converts a full parameter vector to the units in which every
// marker has its fixed value. It uses unit, one element a variable, as scratch.
func (m *Model) restoreMarkers(theta, unit []float64) {
	for v := range unit {
		unit[v] = 1
	}
	for _, g := range m.gauges {
		e := &m.entries[g.marker]
		unit[g.latent] = theta[e.param] * unit[e.row] / e.value
	}
	for i := range m.entries {
		switch e := &m.entries[i]; {
		case e.param < 0:
		case e.isPath():
			theta[e.param] *= unit[e.row] / unit[e.col]
		default:
			theta[e.param] *= unit[e.row] * unit[e.col]
		}
	}
}

// withMarkers sets the full parameter vector dst to the free parameters theta
// and the markers' fixed values.
func (m *Model) withMarkers(dst, theta []float64) {
	copy(dst, theta[:m.q])
	for i, g := range m.gauges {
		dst[m.q+i] = m.entries[g.marker].value
	}
}

// strength returns the squared standardised value of a path, up to the variance
// of its source. It and the methods that use it follow set(theta) and setOmega.
func (r *ram) strength(e *entry, theta []float64) float64 {
	m, v := r.model, e.at(theta)
	if e.row < m.p {
		return v * v / r.sigma.At(e.row, e.row)
	}
	return v * v / math.Abs(r.omega.At(m.source[e.row], m.source[e.row]))
}

// strongest returns the strongest path out of a gauge's latent.
func (r *ram) strongest(g gauge, theta []float64) *entry {
	m := r.model
	best := &m.entries[g.marker]
	most := r.strength(best, theta)
	for _, i := range m.children[g.latent] {
		if s := r.strength(&m.entries[i], theta); s > most && isFinite(s) {
			best, most = &m.entries[i], s
		}
	}
	return best
}

// zeroMarker returns the first gauge whose marker has no loading, or -1. It
// compares with the strongest path, so that a factor with no variance is not
// blamed on its marker.
func (r *ram) zeroMarker(theta []float64) int {
	for i, g := range r.model.gauges {
		if r.strength(&r.model.entries[g.marker], theta) < zeroLoading*zeroLoading*r.strength(r.strongest(g, theta), theta) {
			return i
		}
	}
	return -1
}
