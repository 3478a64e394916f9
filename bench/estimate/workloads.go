package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const steps, replicates = 16, 8 // one tile

// A loop is the functions whose names start with a pattern.
type loop struct{ name, functions string }

// A workload is a program that runs some loops. Setting it up may run them too, so what
// counts is the instructions by which a run of size 2 is longer than a run of size 1.
type workload struct {
	loops     []loop
	units     float64                                 // by which the cycles are divided
	build     func(t target, program string) []string // the arguments of the go command
	arguments func(t target, dir string, size int) []string
}

const kernel = `mcstudy/internal/kernel\.`

var (
	linear = study("paper",
		loop{"Normals", kernel + `(normals|\(\*xoshiro\)\.fill)`},
		loop{"Drift and paths", kernel + `(decay|combine|\(\*Vec\)\.addScaled)`},
		loop{"Norms", kernel + `(norms|sumSquares|\(\*Vec\)\.addProduct)`},
		loop{"Products", kernel + `(products|\(\*Vec\)\.addDot)`},
	)
	formulas = study("nonlinear",
		loop{"Formulas", kernel +
			`(execute|Code\.|\(\*Vec\)\.(set|Add|count|is))|mcstudy/internal/fmath\.(Sin|shifted|reduce)`},
	)
	dense = workload{
		loops: []loop{{"Dense algebra", `mcstudy/fit/internal/dense\.`}},
		units: 1,
		build: func(t target, program string) []string {
			tags := ""
			if t.kernel == "portable" {
				tags = "purego"
			}
			return []string{"test", "-c", "-tags=" + tags, "-o", program, "./fit/internal/dense"}
		},
		arguments: func(_ target, _ string, size int) []string {
			return []string{"-test.run=^$", "-test.bench=NewtonStep", fmt.Sprintf("-test.benchtime=%dx", size)}
		},
	}
)

// study returns the workload whose size is the number of tiles on a built-in config's paths.
func study(name string, loops ...loop) workload {
	return workload{
		loops: loops,
		units: steps * replicates,
		build: func(_ target, program string) []string { return []string{"build", "-o", program, "./cmd/mcstudy"} },
		arguments: func(t target, dir string, size int) []string {
			config := filepath.Join(dir, name+".toml")
			if err := os.WriteFile(config, shortened(name), 0o644); err != nil {
				log.Fatal(err)
			}
			return []string{"-config", config, "-out", must(os.MkdirTemp(dir, "results")), "-quiet",
				"-shard", "1/1", // which draws no figure
				"-kernel", t.kernel, "-sampler", "euler", "-workers", "1",
				"-n", strconv.Itoa(size * steps), "-replicates", strconv.Itoa(replicates)}
		},
	}
}

// shortened returns a config with the step of a large sample, in which jumps are rare. It needs no
// pilot for its substeps, and its only candidate has variances alone, since both are slow under QEMU.
func shortened(name string) []byte {
	text, _, _ := strings.Cut(string(must(os.ReadFile("configs/"+name+".toml"))), "[[candidate]]")
	text = strings.Replace(text, "\nT = 1\n", "\nT = 1e-4\nsubsteps = 1\n", 1)
	text += "[[candidate]]\nname = 'Variances'\nmodel = '"
	for _, observable := range regexp.MustCompile(`\*([xy]\d+)`).FindAllStringSubmatch(text, -1) {
		text += fmt.Sprintf("%s ~~ %[1]s; ", observable[1])
	}
	return []byte(text + "'\n")
}
