package covest

import (
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"

	"mcstudy/internal/parallel"
)

// blockRows is how many rows are worked on at a time. It is fixed, so that the
// order of a sum depends on neither the cores nor the way the sample was written.
const blockRows = 2048

// countBlocks returns the number of blocks that hold so many rows.
func countBlocks(rows int) int { return (rows + blockRows - 1) / blockRows }

// blockRange returns the first row of block b and the first after it.
func blockRange(b, rows int) (from, to int) { return b * blockRows, min(rows, (b+1)*blockRows) }

// cores says where the blocks of a sample are worked on. It changes no bit.
type cores bool

const (
	oneCore  cores = false // on the calling goroutine, as in a study, whose replicates fill the cores
	allCores cores = true
)

// A partialSum adds the share of block b to sum, which starts as zeros. It may
// use and grow the scratch space.
type partialSum func(b int, sum []float64, scratch *[]float64)

var scratchPool = sync.Pool{New: func() any { return new([]float64) }}

// sum returns the total of the blocks' vectors, which have the given length. They
// are added in the order of the blocks.
func (c cores) sum(blocks, length int, part partialSum) []float64 {
	const padding = 16 // keeps neighbouring vectors out of each other's cache lines
	total := make([]float64, length)
	work := func(b int, sum *[]float64) error {
		if *sum == nil {
			*sum = make([]float64, length, length+padding)
		}
		clear(*sum)
		scratch := scratchPool.Get().(*[]float64)
		defer scratchPool.Put(scratch)
		part(b, *sum, scratch)
		return nil
	}
	add := func(_ int, sum *[]float64) error {
		floats.Add(total, *sum)
		return nil
	}
	atOnce := 1
	if c == allCores {
		atOnce = min(blocks, 4*runtime.GOMAXPROCS(0))
	}
	_ = parallel.Ordered(atOnce, parallel.Indices(blocks), work, add) // neither function fails
	return total
}
