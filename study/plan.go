package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// MaxReplicates is the most replicates that a cell may have.
const MaxReplicates = 1_000_000_000

// A Plan is a study ready to run.
type Plan struct {
	Title, Note string
	Remarks     []string // what a reader should know about the design
	Seed        uint64
	Replicates  int // of each cell
	Grid        Grid

	// Kind names the study in its stored files. The two versions change
	// whenever the same definition would give other data or other fits.
	Kind                         string
	StreamVersion, FitterVersion int

	// Criteria names the criteria that choose among each cell's models, by
	// the least value. It is empty if the study selects nothing.
	Criteria  []string
	Measures  Measures
	Scenarios []Scenario

	// Tags names the words that say how each cell was made. They are the
	// last columns of the summaries' CSV files.
	Tags []string

	// The rest is optional, and is for the report.
	Method  string                  // a paragraph on what a replicate is
	Figures func(*Summary) []Figure // the kind's own
	Typical Point                   // shown where not all cells can be; the default is the first
	Mapped  []int                   // the axes that the kind's own figures cover
}

// Measures names the values that a replicate yields besides its fits. Their
// means go into the file File.csv and a table with the given caption.
type Measures struct {
	File, Caption string
	Names         []string
}

// A Scenario is one way of generating data, with the cells that analyse those
// same data.
type Scenario struct {
	Cells []*Cell

	// Cost is roughly how long a replicate takes. It sizes the jobs and
	// weights the progress; it never affects a result.
	Cost time.Duration

	// Width, if above 1, is a number of replicates that cost no more
	// together than one does alone.
	Width int

	NewWorker func() (Worker, error)
}

// A Worker fills in the records of a batch. It returns an error only if the
// study cannot go on, as when ctx is done.
type Worker func(ctx context.Context, b *Batch) error

// A Cell is one point of the grid. All cells of a plan have models and
// parameters of the same names, in the same order.
type Cell struct {
	Point     Point
	Models    []Model // cells may share the slice
	Published []Published
	Tags      []string // by Plan.Tags

	// Definition holds texts from [Define] of all that determines the cell's
	// data, besides the seed. A stored replicate is reused exactly when this
	// and its model's Definition are unchanged.
	Definition []string
}

// A Model is one analysis of a cell's data: a candidate or an estimator.
type Model struct {
	Name       string
	Parameters []Parameter

	// Definition is like a cell's, for all that determines the model's fits
	// and the order of its parameters. If it is empty, their names serve.
	Definition []string

	// DF is the degrees of freedom of the test of fit, if Tested.
	DF     int
	Tested bool

	Misspecified bool      // its parameters' Truth is pseudo-true
	Optimal      bool      // it is the one that a criterion should select
	NestsOptimal bool      // its likelihood ratio to that one is chi-square in the limit
	Limit        []float64 // by criterion, its selection rate as the sample grows, if known
}

// A Parameter is something that a model estimates.
type Parameter struct {
	Name  string
	Truth float64
}

// Published is a count from elsewhere, to compare with a cell's own.
type Published struct {
	Criterion, Model  int // indices
	Count, Replicates int
}

// Cells returns the cells of all scenarios in the order of the grid.
func (p *Plan) Cells() []*Cell {
	var cells []*Cell
	for _, s := range p.Scenarios {
		cells = append(cells, s.Cells...)
	}
	slices.SortFunc(cells, func(a, b *Cell) int { return slices.Compare(a.Point, b.Point) })
	return cells
}

// HasPublished reports whether any cell has a count to compare with.
func (p *Plan) HasPublished() bool {
	return slices.ContainsFunc(p.Cells(), func(c *Cell) bool { return len(c.Published) > 0 })
}

func (p *Plan) validate() error {
	if p.Replicates < 1 || p.Replicates > MaxReplicates {
		return fmt.Errorf("study: %d replicates is outside 1 to %d", p.Replicates, MaxReplicates)
	}
	for _, s := range p.Scenarios {
		if s.NewWorker == nil || len(s.Cells) == 0 {
			return errors.New("study: a scenario needs cells and a worker")
		}
	}
	cells := p.Cells()
	if len(cells) == 0 || float64(len(cells)) != p.Grid.Size() {
		return fmt.Errorf("study: %d cells for a grid of %g points", len(cells), p.Grid.Size())
	}
	alike := func(a, b Model) bool { return a.Name == b.Name && len(a.Parameters) == len(b.Parameters) }
	i := 0
	for point := range p.Grid.Points() {
		if !slices.Equal(cells[i].Point, point) {
			return fmt.Errorf("study: no cell at %s", p.Grid.Describe(point))
		}
		if len(cells[i].Tags) != len(p.Tags) {
			return fmt.Errorf("study: the cell at %s needs a word for each tag", p.Grid.Describe(point))
		}
		if len(cells[i].Models) == 0 || !slices.EqualFunc(cells[i].Models, cells[0].Models, alike) {
			return fmt.Errorf("study: the cell at %s needs the same models as the others, and at least one", p.Grid.Describe(point))
		}
		i++
	}
	return nil
}
