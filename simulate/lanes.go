package simulate

import (
	"mcstudy/fit/covest"
	"mcstudy/internal/kernel"
)

// The types here let the collapsed sampler use the vector loops for a single
// replicate, by filling every lane and step of a tile with its values.

// slotsPerTile is the number of values in a row of a tile.
const slotsPerTile = kernel.Steps * Lanes

// NormalQueue gives standard normals in a fixed order.
type NormalQueue struct {
	set     *kernel.Set
	normals kernel.Normals
	row     []kernel.Row
	draws   []kernel.Draw
	buffer  [slotsPerTile]float64
	unread  []float64
}

func newNormalQueue(set *kernel.Set) NormalQueue {
	return NormalQueue{set: set, row: kernel.Alloc[kernel.Row](1), draws: []kernel.Draw{{Scale: 1}}}
}

// NewNormalQueue returns a queue that needs seeding. Its bits do not depend on the kernel.
func NewNormalQueue(k Kernel) (*NormalQueue, error) {
	set, err := k.Set()
	if err != nil {
		return nil, err
	}
	q := newNormalQueue(set)
	return &q, nil
}

// Seed starts the queue on a replicate's streams for the [Lanes] purposes from first on.
func (q *NormalQueue) Seed(g Grid, seed uint64, replicate int, first uint64) {
	for lane := range Lanes {
		q.normals.Seed(lane, g.Stream(seed, replicate, first+uint64(lane)))
	}
	q.unread = nil
}

// next returns the next len(room) normals, which are valid until the queue is used
// again. They are in room only if they have to be copied.
func (q *NormalQueue) next(room []float64) []float64 {
	if len(q.unread) < len(room) {
		q.Fill(room)
		return room
	}
	z := q.unread[:len(room)]
	q.unread = q.unread[len(room):]
	return z
}

// Fill sets z to the next normals.
func (q *NormalQueue) Fill(z []float64) {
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
	*rowMap
	set  *kernel.Set
	tile []kernel.Row
	used uint // slots of the tile
	sums kernel.Gram

	starts []int // of each process's row, among the tile's Vecs
}

func newOuterSum(set *kernel.Set, r *rowMap) outerSum {
	s := outerSum{rowMap: r, set: set, tile: kernel.Alloc[kernel.Row](r.rows), sums: kernel.NewGram(r.observed)}
	for _, row := range r.processRow {
		s.starts = append(s.starts, row*kernel.Stride)
	}
	return s
}

func (s *outerSum) reset() {
	clear(s.sums)
	if s.used > 0 { // Otherwise the tile is clear.
		clear(s.tile)
		s.used = 0
	}
}

func (s *outerSum) add(v []float64) {
	step, lane := kernel.Slots(s.tile)[s.used/Lanes:], s.used%Lanes
	v = v[:len(s.starts)]
	for i, start := range s.starts {
		step[start][lane] = v[i]
	}
	s.used++
	if s.used == slotsPerTile {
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

// total stores the sum in triangle.
func (s *outerSum) total(triangle covest.Triangle) {
	if s.used > 0 {
		s.flush()
	}
	for i := range s.observed {
		row := triangle.Row(i)
		for j := range row {
			v := s.sums.At(i, j)
			row[j] = (v[0] + v[1]) + (v[2] + v[3]) + ((v[4] + v[5]) + (v[6] + v[7]))
		}
	}
}
