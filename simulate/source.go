package simulate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/kernel"
	"mcstudy/series"
)

// A Truth is a process from which to simulate data. Goroutines may share one.
type Truth interface {
	// Covariance returns the covariance per unit time of the observables'
	// diffusion, which is what the estimators estimate.
	Covariance() (*mat.SymDense, error)
	// NewSource returns a source of paths on the grid. The kernel may change its
	// speed, but not its results.
	NewSource(Grid, Kernel) (Source, error)
}

// A Source simulates paths of one truth on one grid. It is not safe for
// concurrent use.
type Source interface {
	// Generate writes a replicate's increments to the sink: a row for each step of
	// the grid, with a value for each observable. The rows, and where their blocks
	// end, depend only on the truth, the grid, the seed and the replicate.
	//
	// It stops at the sink's first error, or soon after ctx is cancelled.
	Generate(ctx context.Context, seed uint64, replicate int, sink series.Sink) error
}

// NewSource implements [Truth], by the Euler scheme.
func (m *Model) NewSource(g Grid, k Kernel) (Source, error) {
	e, err := NewEuler(m, g, k)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Generate implements [Source]. The path is the one that [Euler.Run] uses.
func (e *Euler) Generate(ctx context.Context, seed uint64, replicate int, sink series.Sink) error {
	if err := checkReplicates(replicate); err != nil {
		return err
	}
	p := e.scheme.observed
	if e.block.Values == nil {
		e.block.Values = make([]float64, slotsPerTile*p)
		e.block.Jumped = make([]bool, slotsPerTile)
	}
	return e.walk(ctx, seed, []int{replicate}, nil, func(_ int64, steps int) error {
		block := series.Block{Width: p, Values: e.block.Values[:steps*p], Jumped: e.block.Jumped[:steps]}
		for k := range steps {
			step, lane := serialSlot(k)
			row := block.Row(k)
			for i := range row {
				row[i] = e.tile[i][step][lane]
			}
			block.Jumped[k] = e.jumped.Has(step, lane)
		}
		if err := sink.Write(block); err != nil {
			return err
		}
		return ctx.Err() // walk does not know how long the sink takes
	})
}

// Path calls yield with the observables at steps 0 to N of the path that Run
// uses for a replicate, and whether any process jumped since the step before.
// x is valid only until yield returns. An error from yield ends the path.
func (e *Euler) Path(
	ctx context.Context, seed uint64, replicate int, yield func(step int64, x []float64, jumped bool) error,
) error {
	if err := checkReplicates(replicate); err != nil {
		return err
	}
	position := slices.Clone(e.scheme.origin)
	x := slices.Clone(position) // a copy, so that yield cannot disturb the path
	if err := yield(0, x, false); err != nil {
		return err
	}
	return e.walk(ctx, seed, []int{replicate}, nil, func(done int64, steps int) error {
		for k := range steps {
			step, lane := serialSlot(k)
			e.addStep(position, x, step, lane)
			if err := yield(done+int64(k)+1, x, e.jumped.Has(step, lane)); err != nil {
				return err
			}
		}
		return ctx.Err() // walk does not know how long yield takes
	})
}

// addStep adds the increment in one slot of the tile to position, and copies the
// result to x.
func (e *Euler) addStep(position, x []float64, step, lane int) {
	rows := e.tile[:len(position)]
	x = x[:len(position)]
	for i, y := range position {
		y += rows[i][step][lane]
		position[i] = y
		x[i] = y
	}
}

// serialSlot returns where a serial tile holds its kth step.
func serialSlot(k int) (step, lane int) { return k % kernel.Steps, k / kernel.Steps }
