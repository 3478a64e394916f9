package simulate

import "mcstudy/simulate/internal/kernel"

// The types here turn the kernels, which serve Lanes replicates, to the service
// of one: every lane and step of a tile holds another of its numbers.

const slotsPerTile = kernel.Steps * Lanes

// normalQueue hands out standard normals in a fixed order.
type normalQueue struct {
	set     *kernel.Set
	normals kernel.Normals
	row     []kernel.Row
	draws   []kernel.Draw
	buffer  [slotsPerTile]float64
	unread  []float64
}

func newNormalQueue(set *kernel.Set) normalQueue {
	return normalQueue{set: set, row: kernel.Alloc[kernel.Row](1), draws: []kernel.Draw{{Scale: 1}}}
}

func (q *normalQueue) seed(g Grid, seed uint64, replicate int) {
	for lane := range Lanes {
		q.normals.Seed(lane, g.stream(seed, replicate, collapsedNormalStreams+uint64(lane)))
	}
	q.unread = nil
}

func (q *normalQueue) fill(z []float64) {
	for len(z) > 0 {
		if len(q.unread) == 0 {
			q.normals.Fill(q.set, q.row, q.draws)
			for step := range kernel.Steps {
				*(*kernel.Vec)(q.buffer[step*Lanes:]) = q.row[0][step]
			}
			q.unread = q.buffer[:]
		}
		n := copy(z, q.unread)
		z, q.unread = z[n:], q.unread[n:]
	}
}

// outerSum maps vectors of processes to the observables and sums their outer products.
type outerSum struct {
	*layout
	set  *kernel.Set
	tile []kernel.Row
	used uint // slots of the tile
	sums kernel.Gram
}

func newOuterSum(set *kernel.Set, l *layout) outerSum {
	return outerSum{layout: l, set: set, tile: kernel.Alloc[kernel.Row](l.rows), sums: kernel.NewGram(l.observed)}
}

func (s *outerSum) reset() {
	clear(s.sums)
	clear(s.tile)
	s.used = 0
}

func (s *outerSum) add(v []float64) {
	step, lane := s.used/Lanes%kernel.Steps, s.used%Lanes
	for i, row := range s.process {
		s.tile[row][step][lane] = v[i]
	}
	if s.used++; s.used == slotsPerTile {
		s.flush()
	}
}

func (s *outerSum) flush() {
	if len(s.terms) > 0 {
		s.set.Combine(s.tile, s.terms)
	}
	s.sums.Add(s.set, s.tile[:s.observed])
	clear(s.tile)
	s.used = 0
}

// total stores the sum in a lower triangle, by rows.
func (s *outerSum) total(triangle []float64) {
	if s.used > 0 {
		s.flush()
	}
	for i := range s.observed {
		row := triangleRow(triangle, i)
		for j := range row {
			v := s.sums.At(i, j)
			row[j] = (v[0] + v[1]) + (v[2] + v[3]) + ((v[4] + v[5]) + (v[6] + v[7]))
		}
	}
}
