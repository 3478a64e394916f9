package covest

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
	"mcstudy/series"
)

// DefaultRho is the exponent that Kusano and Uchida use.
const DefaultRho = 0.4

// Threshold is the estimator that keeps each increment whose Euclidean norm is at
// most D h^Rho, and returns the realised covariance of those. D has the units of
// the data. Neither field has a default, and an infinite D keeps everything.
type Threshold struct {
	D, Rho float64
}

// Name returns "threshold".
func (Threshold) Name() string { return "threshold" }

// Version implements [Estimator].
func (Threshold) Version() int { return 1 }

// Cutoff returns D h^Rho, with the same bits on every architecture.
func (t Threshold) Cutoff(h float64) float64 { return float64(t.D * fmath.Pow(h, t.Rho)) }

// Keeps reports whether an increment is kept: whether its Euclidean norm is at
// most the cutoff. One that holds a NaN is not.
func Keeps(increment []float64, cutoff float64) bool {
	return KeepsSquaredNorm(SquaredNorm(increment), cutoff)
}

// KeepsSquaredNorm is [Keeps] for an increment whose squared norm is known.
func KeepsSquaredNorm(squaredNorm, cutoff float64) bool { return squaredNorm <= cutoff*cutoff }

// SquaredNorm returns the sum of the squares of x, with the same bits on every
// architecture.
func SquaredNorm(x []float64) float64 {
	var sum float64
	for _, v := range x {
		sum += float64(v * v)
	}
	return sum
}

// validate returns an error unless t gives a cutoff for samples of this shape.
func (t Threshold) validate(shape series.Shape) error {
	if err := shape.Validate(); err != nil {
		return err
	}
	if !(t.D >= 0) || !fmath.IsFinite(t.Rho) || math.IsNaN(t.Cutoff(shape.Step())) {
		return fmt.Errorf("a threshold needs a D of at least 0 and a finite rho, but has %g and %g", t.D, t.Rho)
	}
	return nil
}

// NewAccumulator implements [Estimator].
func (t Threshold) NewAccumulator(shape series.Shape) (Accumulator, error) {
	if err := t.validate(shape); err != nil {
		return nil, err
	}
	return &thresholdAccumulator{
		shape:    shape,
		filter:   newFilter(shape.Width, t.Cutoff(shape.Step())),
		sum:      NewTriangle(shape.Width),
		blockSum: NewTriangle(shape.Width),
		estimate: Estimate{Cov: mat.NewSymDense(shape.Width, nil)},
	}, nil
}

// EstimateTable implements [TableEstimator].
func (t Threshold) EstimateTable(table *series.Table, T float64) (*Result, error) {
	shape := table.Shape(T)
	if err := t.validate(shape); err != nil {
		return nil, err
	}
	return newFilter(shape.Width, t.Cutoff(shape.Step())).estimateTable(table, T, t)
}

type thresholdAccumulator struct {
	shape    series.Shape
	filter   filter
	sum      Triangle
	blockSum Triangle
	dropped  []Drop   // in the latest block
	estimate Estimate // holds the counts so far
}

func (a *thresholdAccumulator) Write(b series.Block) error {
	if err := b.Validate(a.shape.Width); err != nil {
		return err
	}
	clear(a.blockSum)
	a.dropped = a.filter.sumKept(a.blockSum, b, a.dropped[:0])
	a.sum.Add(a.blockSum)

	e := &a.estimate
	e.Kept += int64(b.Len() - len(a.dropped))
	if b.Jumped == nil {
		return nil
	}
	for _, jumped := range b.Jumped {
		if jumped {
			e.Missed++
		}
	}
	for _, d := range a.dropped {
		if b.Jumped[d.Row] {
			e.Missed--
		} else {
			e.FalseAlarms++
		}
	}
	return nil
}

func (a *thresholdAccumulator) Estimate() Estimate {
	a.estimate.SetRealised(a.sum, a.estimate.Kept, a.shape.Step())
	return a.estimate
}

func (a *thresholdAccumulator) Reset() {
	clear(a.sum)
	a.estimate = Estimate{Cov: a.estimate.Cov}
}
