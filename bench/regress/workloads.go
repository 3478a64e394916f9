package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"mcstudy/configs"
)

// A job is what a workload times.
type job int

const (
	computing job = iota // computing and storing a study's replicates, without its report
	reporting            // reporting on a stored study
	fitting              // fitting a data file
)

// A workload is one command line. Each takes about 0.15 s. That is much longer than
// starting a process, but still short, because many short pairs of runs cancel a
// machine's drift better than a few long ones.
type workload struct {
	name     string
	job      job
	args     string
	parallel bool // it gets several workers, and its wall time counts too
}

var workloads = []workload{
	{name: "Euler", args: "-config paper.toml -n 2e5 -replicates 32"},
	{name: "Thresholds", args: "-config sweep.toml -n 1e5 -replicates 72"},
	{name: "Large", args: "-config large.toml -n 2e4 -replicates 8"},
	{name: "Tiny", args: "-config quick.toml -n 200,300,400,500 -replicates 400"},
	{name: "Collapsed", args: "-config paper.toml -sampler collapsed -n 1e6 -replicates 900"},
	{name: "CurrentStatus", args: "-config current-status.toml -replicates 6"},
	{name: "Parallel", args: "-config paper.toml -n 5e4 -replicates 192", parallel: true},
	{name: "Report", job: reporting, args: "-config paper.toml -n 1e4,2e4 -replicates 200"},
	{name: "FitData", job: fitting, args: "-config prices.toml -data prices.csv"},
}

// writeInputs writes the configs and data that both revisions get.
func writeInputs(dir string) error {
	for _, name := range []string{"paper", "sweep", "quick", "current-status", "prices"} {
		text, ok := configs.Get(name)
		if !ok {
			return fmt.Errorf("there is no built-in config %q", name)
		}
		if err := os.WriteFile(filepath.Join(dir, name+".toml"), text, 0o666); err != nil {
			return err
		}
	}
	return errors.Join(
		writeFile(filepath.Join(dir, "large.toml"), writeLargeConfig),
		writeFile(filepath.Join(dir, "prices.csv"), writePrices))
}

// writeFile creates a file and calls write with a buffer, which reports any error when it is flushed.
func writeFile(path string, write func(io.Writer)) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	write(w)
	return errors.Join(w.Flush(), f.Close())
}

// writeLargeConfig writes a study of ten factors with ten observables each.
func writeLargeConfig(w io.Writer) {
	const factors, indicators = 10, 10
	var truth, candidate, names []string
	for f := range factors {
		factor := fmt.Sprintf("f%d", f)
		names = append(names, factor)
		for i := range indicators {
			x := fmt.Sprintf("x%d_%d", f, i)
			names = append(names, x)
			truth = append(truth, fmt.Sprintf("%s =~ %.2f*%s", factor, 1-0.05*float64(i), x))
			candidate = append(candidate, factor+" =~ "+x)
		}
	}
	fmt.Fprintf(w, `[design]
n = 1e4
D = 20

[truth]
model = %q

[[truth.process]]
of = ["%s"]
kappa = 2
sigma = 0.7
jumps = { rate = 1, sd = 5 }

[[candidate]]
name = "Correlated factors"
model = %q
`, strings.Join(truth, "\n"), strings.Join(names, `", "`), strings.Join(candidate, "\n"))
}

// writePrices writes six prices, in two correlated sectors, that jump now and then.
func writePrices(w io.Writer) {
	const rows, volatility, jumpChance = 200_000, 1e-4, 1e-5
	random := rand.New(rand.NewPCG(1, 1))
	var logs [6]float64
	fmt.Fprintln(w, "time,bank1,bank2,bank3,oil1,oil2,oil3")
	for row := range rows {
		market := random.NormFloat64()
		sectors := [2]float64{market + random.NormFloat64(), market + random.NormFloat64()}
		fmt.Fprint(w, row)
		for i := range logs {
			logs[i] += volatility * (sectors[i/3] + random.NormFloat64())
			if random.Float64() < jumpChance {
				logs[i] += 200 * volatility * random.NormFloat64()
			}
			fmt.Fprintf(w, ",%.6f", 100*math.Exp(logs[i]))
		}
		fmt.Fprintln(w)
	}
}
