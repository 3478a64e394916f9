package simulate

import (
	"context"

	"mcstudy/internal/kernel"
	"mcstudy/series"
)

// A Tile is a few consecutive increments of each of [Lanes] replicates.
type Tile struct {
	// Rows[i][step][lane] is an increment of observable i. It is zero from Steps on.
	Rows []kernel.Row
	// Steps is kernel.Steps, except that the last tile of a path may have fewer.
	Steps int
	// Jumped marks the steps in which some process jumped.
	Jumped kernel.Mask
}

// A LaneSource is a [Source] that can also simulate several replicates side by side.
type LaneSource interface {
	Source
	// Walk simulates from 1 to [Lanes] replicates, one in each lane, and calls visit
	// with each tile in turn. visit may overwrite its steps. Each path is the one that
	// Generate writes. A lane whose path has failed holds zeros, and Walk may end early
	// once all have. It stops at visit's first error, or soon after ctx is cancelled.
	Walk(ctx context.Context, seed uint64, replicates []int, visit func(*Tile) error) error
	// Outcome returns a lane's Failure so far and, once Walk has ended, its
	// Integrated. That is valid until the source is next used.
	Outcome(lane int) Outcome
}

// GenerateByLane implements [Source.Generate] by a source's Walk.
func GenerateByLane(ctx context.Context, source LaneSource, seed uint64, replicate int, sink series.Sink) error {
	if err := checkReplicates(replicate); err != nil {
		return err
	}
	var block series.Block
	return source.Walk(ctx, seed, []int{replicate}, func(t *Tile) error {
		if failure := source.Outcome(0).Failure; failure != "" {
			return Failure(failure)
		}
		t.copyLane(&block, 0)
		if err := sink.Write(block); err != nil {
			return err
		}
		return ctx.Err() // Walk does not know how long the sink takes
	})
}

// copyLane sets b to the increments in one lane. b is empty, or from an earlier call.
func (t *Tile) copyLane(b *series.Block, lane int) {
	p := len(t.Rows)
	if b.Values == nil {
		*b = series.Block{Width: p, Values: make([]float64, kernel.Steps*p), Jumped: make([]bool, kernel.Steps)}
	}
	b.Values, b.Jumped = b.Values[:t.Steps*p], b.Jumped[:t.Steps]
	for step := range b.Jumped {
		row := b.Values[step*p:][:p]
		for i := range row {
			row[i] = t.Rows[i][step][lane]
		}
		b.Jumped[step] = t.Jumped.Has(step, lane)
	}
}

// setLane is the reverse of copyLane.
func (t *Tile) setLane(b series.Block, lane int) {
	for step, jumped := range b.Jumped {
		for i, x := range b.Row(step) {
			t.Rows[i][step][lane] = x
		}
		t.Jumped[step] &^= 1 << lane
		if jumped {
			t.Jumped[step] |= 1 << lane
		}
	}
}
