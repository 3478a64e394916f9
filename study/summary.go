package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"mcstudy/study/store"
)

const (
	// testLevel is the level of the test of fit.
	testLevel = 0.05

	// tieTolerance is the difference below which two models of one size have
	// the same criterion, as equivalent models do. Rounding must not choose.
	tieTolerance = 1e-6
)

// A Summary holds a study's Monte Carlo results.
type Summary struct {
	Plan  *Plan
	Cells []*CellSummary // in the order of the grid
	Tally

	series map[*Cell][]*store.Series // if the replicates are stored
}

// Partial reports whether any cell lacks replicates.
func (s *Summary) Partial() bool {
	return s.any(func(c *CellSummary) bool { return c.Replicates < s.Plan.Replicates })
}

// A CellSummary holds the results of one cell.
type CellSummary struct {
	*Cell
	Replicates int
	Selections []Selection    // by criterion
	Fits       []ModelSummary // by model
	Means      []Mean         // by measure

	sample *sample // of the few cells that Q-Q plots show
}

// A Selection counts the choices of one criterion. Counts and Undecided add up
// to the replicates.
type Selection struct {
	Counts    []int // by model
	Undecided int   // a fit failed, or the best models tied
	Tied      int   // the part of Undecided that is due to ties
}

// A ModelSummary holds the results of one model in one cell. All but the
// counts of statuses cover the successful fits only.
type ModelSummary struct {
	Converged, Boundary, Failed int
	Failures                    []Failure // in order of first appearance
	ChiSq                       Mean
	Rejection                   Share         // by the test of fit at 5%
	Parameters                  []Performance // by parameter

	critical float64
}

// A Failure counts the fits that ended with one status.
type Failure struct {
	Status Status
	Count  int
	First  int // the first replicate to fail so
}

func newSummary(p *Plan) *Summary {
	s := &Summary{Plan: p}
	cells := p.Cells()
	critical := make([]float64, len(cells[0].Models))
	for m, model := range cells[0].Models {
		critical[m] = math.NaN()
		if model.Tested && model.DF > 0 {
			critical[m] = distuv.ChiSquared{K: float64(model.DF)}.Quantile(1 - testLevel)
		}
	}
	for _, c := range cells {
		cs := &CellSummary{
			Cell:       c,
			Selections: make([]Selection, len(p.Criteria)),
			Fits:       make([]ModelSummary, len(c.Models)),
			Means:      make([]Mean, len(p.Measures.Names)),
		}
		for k := range cs.Selections {
			cs.Selections[k].Counts = make([]int, len(c.Models))
		}
		for m, model := range c.Models {
			cs.Fits[m] = ModelSummary{Parameters: make([]Performance, len(model.Parameters)), critical: critical[m]}
		}
		s.Cells = append(s.Cells, cs)
	}
	s.keepSamples()
	return s
}

// add includes a replicate. Callers add them in increasing order, which fixes
// the rounding.
func (c *CellSummary) add(replicate int, r *Record) {
	c.Replicates++
	if c.sample != nil {
		c.sample.add(c.Cell, r)
	}
	for i, x := range r.Measures {
		c.Means[i].Add(x)
	}
	for m := range r.Fits {
		c.Fits[m].add(replicate, &r.Fits[m], &c.Models[m])
	}
	for k := range c.Selections {
		sel := &c.Selections[k]
		best, tied := Choose(r.Fits, k)
		if best >= 0 {
			sel.Counts[best]++
			continue
		}
		sel.Undecided++
		if tied {
			sel.Tied++
		}
	}
}

// Choose returns the index of the fit with the least value of criterion k, or
// -1 if any fit failed or the best ones tie.
func Choose(fits []Fit, k int) (best int, tied bool) {
	for m := range fits {
		if !fits[m].Status.OK() {
			return -1, false
		}
		if fits[m].Criteria[k] < fits[best].Criteria[k] {
			best = m
		}
	}
	b := &fits[best]
	tolerance := tieTolerance + 1e-15*math.Abs(b.Criteria[k])
	for m := range fits {
		if f := &fits[m]; m != best && f.Criteria[k]-b.Criteria[k] <= tolerance && math.Abs(f.H-b.H) <= tolerance {
			return -1, true
		}
	}
	return best, false
}

func (s *ModelSummary) add(replicate int, f *Fit, m *Model) {
	switch f.Status {
	case Converged:
		s.Converged++
	case Boundary:
		s.Boundary++
	default:
		s.Failed++
		i := slices.IndexFunc(s.Failures, func(x Failure) bool { return x.Status == f.Status })
		if i < 0 {
			i = len(s.Failures)
			s.Failures = append(s.Failures, Failure{Status: f.Status, First: replicate})
		}
		s.Failures[i].Count++
		return
	}
	s.ChiSq.Add(f.ChiSq)
	if !math.IsNaN(s.critical) {
		s.Rejection.Add(f.ChiSq > s.critical)
	}
	for j := range s.Parameters {
		s.Parameters[j].Add(f.Estimates[j], f.SE[j], m.Parameters[j].Truth)
	}
}
