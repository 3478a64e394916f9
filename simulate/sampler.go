package simulate

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/covest"
	"mcstudy/series"
)

// A Batch is some replicates to simulate.
type Batch struct {
	Seed uint64
	// Replicates are numbered from 1, and may come in any order.
	Replicates []int
	// Cutoffs are those that [Euler.Run] and [Collapsed.Run] apply. A sampler from
	// [NewSampler] has its estimators instead, and refuses a batch with cutoffs.
	Cutoffs []float64
	// Progress, if not nil, is called every few milliseconds with the number of
	// steps done since its last call, summed over replicates.
	Progress func(steps int64)
}

// Truncated is the estimate that [Euler.Run] and [Collapsed.Run] give for a cutoff.
type Truncated = covest.Estimate

// An Outcome is what one replicate gives.
type Outcome struct {
	// Estimates has each estimator's estimate from the same path. It is nil if the
	// path failed.
	Estimates []covest.Estimate
	// Integrated is the replicate's own integrated covariance of the observables'
	// diffusion, per unit time. It is nil if the diffusion is constant, or the path failed.
	Integrated *mat.SymDense
	// Failure is empty, or the text of a [Failure].
	Failure string
}

// A Sampler draws the estimates that some estimators make of a truth's paths. It
// owns its buffers, so each goroutine needs its own.
type Sampler interface {
	// Run simulates the batch. For each replicate in order it calls yield with its
	// index in b.Replicates and its outcome, which is valid only until yield returns.
	//
	// Run returns the context's error soon after it is cancelled.
	Run(ctx context.Context, b Batch, yield func(i int, o Outcome)) error
}

// SamplerOptions are the settings of [NewSampler]. The zero value simulates every
// step with the fastest kernel.
type SamplerOptions struct {
	Kernel Kernel
	// Collapsed asks for the collapsed sampler. That needs a [*Model], and
	// thresholds whose cutoffs [Model.Collapse] accepts.
	Collapsed bool
}

// NewSampler returns a sampler of the estimators on the truth's paths. For a
// [*Model] and thresholds alone it uses [Euler], or [Collapsed] if asked. Otherwise
// it passes the increments of the truth's [Source] to the estimators, for several
// replicates at once if that is a [LaneSource].
func NewSampler(truth Truth, g Grid, estimators []covest.Estimator, o SamplerOptions) (Sampler, error) {
	if err := g.validate(); err != nil {
		return nil, err
	}
	model, linear := truth.(*Model)
	substepped, isSubstepped := truth.(Substepped)
	cutoffs, allThresholds := cutoffsOf(estimators, g)
	switch {
	case o.Collapsed && !linear:
		return nil, errors.New("the collapsed sampler needs a linear truth")
	case o.Collapsed && !allThresholds:
		return nil, errors.New("the collapsed sampler draws no path, so it can estimate only by thresholds")
	case o.Collapsed:
		collapsed, err := NewCollapsed(model, g, o.Kernel)
		if err != nil {
			return nil, err
		}
		return newFusedSampler(collapsed, cutoffs)
	case linear && allThresholds:
		euler, err := NewEuler(model, g, o.Kernel)
		if err != nil {
			return nil, err
		}
		return newFusedSampler(euler, cutoffs)
	case isSubstepped && allThresholds:
		euler, err := newSubsteppedEuler(substepped.Model, g, substepped.Substeps, o.Kernel)
		if err != nil {
			return nil, err
		}
		return newFusedSampler(euler, cutoffs)
	default:
		return newGeneralSampler(truth, g, estimators, o.Kernel)
	}
}

// cutoffsOf returns the estimators' cutoffs on a grid, if all are thresholds.
func cutoffsOf(estimators []covest.Estimator, g Grid) (cutoffs []float64, allThresholds bool) {
	for _, e := range estimators {
		switch threshold := e.(type) {
		case covest.Threshold:
			cutoffs = append(cutoffs, threshold.Cutoff(g.Step()))
		case *covest.Threshold:
			cutoffs = append(cutoffs, threshold.Cutoff(g.Step()))
		default:
			return nil, false
		}
	}
	return cutoffs, true
}

// A cutoffRunner applies cutoffs as it simulates. It is an Euler or a Collapsed.
type cutoffRunner interface {
	Run(ctx context.Context, b Batch, yield func(i int, byCutoff []covest.Estimate)) error
	setCutoffs(cutoffs []float64) error
}

// fusedSampler is a cutoffRunner with its cutoffs.
type fusedSampler struct {
	runner  cutoffRunner
	cutoffs []float64
}

func newFusedSampler(runner cutoffRunner, cutoffs []float64) (Sampler, error) {
	if err := runner.setCutoffs(cutoffs); err != nil {
		return nil, err
	}
	return fusedSampler{runner: runner, cutoffs: cutoffs}, nil
}

func (s fusedSampler) Run(ctx context.Context, b Batch, yield func(int, Outcome)) error {
	if len(b.Cutoffs) > 0 {
		return errCutoffsInBatch
	}
	b.Cutoffs = s.cutoffs
	return s.runner.Run(ctx, b, func(i int, byCutoff []covest.Estimate) { yield(i, Outcome{Estimates: byCutoff}) })
}

var errCutoffsInBatch = errors.New("the batch has cutoffs, but this sampler takes its thresholds from NewSampler")

// generalSampler works with any source and any estimators. It is the source's
// sink, and passes each block on to the accumulators.
type generalSampler struct {
	source       Source
	shape        series.Shape
	accumulators []covest.Accumulator
	estimates    []covest.Estimate

	progress func(steps int64)
	written  int64 // rows of the current replicate
	reported int64 // those that progress has been told of
}

// valuesPerReport is how many values pass between reports of progress.
const valuesPerReport = 1 << 18

func newGeneralSampler(truth Truth, g Grid, estimators []covest.Estimator, k Kernel) (Sampler, error) {
	start, err := truth.Start()
	if err != nil {
		return nil, err
	}
	source, err := truth.NewSource(g, k)
	if err != nil {
		return nil, err
	}
	_, linear := source.(*Euler) // whose serial tiles are as quick, and need one accumulator
	if lanes, ok := source.(LaneSource); ok && !linear {
		return newLaneSampler(lanes, g, len(start), estimators, k)
	}
	s := &generalSampler{
		source:    source,
		shape:     g.shape(len(start)),
		estimates: make([]covest.Estimate, len(estimators)),
	}
	for _, e := range estimators {
		accumulator, err := e.NewAccumulator(s.shape)
		if err != nil {
			return nil, fmt.Errorf("the %s estimator: %w", e.Name(), err)
		}
		s.accumulators = append(s.accumulators, accumulator)
	}
	return s, nil
}

func (s *generalSampler) Run(ctx context.Context, b Batch, yield func(int, Outcome)) error {
	if len(b.Cutoffs) > 0 {
		return errCutoffsInBatch
	}
	if err := checkReplicates(b.Replicates...); err != nil {
		return err
	}
	s.progress = b.Progress
	for i, replicate := range b.Replicates {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := s.estimate(ctx, b.Seed, replicate)
		failure, failed := errors.AsType[Failure](err)
		switch {
		case failed:
			s.written = s.shape.N
			s.report()
			yield(i, Outcome{Failure: string(failure)})
		case err != nil:
			return err
		default:
			yield(i, Outcome{Estimates: s.estimates})
		}
	}
	return nil
}

// estimate simulates one replicate, and sets s.estimates.
func (s *generalSampler) estimate(ctx context.Context, seed uint64, replicate int) error {
	s.written, s.reported = 0, 0
	for _, a := range s.accumulators {
		a.Reset()
	}
	if err := s.source.Generate(ctx, seed, replicate, s); err != nil {
		return err
	}
	if s.written != s.shape.N {
		return fmt.Errorf("the source wrote %d increments of replicate %d, but n is %d",
			s.written, replicate, s.shape.N)
	}
	s.report()
	for i, a := range s.accumulators {
		s.estimates[i] = a.Estimate()
	}
	return nil
}

// Write implements series.Sink.
func (s *generalSampler) Write(b series.Block) error {
	if err := b.Validate(s.shape.Width); err != nil {
		return err
	}
	for _, a := range s.accumulators {
		if err := a.Write(b); err != nil {
			return err
		}
	}
	s.written += int64(b.Len())
	if (s.written-s.reported)*int64(b.Width) >= valuesPerReport {
		s.report()
	}
	return nil
}

func (s *generalSampler) report() {
	if s.progress != nil && s.written > s.reported {
		s.progress(s.written - s.reported)
	}
	s.reported = s.written
}

func checkReplicates(replicates ...int) error {
	for _, r := range replicates {
		if r < 1 {
			return fmt.Errorf("there is no replicate %d: they are numbered from 1", r)
		}
	}
	return nil
}

func checkCutoffs(cutoffs []float64) error {
	for _, c := range cutoffs {
		if !(c >= 0) {
			return fmt.Errorf("the cutoff %g is not a non-negative number", c)
		}
	}
	return nil
}
