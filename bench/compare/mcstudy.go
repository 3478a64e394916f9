package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"mcstudy/simulate"
)

// A study is a run of the command.
type study struct {
	config     string // its text
	n          int64
	replicates int
	flags      []string
	// The first observable's variance is the sum of these parameters of this candidate.
	candidate  string
	parameters []string
}

func (d design) study(k simulate.Kernel) study {
	return study{
		config: d.config(), n: d.n, replicates: d.replicatesFor(k), flags: []string{"-kernel", k.String()},
		candidate: "Variances", parameters: []string{"x1~~x1"},
	}
}

// replicatesFor gives the vector kernels more work than Numba, to take about as long.
func (d design) replicatesFor(k simulate.Kernel) int {
	if d.replicates == 1 {
		return 1
	}
	r := d.replicates
	if k != simulate.Portable {
		r *= 6
	}
	return (r + simulate.Lanes - 1) / simulate.Lanes * simulate.Lanes
}

// timeCommand times a study, less its fixed costs: start-up, the fits to the truth
// and the report. It measures those by a minimal run of the same config.
func (b *bench) timeCommand(name string, s study) (timing, error) {
	config, out := filepath.Join(b.scratch, "study.toml"), filepath.Join(b.scratch, "results")
	if err := os.WriteFile(config, []byte(s.config), 0o666); err != nil {
		return timing{}, err
	}
	minimal := s
	minimal.n = min(s.n, 2000)
	minimal.replicates = min(s.replicates, simulate.Lanes)
	var cpu, steps [2]float64
	for i, r := range []study{minimal, s} {
		if err := os.RemoveAll(out); err != nil {
			return timing{}, err
		}
		args := []string{"-config", config, "-out", out, "-quiet", "-workers", "1",
			"-n", fmt.Sprint(r.n), "-replicates", fmt.Sprint(r.replicates)}
		_, seconds, err := run(b.mcstudy, append(args, s.flags...)...)
		if err != nil {
			return timing{}, err
		}
		cpu[i] = seconds
		steps[i] = float64(r.n) * float64(r.replicates)
	}
	if cpu[1] <= cpu[0] {
		return timing{}, fmt.Errorf("%s: the run took no longer than its fixed costs; is the machine busy?", name)
	}
	estimates, err := os.ReadFile(filepath.Join(out, "estimates.csv"))
	if err != nil {
		return timing{}, err
	}
	perStep := (cpu[1] - cpu[0]) / (steps[1] - steps[0])
	t := timing{Name: name, Replicates: s.replicates, Seconds: perStep * float64(s.n)}
	t.Variance, err = s.variance(string(estimates))
	return t, err
}

// variance returns the first observable's mean estimated variance from estimates.csv, averaged over cells.
func (s study) variance(estimates string) (float64, error) {
	rows, err := csv.NewReader(strings.NewReader(estimates)).ReadAll()
	if err != nil {
		return 0, err
	}
	var sum, count float64
	for _, row := range rows {
		cell := func(column string) string {
			if i := slices.Index(rows[0], column); i >= 0 {
				return row[i]
			}
			return ""
		}
		if cell("model") != s.candidate || !slices.Contains(s.parameters, cell("parameter")) {
			continue
		}
		truth, err1 := strconv.ParseFloat(cell("truth"), 64)
		bias, err2 := strconv.ParseFloat(cell("bias"), 64)
		if err := errors.Join(err1, err2); err != nil {
			return 0, fmt.Errorf("estimates.csv: %w", err)
		}
		sum += truth + bias
		count++
	}
	if count == 0 {
		return 0, fmt.Errorf("estimates.csv lacks %v of %s", s.parameters, s.candidate)
	}
	return sum / count * float64(len(s.parameters)), nil
}

// batch returns the design's first replicates.
func (d design) batch(seed uint64, replicates int) simulate.Batch {
	b := simulate.Batch{Seed: seed, Replicates: make([]int, replicates), Cutoffs: d.cutoffs()}
	for i := range b.Replicates {
		b.Replicates[i] = i + 1
	}
	return b
}

// timeAPI times package simulate. It also returns the target for the other programs:
// the truth, or for a biased design its own result.
func (d design) timeAPI() (timing, target, error) {
	euler, err := simulate.NewEuler(d.model, d.grid(), simulate.Auto)
	if err != nil {
		return timing{}, target{}, err
	}
	r := d.replicatesFor(simulate.BestKernel())
	batch := d.batch(2, r) // The command has seed 1.
	variances := make([]float64, r)
	start := time.Now()
	err = euler.Run(context.Background(), batch, func(i int, byCutoff []simulate.Truncated) {
		for _, t := range byCutoff {
			variances[i] += t.Cov.At(0, 0) / float64(len(byCutoff))
		}
	})
	if err != nil {
		return timing{}, target{}, err
	}
	seconds := time.Since(start).Seconds() / float64(r)
	t := timing{Name: nameAPI, Seconds: seconds, Replicates: r, Variance: stat.Mean(variances, nil)}
	if d.biased {
		sd := stat.StdDev(variances, nil)
		return t, target{mean: t.Variance, sd: sd, se: sd / math.Sqrt(float64(r))}, nil
	}
	truth, err := d.truth()
	return t, truth, err
}
