package study

// A sequencer takes batches in any order, and adds them to a summary in the
// order of their replicates.
type sequencer struct {
	cells   map[*Cell]*CellSummary
	added   map[*Scenario]int // the last replicate
	waiting map[batchStart]*Batch
}

type batchStart struct {
	scenario  *Scenario
	replicate int
}

func newSequencer(s *Summary) *sequencer {
	q := &sequencer{cells: map[*Cell]*CellSummary{}, added: map[*Scenario]int{}, waiting: map[batchStart]*Batch{}}
	for _, c := range s.Cells {
		q.cells[c.Cell] = c
	}
	return q
}

func (q *sequencer) add(s *Scenario, b *Batch) {
	q.waiting[batchStart{s, b.Replicates[0]}] = b
	for {
		next := batchStart{s, q.added[s] + 1}
		if b = q.waiting[next]; b == nil {
			return
		}
		delete(q.waiting, next)
		q.added[s] += len(b.Replicates)
		for c, cell := range s.Cells {
			summary := q.cells[cell]
			for i, replicate := range b.Replicates {
				if r := &b.Records[c][i]; r.complete() {
					summary.add(replicate, r)
				}
			}
		}
	}
}
