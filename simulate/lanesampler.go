package simulate

import (
	"context"
	"fmt"
	"math"

	"mcstudy/fit/covest"
	"mcstudy/series"
)

// maxHeldValues bounds the increments that the accumulators of replicates side by
// side may hold together. They take 256 MiB. A larger replicate runs alone.
const maxHeldValues = 1 << 25

// laneSampler takes the replicates of a LaneSource several at a time. Thresholds
// work on whole tiles. Every other estimator has an accumulator for each lane.
type laneSampler struct {
	source LaneSource
	shape  series.Shape
	lanes  int // the most replicates at once

	sums         fusedSums
	thresholds   []int                  // the places of those among the estimators
	others       []int                  // and of the rest
	accumulators [][]covest.Accumulator // by lane, then as in others
	block        series.Block
	estimates    []covest.Estimate
}

func newLaneSampler(source LaneSource, g Grid, p int, estimators []covest.Estimator, k Kernel) (Sampler, error) {
	set, err := k.Set()
	if err != nil {
		return nil, err
	}
	s := &laneSampler{
		source: source,
		shape:  g.shape(p),
		lanes:  Lanes,
		// No norm is known to be rare, so each cutoff has a vector sum of its own.
		sums:      newSumsBelow(math.Inf(1), set, g, p),
		estimates: make([]covest.Estimate, len(estimators)),
	}
	var cutoffs []float64
	for i := range estimators {
		cutoff, isThreshold := cutoffsOf(estimators[i:i+1], g)
		if isThreshold {
			s.thresholds = append(s.thresholds, i)
			cutoffs = append(cutoffs, cutoff...)
		} else {
			s.others = append(s.others, i)
		}
	}
	if err := s.sums.setCutoffs(cutoffs); err != nil {
		return nil, err
	}
	if len(s.others) > 0 {
		s.lanes = int(min(max(maxHeldValues/g.N/int64(p*len(s.others)), 1), Lanes))
	}
	s.accumulators = make([][]covest.Accumulator, s.lanes)
	for lane := range s.accumulators {
		for _, i := range s.others {
			accumulator, err := estimators[i].NewAccumulator(s.shape)
			if err != nil {
				return nil, fmt.Errorf("the %s estimator: %w", estimators[i].Name(), err)
			}
			s.accumulators[lane] = append(s.accumulators[lane], accumulator)
		}
	}
	return s, nil
}

func (s *laneSampler) Run(ctx context.Context, b Batch, yield func(int, Outcome)) error {
	if len(b.Cutoffs) > 0 {
		return errCutoffsInBatch
	}
	if err := checkReplicates(b.Replicates...); err != nil {
		return err
	}
	for first := 0; first < len(b.Replicates); first += s.lanes {
		replicates := b.Replicates[first:min(first+s.lanes, len(b.Replicates))]
		if err := s.simulate(ctx, &b, replicates); err != nil {
			return err
		}
		for lane := range replicates {
			if err := ctx.Err(); err != nil {
				return err
			}
			yield(first+lane, s.outcome(lane))
		}
	}
	return nil
}

// simulate gives the paths of some replicates to the estimators.
func (s *laneSampler) simulate(ctx context.Context, b *Batch, replicates []int) error {
	s.sums.reset(Lanes)
	accumulators := s.accumulators[:len(replicates)]
	for _, ofLane := range accumulators {
		for _, a := range ofLane {
			a.Reset()
		}
	}
	var done, reported int64
	report := func() {
		if b.Progress != nil && done > reported {
			b.Progress((done - reported) * int64(len(replicates)))
		}
		reported = done
	}
	err := s.source.Walk(ctx, b.Seed, replicates, func(t *Tile) error {
		if err := s.write(t, accumulators); err != nil {
			return err
		}
		s.sums.add(t.Rows, &t.Jumped) // last, as it overwrites the rows
		done += int64(t.Steps)
		if (done-reported)*int64(s.shape.Width) < valuesPerReport {
			return nil
		}
		report()
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	done = s.shape.N // even if every path failed
	report()
	return nil
}

// write gives each lane of a tile to its accumulators.
func (s *laneSampler) write(t *Tile, accumulators [][]covest.Accumulator) error {
	if len(s.others) == 0 {
		return nil
	}
	for lane, ofLane := range accumulators {
		t.copyLane(&s.block, lane)
		for _, a := range ofLane {
			if err := a.Write(s.block); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *laneSampler) outcome(lane int) Outcome {
	o := s.source.Outcome(lane)
	if o.Failure != "" {
		return o
	}
	for j, e := range s.sums.finish(lane) {
		s.estimates[s.thresholds[j]] = e
	}
	for j, a := range s.accumulators[lane] {
		s.estimates[s.others[j]] = a.Estimate()
	}
	o.Estimates = s.estimates
	return o
}
