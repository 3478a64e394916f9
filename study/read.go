package study

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"mcstudy/internal/parallel"
	"mcstudy/study/montecarlo"
)

// extraReaders is how many more batches are loaded at once than there are processors,
// so that these have work while some wait for the disk.
const extraReaders = 2

// read adds the stored replicates to the results, when there is nothing to compute.
//
// Reading is limited by the speed of memory, and is quickest if a batch stays with one
// processor from the disk to the sums. So each reader takes a scenario of its own, and
// they share one only if there are too few.
func (r *runner) read(ctx context.Context, results *montecarlo.Results) error {
	readers := defaultWorkers(r.options.Workers)
	if readers >= runtime.GOMAXPROCS(0) { // With fewer, the user wants processors left free.
		readers += extraReaders
	}
	scenarios := r.plan.byCost()
	sharers := max(readers/len(scenarios), 1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for _, s := range scenarios {
		group.Go(func() error { return r.readScenario(ctx, results, s, sharers) })
	}
	return group.Wait()
}

// readScenario adds a scenario's batches in order, and loads several at once.
func (r *runner) readScenario(ctx context.Context, results *montecarlo.Results, s *Scenario, readers int) error {
	load := func(j job, b *Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.prepare(b, j)
		if err := r.load(j, b); err != nil {
			return err
		}
		r.plan.evaluateBatch(s, b)
		return nil
	}
	add := func(_ job, b *Batch) error {
		addBatch(results, s, b)
		return nil
	}
	return parallel.Ordered(readers, r.jobsOf(s, r.mostPerJob(s)), load, add)
}

// prepare makes a used batch ready to be loaded for a job. If that is stored in full,
// b can keep its records, because loading overwrites all but the derived criteria.
func (r *runner) prepare(b *Batch, j job) {
	if len(b.Replicates) != j.Last-j.First+1 || len(r.stored[j.scenario].Missing(j.Span)) > 0 {
		*b = *newBatch(r.design, j.scenario, j.First, j.Last)
		return
	}
	for i := range b.Replicates {
		b.Replicates[i] = j.First + i
		for _, records := range b.Records {
			records[i].ClearCriteria()
		}
	}
}
