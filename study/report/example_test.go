package report_test

import (
	"log"
	"os"

	"mcstudy/study/report"
)

func ExampleDocument_WriteText() {
	d := report.Document{Tables: []report.Table{{
		Caption: "Bias.",
		Head:    report.Texts("estimator", "bias"),
		Stubs:   1,
		Groups: [][]report.Row{{
			{report.Text("naive"), report.Estimate(-0.18596, 0.0049)},
			{report.Text("ξ-corrected"), report.Estimate(0.119, 0.0077)},
		}},
	}}}
	if err := d.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Table 1. Bias.
	// ---------------------------
	// estimator              bias
	// ---------------------------
	// naive        -0.186 (0.005)
	// ξ-corrected   0.119 (0.008)
	// ---------------------------
}
