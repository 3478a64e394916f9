package covest_test

import (
	"fmt"
	"log"

	"mcstudy/fit/covest"
	"mcstudy/series"
)

// The third of five increments is a jump in y. The threshold drops it.
func ExampleApply() {
	increments := series.Block{Width: 2, Values: []float64{
		0.1, 0.2,
		-0.2, -0.1,
		0.1, 5,
		0.2, 0.1,
		-0.1, 0.2,
	}}
	table, err := series.NewTable([]string{"x", "y"}, increments)
	if err != nil {
		log.Fatal(err)
	}
	const T = 1
	r, err := covest.Apply(covest.Threshold{D: 2, Rho: covest.DefaultRho}, table, T)
	if err != nil {
		log.Fatal(err)
	}
	jump := r.Dropped[0].Row
	fmt.Printf("the cutoff %.2f drops row %d, where %s moved most\n", r.Cutoff, jump, r.MovedMost(jump))
	fmt.Printf("the variance of y is %.3f, from %d increments\n", r.Cov.At(1, 1), r.Kept)
	// Output:
	// the cutoff 1.05 drops row 2, where y moved most
	// the variance of y is 0.125, from 4 increments
}
