package simulate_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/covest"
	"mcstudy/simulate"
)

// A mean-reverting factor with jumps is seen through two noisy indicators.
// A threshold drops the jumps and recovers the covariance of the diffusion.
func Example() {
	model := &simulate.Model{
		Blocks: []simulate.Block{
			{
				Drift:     mat.NewDense(1, 1, []float64{2}),
				Diffusion: mat.NewDense(1, 1, []float64{1}),
				Jumps:     simulate.Jumps{Rate: []float64{5}, SD: []float64{2}},
			},
			{Diffusion: mat.NewDense(2, 2, []float64{0.5, 0, 0, 0.5})},
		},
		Paths:    []simulate.Path{{To: 1, From: 0, Weight: 1}, {To: 2, From: 0, Weight: 0.8}},
		Observed: []int{1, 2},
	}
	truth, err := model.Covariance()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("true covariance %.2f\n", truth.At(0, 1))

	grid := simulate.Grid{N: 10_000, T: 1}
	estimators := []covest.Estimator{covest.Threshold{D: 5, Rho: covest.DefaultRho}}
	sampler, err := simulate.NewSampler(model, grid, estimators, simulate.SamplerOptions{})
	if err != nil {
		log.Fatal(err)
	}
	batch := simulate.Batch{Seed: 1, Replicates: []int{1, 2}}
	err = sampler.Run(context.Background(), batch, func(i int, o simulate.Outcome) {
		r := o.Estimates[0]
		fmt.Printf("replicate %d: %.2f from %d increments\n", batch.Replicates[i], r.Cov.At(0, 1), r.Kept)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// true covariance 0.80
	// replicate 1: 0.77 from 9993 increments
	// replicate 2: 0.81 from 9996 increments
}
