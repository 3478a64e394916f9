package study

import "context"

// Options say how to run a plan. None of them affects a result.
type Options struct {
	// Workers is the number of goroutines that compute. Zero means the
	// processors that this process may use.
	Workers int

	// Progress, if set, is told often what share of the work is done. Work
	// is weighted by Scenario.Cost. Calls do not overlap.
	Progress func(share float64)
}

// Run computes all replicates of the plan and summarises them.
func Run(ctx context.Context, p *Plan, o Options) (*Summary, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	s := newSummary(p)
	var done, total float64
	for i := range p.Scenarios {
		total += float64(p.Replicates) * p.Scenarios[i].cost()
	}
	workers := &pool{
		plan:    p,
		workers: defaultWorkers(o.Workers),
		progress: func(cost float64) {
			if done += cost; o.Progress != nil {
				o.Progress(min(done/total, 1))
			}
		},
		finished: s.inOrder(),
	}
	if err := workers.run(ctx, p.jobs(workers.workers)); err != nil {
		return nil, err
	}
	return s, nil
}

// inOrder returns a function that takes batches in any order and adds them to
// the summary in the order of their replicates.
func (s *Summary) inOrder() func(*Scenario, *Batch) error {
	type start struct {
		scenario  *Scenario
		replicate int
	}
	waiting := map[start]*Batch{}
	summaries := make(map[*Cell]*CellSummary, len(s.Cells))
	for _, c := range s.Cells {
		summaries[c.Cell] = c
	}
	return func(scenario *Scenario, b *Batch) error {
		waiting[start{scenario, b.Replicates[0]}] = b
		for {
			next := start{scenario, summaries[scenario.Cells[0]].Replicates + 1}
			if b = waiting[next]; b == nil {
				return nil
			}
			delete(waiting, next)
			for c, cell := range scenario.Cells {
				summary := summaries[cell]
				for i, replicate := range b.Replicates {
					summary.add(replicate, &b.Records[c][i])
				}
			}
		}
	}
}
