package study

import (
	"context"
	"iter"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"mcstudy/study/store"
)

const (
	// A job should take about jobTime, and hold at most about jobNumbers
	// numbers, unless one Width of replicates needs more.
	jobTime    = 20 * time.Millisecond
	jobNumbers = 1 << 17

	// grace is how long a cancelled run waits for a worker that is in the
	// middle of something that cannot be interrupted, such as one huge fit.
	grace = 500 * time.Millisecond
)

// A job is consecutive replicates of one scenario.
type job struct {
	scenario *Scenario
	store.Span
}

// cost returns the seconds that a replicate takes, which is never zero.
func (s *Scenario) cost() float64 { return max(s.Cost, time.Microsecond).Seconds() }

// jobs cuts each scenario's span into jobs for the given number of workers. The
// dearest scenarios come first, so that quick jobs fill the gaps at the end.
func (p *Plan) jobs(spans map[*Scenario]store.Span, workers int) iter.Seq[job] {
	return func(yield func(job) bool) {
		for _, s := range p.byCost() {
			span, width := spans[s], max(s.Width, 1)
			size := min(
				int(jobTime.Seconds()/s.cost()),
				jobNumbers/(len(s.Cells)*(p.recordSize(s.Cells[0])+16)),
				(span.Last-span.First+1)*len(spans)/workers,
			)
			size = max(size/width, 1) * width
			for first := span.First; first <= span.Last; first += size {
				if !yield(job{s, store.Span{First: first, Last: min(first+size-1, span.Last)}}) {
					return
				}
			}
		}
	}
}

// defaultWorkers returns n, or if that is not positive the number of
// processors that this process may use.
func defaultWorkers(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// A hand is one goroutine of the pool. It keeps the Worker of the scenario that
// it served last.
type hand struct {
	scenario *Scenario
	worker   Worker
}

func (h *hand) compute(ctx context.Context, s *Scenario, b *Batch) error {
	if h.scenario != s {
		worker, err := s.NewWorker()
		if err != nil {
			return err
		}
		h.scenario, h.worker = s, worker
	}
	return h.worker(ctx, b)
}

// inParallel calls do for each job on the given number of goroutines, and stops
// at the first error. If ctx is cancelled, it may return while calls still run.
func inParallel(ctx context.Context, workers int, jobs iter.Seq[job], do func(context.Context, *hand, job) error) error {
	g, running := errgroup.WithContext(ctx)
	queue := make(chan job, workers)
	g.Go(func() error {
		defer close(queue)
		for j := range jobs {
			select {
			case queue <- j:
			case <-running.Done():
				return running.Err()
			}
		}
		return nil
	})
	for range workers {
		g.Go(func() error {
			var h hand
			for j := range queue {
				if err := running.Err(); err != nil {
					return err
				}
				if err := do(running, &h, j); err != nil {
					return err
				}
			}
			return nil
		})
	}

	done := make(chan error, 1)
	go func() { done <- g.Wait() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return ctx.Err()
	}
}
