package fit

import (
	"math"

	"mcstudy/fit/syntax"
)

// gauge is a latent variable whose marker does nothing but set its unit.
//
// A weak marker makes a bad unit: the other loadings are huge, and must pass
// through infinity if the marker's sign is to change. So a cold search frees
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
	for i, e := range m.entries {
		if e.op == syntax.Loading && e.param < 0 {
			marker[e.col] = i
		}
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

// zeroMarker returns the first gauge whose marker has a standardised loading
// of zero at the full parameter vector that r was last set to, or -1.
func (r *ram) zeroMarker(theta []float64) int {
	const zero = 1e-6
	m := r.model
	r.setOmega()
	variance := func(v int) float64 {
		if v < m.p {
			return r.sigma.At(v, v)
		}
		return math.Abs(r.omega.At(m.source[v], m.source[v]))
	}
	for i, g := range m.gauges {
		squared := func(e *entry) float64 {
			return e.at(theta) * e.at(theta) / variance(e.row)
		}
		// Compare with the strongest path, so that a factor with no variance
		// is not blamed on its marker.
		var strongest float64
		for _, j := range m.children[g.latent] {
			strongest = max(strongest, squared(&m.entries[j]))
		}
		if squared(&m.entries[g.marker]) < zero*zero*strongest {
			return i
		}
	}
	return -1
}
