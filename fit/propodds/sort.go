package propodds

import (
	"math"
	"math/bits"
)

// entry is a subject with a key that orders as its examination time does.
type entry struct {
	key     uint64
	subject int
}

// sortKey flips the sign bit of a positive number, and every bit of a negative one.
func sortKey(t float64) uint64 {
	b := math.Float64bits(t)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// sorter is a stable radix sort. Each pass spreads the keys over their own
// range, so two or three passes suffice for most laws of the times.
//
// With slices.SortFunc in its place, BenchmarkOneMargin takes about 20% more CPU
// time at n = 5000.
type sorter struct {
	order, spare []entry
	counts       []int
}

// sort sets s.order to the subjects that have a time, earliest first.
func (s *sorter) sort(times []float64) {
	s.order = resize(s.order, len(times))[:0]
	for i, t := range times {
		if !math.IsNaN(t) {
			s.order = append(s.order, entry{key: sortKey(t), subject: i})
		}
	}
	s.spare = resize(s.spare, len(s.order))
	s.distribute(s.order)
	// Only short runs are still out of order, so an insertion sort is quick.
	for i, e := range s.order {
		for ; i > 0 && s.order[i-1].key > e.key; i-- {
			s.order[i] = s.order[i-1]
		}
		s.order[i] = e
	}
}

// distribute sorts a, except within runs of at most shortRun entries.
func (s *sorter) distribute(a []entry) {
	const shortRun, maxDigit = 24, 13
	lo, hi := uint64(math.MaxUint64), uint64(0)
	for _, e := range a {
		lo, hi = min(lo, e.key), max(hi, e.key)
	}
	if lo >= hi {
		return
	}
	shift := max(0, bits.Len64(hi-lo)-min(maxDigit, bits.Len(uint(len(a)))+1))
	digit := func(e entry) uint64 { return (e.key - lo) >> shift }
	s.counts = resize(s.counts, int((hi-lo)>>shift)+1)
	counts, spare := s.counts, s.spare[:len(a)]
	clear(counts)
	for _, e := range a {
		counts[digit(e)]++
	}
	sum := 0
	for d, c := range counts {
		counts[d] = sum
		sum += c
	}
	for _, e := range a {
		spare[counts[digit(e)]] = e
		counts[digit(e)]++
	}
	copy(a, spare)
	// Sort each long run of equal digits in turn.
	for i := 0; i+shortRun < len(a); i++ {
		d := digit(a[i])
		end := i + shortRun
		if digit(a[end]) != d {
			continue
		}
		for end < len(a) && digit(a[end]) == d {
			end++
		}
		s.distribute(a[i:end])
		i = end - 1
	}
}
