package study

import (
	"math"
	"slices"
)

const (
	// Q-Q plots use a cell's first replicates: sampleSize of them, or fewer
	// if they would hold more than sampleNumbers numbers.
	sampleSize    = 10_000
	sampleNumbers = 1 << 20
)

// A sample keeps what Q-Q plots need of a cell. NaN stands for a failed fit.
type sample struct {
	estimands []estimand
	z         [][]float64 // by estimand: errors over their standard errors
	chiSq     [][]float64 // by model
}

// Focus returns the point that figures show where they cannot show all.
func (p *Plan) Focus() Point {
	if p.Typical != nil {
		return slices.Clone(p.Typical)
	}
	return make(Point, len(p.Grid))
}

// At returns the cell at a point of the grid.
func (s *Summary) At(p Point) *CellSummary {
	i := 0
	for a, level := range p {
		i = i*len(s.Plan.Grid[a].Levels) + level
	}
	return s.Cells[i]
}

// Along returns the cells that differ from a point only on one axis, by
// increasing level. If there are more than most, it spreads so many among them.
func (s *Summary) Along(p Point, axis, most int) []*CellSummary {
	if axis >= len(p) {
		return []*CellSummary{s.At(p)}
	}
	var cells []*CellSummary
	for _, level := range s.Plan.Grid[axis].Ordered(most) {
		cells = append(cells, s.At(p.With(axis, level)))
	}
	return cells
}

// mainModel returns the optimal model, or else the first.
func (c *Cell) mainModel() int {
	return max(slices.IndexFunc(c.Models, func(m Model) bool { return m.Optimal }), 0)
}

// sampled returns the cells that keep a sample: the focus at both ends of the
// first axis.
func (s *Summary) sampled() []*CellSummary { return s.Along(s.Plan.Focus(), 0, 2) }

// keepSamples covers the main model of a study that selects, and every model of
// one that compares estimators.
func (s *Summary) keepSamples() {
	cells := s.sampled()
	var estimands []estimand
	for j := 0; ; j++ {
		before := len(estimands)
		for m, model := range cells[0].Models {
			if j < len(model.Parameters) && (len(s.Plan.Criteria) == 0 || m == cells[0].mainModel()) {
				estimands = append(estimands, estimand{m, j})
			}
		}
		if len(estimands) == before {
			break
		}
	}
	for _, c := range cells {
		c.sample = &sample{estimands, make([][]float64, len(estimands)), make([][]float64, len(c.Models))}
	}
}

func (s *sample) add(c *Cell, r *Record) {
	if n := len(s.chiSq[0]); n >= sampleSize || n*(len(s.z)+len(s.chiSq)) >= sampleNumbers {
		return
	}
	ifOK := func(m int, x float64) float64 {
		if !r.Fits[m].Status.OK() {
			return math.NaN()
		}
		return x
	}
	for m := range s.chiSq {
		s.chiSq[m] = append(s.chiSq[m], ifOK(m, r.Fits[m].ChiSq))
	}
	for i, e := range s.estimands {
		f, truth := &r.Fits[e.model], c.Models[e.model].Parameters[e.parameter].Truth
		s.z[i] = append(s.z[i], ifOK(e.model, (f.Estimates[e.parameter]-truth)/f.SE[e.parameter]))
	}
}
