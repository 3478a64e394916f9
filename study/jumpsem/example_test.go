package jumpsem_test

import (
	"context"
	"fmt"
	"log"

	"mcstudy/configs"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/jumpsem"
)

func Example() {
	text, _ := configs.Get("paper")
	config, err := study.ParseConfig("paper.toml", text)
	if err != nil {
		log.Fatal(err)
	}
	config.Override("n", "5e4", "design", "n")
	config.Override("replicates", "16", "replicates")
	s, err := jumpsem.Load(config, simulate.Auto)
	if err != nil {
		log.Fatal(err)
	}
	summary, err := study.Run(context.Background(), s.Plan(), study.Options{})
	if err != nil {
		log.Fatal(err)
	}
	cell := summary.Cells[0]
	for m, model := range cell.Models {
		fmt.Printf("%s: df %d, QAIC's limit %.4f, QBIC chose it %d times\n",
			model.Name, model.DF(), model.Limit(0), cell.Selections[1].Counts[m])
	}
	// Output:
	// Model 1: df 88, QAIC's limit 0.8427, QBIC chose it 16 times
	// Model 2: df 87, QAIC's limit 0.1573, QBIC chose it 0 times
	// Model 3: df 89, QAIC's limit 0.0000, QBIC chose it 0 times
}
