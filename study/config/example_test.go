package config_test

import (
	"fmt"

	"mcstudy/study/config"
)

func Example() {
	f, err := config.Parse("study.toml", []byte("[design]\nn = 1e5\nrh0 = 0.45\n"))
	if err != nil {
		fmt.Println(err)
		return
	}
	design := f.Root().Get("design").Only("n", "rho")
	fmt.Println(design.Get("n").Required().Int(0), design.Get("rho").Float(0.4))
	fmt.Println(f.Err())
	// Output:
	// 100000 0.4
	// study.toml:3:1: design.rh0: unknown key; did you mean "rho"?
}
