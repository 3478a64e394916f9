package covest

import (
	"fmt"
	"slices"

	"mcstudy/series"
)

// MaxStoredValues is the most values, increments times series, that an accumulator
// will hold. They take 2 GiB.
const MaxStoredValues = 1 << 28

// A tableAccumulator holds the increments of a sample, and hands them to an
// estimator as a table. Its memory is reused from sample to sample.
type tableAccumulator struct {
	shape    series.Shape
	estimate func(table *series.Table, T float64, c cores) *Result
	values   []float64
	known    bool  // whether the blocks say where the process jumped
	jumps    []int // the rows where it did
}

func newTableAccumulator(
	shape series.Shape, estimate func(*series.Table, float64, cores) *Result,
) (Accumulator, error) {
	if err := shape.Validate(); err != nil {
		return nil, err
	}
	most := int64(MaxStoredValues / shape.Width)
	if shape.N > most {
		return nil, fmt.Errorf("n is %d, but the increments must be held in memory, which allows %d for %d series",
			shape.N, most, shape.Width)
	}
	return &tableAccumulator{shape: shape, estimate: estimate}, nil
}

func (a *tableAccumulator) Write(b series.Block) error {
	if err := b.Validate(a.shape.Width); err != nil {
		return err
	}
	if a.values == nil {
		a.values = make([]float64, 0, int(a.shape.N)*a.shape.Width)
	}
	written := len(a.values) / a.shape.Width
	if int64(written+b.Len()) > a.shape.N {
		return fmt.Errorf("more than the %d increments of the sample were written", a.shape.N)
	}
	a.values = append(a.values, b.Values...)
	a.known = a.known || b.Jumped != nil
	for i, jumped := range b.Jumped {
		if jumped {
			a.jumps = append(a.jumps, written+i)
		}
	}
	return nil
}

func (a *tableAccumulator) Estimate() Estimate {
	p := a.shape.Width
	table, _ := series.NewTable(make([]string, p), series.Block{Width: p, Values: a.values}) // Write checked the rows
	r := a.estimate(table, a.shape.T, oneCore)
	if !a.known {
		return r.Estimate
	}
	r.Missed = int64(len(a.jumps))
	for _, d := range r.Dropped {
		if _, jumped := slices.BinarySearch(a.jumps, d.Row); jumped {
			r.Missed--
		} else {
			r.FalseAlarms++
		}
	}
	return r.Estimate
}

func (a *tableAccumulator) Reset() {
	a.values = a.values[:0]
	a.jumps = a.jumps[:0]
	a.known = false
}

// ThresholdWithRows is a [Threshold] whose accumulator holds the sample, so that
// its estimates have Observations. They may differ from Threshold's in the last bits.
type ThresholdWithRows struct {
	Threshold
}

// NewAccumulator implements [Estimator].
func (t ThresholdWithRows) NewAccumulator(shape series.Shape) (Accumulator, error) {
	if err := t.validate(shape); err != nil {
		return nil, err
	}
	return newTableAccumulator(shape, newFilter(shape.Width, t.Cutoff(shape.Step())).estimate)
}
