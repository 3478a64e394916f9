package study

import "mcstudy/study/montecarlo"

// A reorderBuffer takes batches in any order, and adds them to the results in the
// order of their replicates.
type reorderBuffer struct {
	results *montecarlo.Results
	added   map[*Scenario]int // the last replicate
	waiting map[batchStart]*Batch
}

type batchStart struct {
	scenario  *Scenario
	replicate int
}

func newReorderBuffer(results *montecarlo.Results) *reorderBuffer {
	return &reorderBuffer{results: results, added: map[*Scenario]int{}, waiting: map[batchStart]*Batch{}}
}

func (q *reorderBuffer) add(s *Scenario, b *Batch) {
	q.waiting[batchStart{s, b.Replicates[0]}] = b
	for {
		next := batchStart{s, q.added[s] + 1}
		b, ok := q.waiting[next]
		if !ok {
			return
		}
		delete(q.waiting, next)
		q.added[s] += len(b.Replicates)
		addBatch(q.results, s, b)
	}
}

// addBatch adds a batch's complete records to the results.
func addBatch(results *montecarlo.Results, s *Scenario, b *Batch) {
	for c, cell := range s.Cells {
		summary := results.At(cell.Point)
		for i, replicate := range b.Replicates {
			if r := &b.Records[c][i]; r.Complete() {
				summary.Add(replicate, r)
			}
		}
	}
}
