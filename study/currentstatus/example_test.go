package currentstatus_test

import (
	"context"
	"fmt"
	"log"

	"mcstudy/configs"
	"mcstudy/study"
	"mcstudy/study/currentstatus"
)

func Example() {
	text, _ := configs.Get("current-status")
	config, err := study.ParseConfig("current-status.toml", text)
	if err != nil {
		log.Fatal(err)
	}
	config.OverrideAxis("n", "1000", "n")
	config.Override("replicates", "20", "replicates")
	s, err := currentstatus.Load(config)
	if err != nil {
		log.Fatal(err)
	}
	summary, err := study.Run(context.Background(), s.Plan(), study.Options{})
	if err != nil {
		log.Fatal(err)
	}
	cell := summary.Cells[0]
	for m, estimator := range cell.Models {
		fmt.Printf("%s: bias %+.2f\n", estimator.Name, cell.Fits[m].Parameters[0].Bias.Value())
	}
	// Output:
	// oracle: bias +0.01
	// naive: bias -0.25
	// rc: bias -0.04
	// cs: bias +0.00
}
