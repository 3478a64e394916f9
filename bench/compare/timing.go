package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
)

// A timing is a line of a peer's output, as bench/peers/README.md describes it.
// The zero value stands for a program that was not run.
type timing struct {
	Name       string
	Seconds    float64 // for one replicate
	Replicates int
	Variance   float64
	ChiSq      []float64
}

type timings []timing

// parseTimings reads the lines of JSON in a peer's output, and ignores others.
func parseTimings(output string) (timings, error) {
	var all timings
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "{") {
			continue
		}
		var t timing
		if err := json.Unmarshal([]byte(line), &t); err != nil {
			return nil, fmt.Errorf("reading %q: %w", line, err)
		}
		if t.Name == "" || t.Seconds <= 0 {
			return nil, fmt.Errorf("%q lacks a name or a time", line)
		}
		all = append(all, t)
	}
	if all == nil {
		return nil, fmt.Errorf("no timing in %q", output)
	}
	return all, nil
}

func (all timings) named(name string) timing {
	for _, t := range all {
		if t.Name == name {
			return t
		}
	}
	return timing{}
}

// fastest returns the fastest of the named programs that ran.
func (all timings) fastest(names ...string) (best timing) {
	for _, name := range names {
		t := all.named(name)
		if t.Seconds > 0 && (best.Seconds == 0 || t.Seconds < best.Seconds) {
			best = t
		}
	}
	return best
}

// A target is what the mean variance of a simulation should be.
type target struct {
	mean  float64
	se    float64 // of mean, if it was itself simulated
	sd    float64 // of one replicate
	slack float64 // for known bias
}

// check fails if a program is more than five standard errors from the target.
func (g target) check(all timings) error {
	for _, t := range all {
		tolerance := 5*math.Hypot(g.se, g.sd/math.Sqrt(float64(t.Replicates))) + g.slack
		if t.Replicates < 1 || !(math.Abs(t.Variance-g.mean) <= tolerance) {
			return fmt.Errorf("%s gives a mean variance of %.6g from %d replicates, not %.6g ± %.2g",
				t.Name, t.Variance, t.Replicates, g.mean, tolerance)
		}
	}
	return nil
}

// sameChiSquares fails unless every program has the first one's chi-squares, to
// a thousandth, which leaves room for where an optimiser stops.
func sameChiSquares(all timings) error {
	want := all[0]
	for _, t := range all[1:] {
		if len(t.ChiSq) != len(want.ChiSq) {
			return fmt.Errorf("%s gives %d chi-squares, and %s %d", t.Name, len(t.ChiSq), want.Name, len(want.ChiSq))
		}
		for i, x := range t.ChiSq {
			if !(math.Abs(x-want.ChiSq[i]) <= 1e-3) {
				return fmt.Errorf("fit %d: %s gives a chi-square of %.4f, and %s %.4f",
					i+1, t.Name, x, want.Name, want.ChiSq[i])
			}
		}
	}
	return nil
}
