package selection_test

import (
	"fmt"
	"log"

	"mcstudy/fit/selection"
)

// Hannan and Quinn's criterion lies between QAIC and QBIC. Here the larger model
// lowers the chi-square by 5 with one more parameter.
func ExampleParseCriterion() {
	hq, err := selection.ParseCriterion("HQ = -2*H + 2*q*log(log(n))")
	if err != nil {
		log.Fatal(err)
	}
	names := []string{"small", "large"}
	fits := []selection.Inputs{
		{H: -500, Q: 7, Increments: 1000},
		{H: -497.5, Q: 8, Increments: 1000},
	}
	for _, c := range []*selection.Criterion{selection.QAIC, hq, selection.QBIC} {
		best, _ := c.Select(fits)
		fmt.Printf("%s: %.2f and %.2f, so %s\n", c.Name, c.Value(fits[0]), c.Value(fits[1]), names[best])
	}
	// Output:
	// QAIC: 1014.00 and 1011.00, so large
	// HQ: 1027.06 and 1025.92, so large
	// QBIC: 1048.35 and 1050.26, so small
}
