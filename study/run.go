package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"mcstudy/study/store"
)

// Options say how to run a plan. None of them affects a result.
type Options struct {
	// Dir, if set, is a results folder. Replicates that are stored there are
	// reused, and new ones are stored as they finish.
	Dir string

	// Workers is the number of goroutines that compute. Zero means the
	// processors that this process may use.
	Workers int

	// Progress, if set, is told often what share of the work is done. Work
	// is weighted by Scenario.Cost. Calls do not overlap.
	Progress func(share float64)

	// Warn, if set, is told of each damaged file.
	Warn func(message string)

	readOnly bool // leave damaged files where they are
}

// A Tally counts replicates over all cells.
type Tally struct {
	Reused   int `json:"reused"`
	Computed int `json:"computed"`
}

// Run computes the plan's replicates that are not stored, and summarises all of
// them. If ctx is cancelled it stores what is finished and returns promptly.
func Run(ctx context.Context, p *Plan, o Options) (*Summary, error) {
	r, err := newRunner(ctx, p, o, whole)
	if err != nil {
		return nil, err
	}
	return r.summarise(ctx, true)
}

// RunShard computes and stores the replicates of one shard that are not stored.
func RunShard(ctx context.Context, p *Plan, o Options, shard Shard) (Tally, error) {
	r, err := newRunner(ctx, p, o, shard)
	if err != nil {
		return Tally{}, err
	}
	return r.tally(true), r.run(ctx, true)
}

// Report summarises the stored replicates, and computes none. Unless partial
// is set, any that are missing give a *[MissingError].
func Report(ctx context.Context, p *Plan, o Options, partial bool) (*Summary, error) {
	r, err := newRunner(ctx, p, o, whole)
	if err != nil {
		return nil, err
	}
	if err := r.missing(); err != nil && (!partial || r.tally(false).Reused == 0) {
		return nil, err
	}
	for s := range r.spans {
		r.spans[s] = store.Span{First: 1, Last: r.last(s.Cells...)}
	}
	return r.summarise(ctx, false)
}

// A runner takes a shard's jobs through the store, the workers and the summary.
type runner struct {
	*archive
	options Options
	spans   map[*Scenario]store.Span
	held    map[*Scenario]store.Spans

	mu          sync.Mutex // guards the rest
	writer      *store.Writer
	summary     *sequencer
	done, total float64 // seconds of work, by Scenario.Cost
	over        bool    // run has returned, though a worker may not have
}

func newRunner(ctx context.Context, p *Plan, o Options, shard Shard) (*runner, error) {
	if err := cmp.Or(p.validate(), shard.Validate()); err != nil {
		return nil, err
	}
	r := &runner{options: o, spans: p.spans(shard), held: map[*Scenario]store.Spans{}}
	var err error
	if r.archive, err = openArchive(ctx, p, o, r.spans); err != nil {
		return nil, err
	}
	for s, span := range r.spans {
		r.held[s] = r.archive.held(s.Cells...)
		r.total += float64(r.held[s].Missing(span).Len()) * s.cost()
	}
	return r, nil
}

// tally counts what is stored, and what a run that computes would add.
func (r *runner) tally(compute bool) Tally {
	var t Tally
	for s, span := range r.spans {
		for _, c := range s.Cells {
			missing := r.archive.held(c).Missing(span).Len()
			t.Reused += span.Last - span.First + 1 - missing
			if compute {
				t.Computed += missing
			}
		}
	}
	return t
}

func (r *runner) summarise(ctx context.Context, compute bool) (*Summary, error) {
	s := newSummary(r.plan)
	s.Tally, s.series, r.summary = r.tally(compute), r.series, newSequencer(s)
	if err := r.run(ctx, compute); err != nil {
		return nil, err
	}
	return s, nil
}

func (r *runner) run(ctx context.Context, compute bool) (err error) {
	if compute && r.total > 0 && r.dir != "" {
		if r.writer, err = store.NewWriter(r.dir, r.plan.header()); err != nil {
			return err
		}
	}
	workers := defaultWorkers(r.options.Workers)
	err = inParallel(ctx, workers, r.plan.jobs(r.spans, workers), func(ctx context.Context, h *hand, j job) error {
		var missing store.Spans
		if compute {
			missing = r.held[j.scenario].Missing(j.Span)
		}
		return r.do(ctx, h, j, missing)
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.over = true
	if r.writer != nil {
		if err := r.writer.Close(); err != nil {
			return fmt.Errorf("the replicates could not be stored, though those stored before are unharmed: %w", err)
		}
	}
	return err
}

// do computes a job's missing replicates, and adds the job to the summary.
func (r *runner) do(ctx context.Context, h *hand, j job, missing store.Spans) error {
	if len(missing) == 0 && r.summary == nil {
		return nil
	}
	b := r.plan.NewBatch(j.scenario, j.First, j.Last)
	if len(missing) > 0 {
		if err := r.compute(ctx, h, j.scenario, b.part(missing)); err != nil {
			return err
		}
	}
	if r.summary == nil {
		return nil
	}
	for c, cell := range j.scenario.Cells {
		if err := r.load(cell, j.Span, b.Records[c]); err != nil {
			return err
		}
	}
	return r.locked(func() error {
		r.summary.add(j.scenario, b)
		return nil
	})
}

func (r *runner) compute(ctx context.Context, h *hand, s *Scenario, b *Batch) error {
	left := float64(len(b.Replicates))
	b.Progress = func(replicates float64) {
		replicates = min(replicates, left)
		left -= replicates
		_ = r.locked(func() error {
			if r.done += replicates * s.cost(); r.options.Progress != nil {
				r.options.Progress(min(r.done/r.total, 1))
			}
			return nil
		})
	}
	if err := h.compute(ctx, s, b); err != nil {
		return err
	}
	for _, records := range b.Records {
		if i := slices.IndexFunc(records, func(r Record) bool { return !r.complete() }); i >= 0 {
			return fmt.Errorf("study: the worker gave a fit of replicate %d no status", b.Replicates[i])
		}
	}
	b.Progress(left)
	return r.locked(func() error { return r.save(r.writer, s, b) })
}

// locked calls f alone, unless the run is over.
func (r *runner) locked(f func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return context.Canceled
	}
	return f()
}

// part returns some replicates of a batch of consecutive ones, sharing their records.
func (b *Batch) part(replicates store.Spans) *Batch {
	part := &Batch{Replicates: slices.Collect(replicates.All()), Records: make([][]Record, len(b.Records))}
	for c, records := range b.Records {
		for _, span := range replicates {
			part.Records[c] = append(part.Records[c], records[span.First-b.Replicates[0]:span.Last-b.Replicates[0]+1]...)
		}
	}
	return part
}
