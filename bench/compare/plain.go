package main

import (
	"math"
	"time"

	"golang.org/x/exp/rand" //nolint:staticcheck // the baseline is a loop on this generator
)

// timePlainLoop times the loop that one would first write in Go, for a design
// with diagonal drift, one cutoff and consecutive observables.
func (d design) timePlainLoop() timing {
	r, t := rand.New(rand.NewSource(1)), timing{Name: namePlain, Replicates: max(1, d.replicates/4)}
	start := time.Now()
	for range t.Replicates {
		t.Variance += d.plainReplicate(r) / float64(t.Replicates)
	}
	t.Seconds = time.Since(start).Seconds() / float64(t.Replicates)
	return t
}

// plainReplicate sums the whole covariance, and returns its first entry.
func (d design) plainReplicate(r *rand.Rand) float64 {
	m, block, h, cutoff := d.model, d.model.Blocks[0], d.grid().Step(), d.cutoffs()[0]
	pull, noise, jumps := diagonalOf(block.Drift), diagonalOf(block.Diffusion), block.Jumps
	k, p := len(pull), len(m.Observed)
	y, dy, due, sums := make([]float64, k), make([]float64, k), make([]float64, k), make([]float64, p*p)
	for i := range k {
		pull[i] *= h
		noise[i] *= math.Sqrt(h)
		due[i] = r.ExpFloat64() / jumps.Rate[i]
	}
	var kept float64
	for step := range d.n {
		for i := range y {
			dy[i] = noise[i]*r.NormFloat64() - pull[i]*y[i]
			for ; due[i] < float64(step+1)*h; due[i] += r.ExpFloat64() / jumps.Rate[i] {
				dy[i] += jumps.SD[i] * r.NormFloat64()
			}
			y[i] += dy[i]
		}
		for _, path := range m.Paths {
			dy[path.To] += path.Weight * dy[path.From]
		}
		dx, norm := dy[m.Observed[0]:][:p], 0.0
		for _, v := range dx {
			norm += v * v
		}
		if norm > cutoff*cutoff {
			continue
		}
		kept++
		for i, u := range dx {
			for j, v := range dx[:i+1] {
				sums[i*p+j] += u * v
			}
		}
	}
	return sums[0] / (kept * h)
}
