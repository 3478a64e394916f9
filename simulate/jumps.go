package simulate

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/internal/stream"
)

// maxJumpsPerStep bounds the work in a tile, and so the time to notice a
// cancelled context.
const maxJumpsPerStep = 5000

// clocks merges the model's Poisson clocks into one, whose ticks are shared out
// in proportion to their rates. Time is counted in steps.
type clocks struct {
	cumulative []float64 // running sums of the rates
	sizes      []jumpSize
}

// jumpSize is the law of the jumps of the process in a row.
type jumpSize struct {
	row      int
	mean, sd float64
}

func (c *clocks) add(j Jumps, rows []int, h float64) {
	for i, rate := range j.Rate {
		if rate > 0 {
			c.cumulative = append(c.cumulative, math.FMA(rate, h, c.rate()))
			c.sizes = append(c.sizes, jumpSize{row: rows[i], mean: at(j.Mean, i), sd: at(j.SD, i)})
		}
	}
}

// rate returns the expected number of jumps in a step.
func (c *clocks) rate() float64 {
	if len(c.cumulative) == 0 {
		return 0
	}
	return c.cumulative[len(c.cumulative)-1]
}

func (c *clocks) validate() error {
	if c.rate() > maxJumpsPerStep {
		return fmt.Errorf("the jump rates give %.3g jumps in each step, above the limit of %d", c.rate(), maxJumpsPerStep)
	}
	return nil
}

// jumper draws one replicate's jumps in time order, holding only the next.
type jumper struct {
	stream stream.Stream
	next   float64 // the time of the next jump; its step is the integer part
}

// wait moves to the next jump, which with no clocks is at infinity.
func (j *jumper) wait(c *clocks) { j.next += j.stream.Exponential() / c.rate() }

// jump returns the row and size of the jump that is due, and moves on.
func (j *jumper) jump(c *clocks) (row int, size float64) {
	i, _ := slices.BinarySearch(c.cumulative, j.stream.Uniform()*c.rate())
	law := c.sizes[i]
	size = math.FMA(law.sd, j.stream.Normal(), law.mean)
	j.wait(c)
	return law.row, size
}
