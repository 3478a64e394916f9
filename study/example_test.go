package study_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"mcstudy/study"
)

// A new kind of study: how well does the usual interval cover the mean of
// skewed data?
func Example() {
	plan := &study.Plan{Seed: 1, Replicates: 2000, Grid: study.Grid{study.Numbers("n", 10, 100)}}
	models := []study.Model{{Name: "sample mean", Parameters: []study.Parameter{{Name: "mu", Truth: 1}}}}

	for point := range plan.Grid.Points() {
		n := int(plan.Grid.At(point, 0).Number)
		newWorker := func() (study.Worker, error) {
			x := make([]float64, n) // Each worker has its own buffer.
			return func(_ context.Context, b *study.Batch) error {
				for i, replicate := range b.Replicates {
					// The draws depend only on the seed, n and the replicate.
					rng := rand.New(rand.NewPCG(plan.Seed, uint64(n)<<32|uint64(replicate)))
					for j := range x {
						x[j] = rng.ExpFloat64()
					}
					mean, sd := stat.MeanStdDev(x, nil)
					fit := &b.Records[0][i].Fits[0]
					fit.Status, fit.Estimates[0], fit.SE[0] = study.Converged, mean, sd/math.Sqrt(float64(n))
				}
				return nil
			}, nil
		}
		cell := &study.Cell{Point: point, Models: models}
		plan.Scenarios = append(plan.Scenarios, study.Scenario{Cells: []*study.Cell{cell}, NewWorker: newWorker})
	}

	summary, err := study.Run(context.Background(), plan, study.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range summary.Cells {
		coverage := c.Fits[0].Parameters[0].Coverage
		fmt.Printf("%s: coverage %.3f (%.3f)\n", plan.Grid.Describe(c.Point), coverage.Value(), coverage.MCSE())
	}
	// Output:
	// n = 10: coverage 0.871 (0.007)
	// n = 100: coverage 0.934 (0.006)
}
