package fit

import "mcstudy/fit/internal/dense"

// ram computes the moments that a parameter vector implies. Below, k is the
// number of sources.
type ram struct {
	model *Model

	direct   dense.Mat // k by p: each source's direct effect on the observed variables
	residual dense.Mat // k by k: S among the sources
	cross    dense.Mat // k by p: covariances of the sources' residuals with the observed variables
	sigma    dense.Mat // p by p

	// total is the inverse of I - A and omega the covariance, among the
	// sources. Each is followed by a row and a column of zeros.
	total, omega  dense.Mat
	totalT, mixed dense.Mat // scratch for omega

	// pool stacks effect, the sources' total effects on the observed variables,
	// on cov, their covariances with them. Each is k by p.
	pool, effect, cov dense.Mat
}

func newRAM(m *Model) ram {
	k, p := m.sources, m.p
	total, omega := dense.New(k+1, k+1), dense.New(k+1, k+1)
	r := ram{
		model:  m,
		direct: dense.New(k, p), residual: dense.New(k, k), cross: dense.New(k, p), sigma: dense.New(p, p),
		total: total.View(0, 0, k, k), omega: omega.View(0, 0, k, k),
		totalT: dense.New(k, k), mixed: dense.New(k, k),
		pool: dense.New(2*k, p),
	}
	r.total.Data, r.omega.Data = total.Data, omega.Data // the zeros exist even when k is 0
	r.effect, r.cov = r.pool.View(0, 0, k, p), r.pool.View(k, 0, k, p)
	return r
}

// set computes sigma at theta, and reports whether I - A has an inverse. The
// markers keep their fixed values unless theta is long enough to hold them.
func (r *ram) set(theta []float64) bool {
	m := r.model
	clear(r.total.Data)
	for v, s := range m.source {
		if s >= 0 {
			r.total.Set(s, s, 1)
			if v < m.p {
				r.direct.Set(s, v, 1)
			}
		}
	}
	for i := range m.entries {
		e := &m.entries[i]
		switch row, col := m.source[e.row], m.source[e.col]; {
		case e.isPath() && row >= 0:
			r.total.Set(row, col, r.total.At(row, col)-e.at(theta))
		case e.isPath():
			r.direct.Set(col, e.row, e.at(theta))
		case row >= 0 && col >= 0:
			r.residual.Set(row, col, e.at(theta))
			r.residual.Set(col, row, e.at(theta))
		}
	}
	if !r.total.Invert() {
		return false
	}
	r.effect.MulT(&r.total, &r.direct)
	r.cross.Mul(&r.residual, &r.effect)
	for i := range m.entries {
		if s, v, ok := m.straddles(&m.entries[i]); ok {
			r.cross.Row(s)[v] += m.entries[i].at(theta)
		}
	}
	r.sigma.MulT(&r.effect, &r.cross)
	for i := range m.entries {
		e := &m.entries[i]
		if s, v, ok := m.straddles(e); ok {
			row, value := r.sigma.Row(v), e.at(theta)
			for j, effect := range r.effect.Row(s) {
				row[j] += value * effect
			}
		} else if !e.isPath() && m.source[e.row] < 0 {
			r.sigma.Row(e.row)[e.col] += e.at(theta)
			if e.row != e.col {
				r.sigma.Row(e.col)[e.row] += e.at(theta)
			}
		}
	}
	return true
}

// straddles reports whether e is a covariance between a source s and a
// variable v that is not one.
func (m *Model) straddles(e *entry) (s, v int, ok bool) {
	row, col := m.source[e.row], m.source[e.col]
	if e.isPath() || (row < 0) == (col < 0) {
		return 0, 0, false
	}
	if row < 0 {
		return col, e.row, true
	}
	return row, e.col, true
}

// setOmega computes omega, after set.
func (r *ram) setOmega() {
	r.totalT.Transpose(&r.total)
	r.mixed.Mul(&r.residual, &r.totalT)
	r.omega.Mul(&r.total, &r.mixed)
}
