package study

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// A job should take about jobTime, and hold at most about jobNumbers
	// numbers, unless one Width of replicates needs more.
	jobTime    = 20 * time.Millisecond
	jobNumbers = 1 << 17
)

// A job is some replicates of one scenario.
type job struct {
	scenario   *Scenario
	replicates []int
}

// cost returns the seconds that a replicate takes, which is never zero.
func (s *Scenario) cost() float64 { return max(s.Cost, time.Microsecond).Seconds() }

// jobs cuts the plan into jobs for the given number of workers. The dearest
// scenarios come first, so that quick jobs fill the gaps at the end.
func (p *Plan) jobs(workers int) iter.Seq[job] {
	order := make([]*Scenario, len(p.Scenarios))
	for i := range order {
		order[i] = &p.Scenarios[i]
	}
	slices.SortStableFunc(order, func(a, b *Scenario) int { return cmp.Compare(b.Cost, a.Cost) })
	return func(yield func(job) bool) {
		for _, s := range order {
			width := max(s.Width, 1)
			size := min(
				int(jobTime.Seconds()/s.cost()),
				jobNumbers/(len(s.Cells)*(p.recordSize(s.Cells[0])+16)),
				p.Replicates*len(order)/workers,
			)
			size = max(size/width, 1) * width
			for first := 1; first <= p.Replicates; first += size {
				if !yield(job{s, count(first, min(first+size-1, p.Replicates))}) {
					return
				}
			}
		}
	}
}

// A pool computes a plan's jobs. It calls progress and finished one at a time.
type pool struct {
	plan     *Plan
	workers  int
	progress func(seconds float64) // takes the cost of the work just done
	finished func(*Scenario, *Batch) error

	mu sync.Mutex
}

// defaultWorkers returns n, or if that is not positive the number of
// processors that this process may use.
func defaultWorkers(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

func (p *pool) run(ctx context.Context, jobs iter.Seq[job]) error {
	g, ctx := errgroup.WithContext(ctx)
	queue := make(chan job, p.workers)
	g.Go(func() error {
		defer close(queue)
		for j := range jobs {
			select {
			case queue <- j:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	for range p.workers {
		g.Go(func() error { return p.work(ctx, queue) })
	}
	return g.Wait()
}

func (p *pool) work(ctx context.Context, queue <-chan job) error {
	var scenario *Scenario
	var worker Worker
	for j := range queue {
		err := ctx.Err()
		if err == nil && j.scenario != scenario {
			scenario = j.scenario
			worker, err = scenario.NewWorker()
		}
		if err == nil {
			err = p.compute(ctx, j, worker)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pool) compute(ctx context.Context, j job, worker Worker) error {
	left := float64(len(j.replicates))
	b := p.plan.newBatch(j.scenario, j.replicates)
	b.Progress = func(replicates float64) {
		replicates = min(replicates, left)
		left -= replicates
		p.mu.Lock()
		defer p.mu.Unlock()
		p.progress(replicates * j.scenario.cost())
	}
	if err := worker(ctx, b); err != nil {
		return err
	}
	b.Progress(left)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finished(j.scenario, b)
}
