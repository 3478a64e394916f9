package study

import (
	"math"
	"slices"
)

// A Status says how a fit ended. Any but Converged and Boundary names a failure.
type Status string

// The statuses of fits that count as successful.
const (
	Converged Status = "converged"
	Boundary  Status = "boundary" // converged with a parameter on its bound
)

// OK reports whether the fit succeeded.
func (s Status) OK() bool { return s == Converged || s == Boundary }

// A Record is the outcome of one replicate in one cell.
type Record struct {
	Measures []float64 // by Plan.Measures.Names
	Fits     []Fit     // by Cell.Models
}

// complete reports whether every fit has been filled in.
func (r *Record) complete() bool {
	return !slices.ContainsFunc(r.Fits, func(f Fit) bool { return f.Status == "" })
}

// A Fit is the outcome of one model on one replicate.
type Fit struct {
	Status        Status
	H             float64   // the maximised log-likelihood, or what stands for it
	ChiSq         float64   // the statistic of the test of fit
	Criteria      []float64 // by Plan.Criteria
	Estimates, SE []float64 // by Model.Parameters
}

// Set makes f a copy of g, in f's own slices.
func (f *Fit) Set(g *Fit) {
	f.Status, f.H, f.ChiSq = g.Status, g.H, g.ChiSq
	copy(f.Criteria, g.Criteria)
	copy(f.Estimates, g.Estimates)
	copy(f.SE, g.SE)
}

// A Batch is some replicates of one scenario, for a Worker to compute.
type Batch struct {
	Replicates []int // in increasing order

	// Records[c][i] is for the scenario's cell c and Replicates[i]. Its
	// slices have their final lengths, and all its numbers start as NaN.
	Records [][]Record

	// Progress takes the work done since the last call, in replicates.
	// Workers whose batches are quick need not call it.
	Progress func(replicates float64)
}

// NewBatch returns a blank batch of the replicates from first to last.
func (p *Plan) NewBatch(s *Scenario, first, last int) *Batch {
	b := &Batch{Replicates: make([]int, last-first+1), Progress: func(float64) {}}
	for i := range b.Replicates {
		b.Replicates[i] = first + i
	}
	for _, c := range s.Cells {
		b.Records = append(b.Records, p.newRecords(c, len(b.Replicates)))
	}
	return b
}

// NewFit returns a blank fit, all of whose numbers are NaN.
func NewFit(criteria, parameters int) Fit {
	numbers := blank(criteria + 2*parameters)
	return numbers.fit(criteria, parameters)
}

// A slab hands out the slices of many records from one allocation.
type slab []float64

func blank(n int) slab { return slices.Repeat(slab{math.NaN()}, n) }

func (s *slab) take(n int) []float64 {
	part := (*s)[:n:n]
	*s = (*s)[n:]
	return part
}

func (s *slab) fit(criteria, parameters int) Fit {
	return Fit{H: math.NaN(), ChiSq: math.NaN(), Criteria: s.take(criteria), Estimates: s.take(parameters), SE: s.take(parameters)}
}

// newRecords returns n blank records for a cell.
func (p *Plan) newRecords(c *Cell, n int) []Record {
	numbers := blank(n * p.recordSize(c))
	records, fits := make([]Record, n), make([]Fit, n*len(c.Models))
	for i := range records {
		records[i] = Record{Measures: numbers.take(len(p.Measures.Names)), Fits: fits[i*len(c.Models):][:len(c.Models)]}
		for m, model := range c.Models {
			records[i].Fits[m] = numbers.fit(len(p.Criteria), len(model.Parameters))
		}
	}
	return records
}

// recordSize returns the total length of the slices of numbers in a record.
func (p *Plan) recordSize(c *Cell) int {
	size := len(p.Measures.Names)
	for _, m := range c.Models {
		size += len(p.Criteria) + 2*len(m.Parameters)
	}
	return size
}
