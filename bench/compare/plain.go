package main

import (
	"math"
	"time"

	"golang.org/x/exp/rand" //nolint:staticcheck // the baseline is a loop on this generator
)

// timePlainLoop times the loop that one would first write in Go, for a design
// with diagonal drift, one cutoff and consecutive observables.
func (d design) timePlainLoop() timing {
	r := rand.New(rand.NewSource(1))
	t := timing{Name: namePlain, Replicates: max(1, d.replicates/4)}
	start := time.Now()
	for range t.Replicates {
		t.Variance += d.plainReplicate(r) / float64(t.Replicates)
	}
	t.Seconds = time.Since(start).Seconds() / float64(t.Replicates)
	return t
}

// plainReplicate sums the whole covariance, and returns its first entry.
func (d design) plainReplicate(r *rand.Rand) float64 {
	m := d.model
	h := d.grid().Step()
	cutoff := d.cutoffs()[0]
	jumps := m.Blocks[0].Jumps
	drift := diagonalOf(m.Blocks[0].Drift)
	noise := diagonalOf(m.Blocks[0].Diffusion)
	k, p := len(drift), len(m.Observed)
	y := make([]float64, k)
	dy := make([]float64, k)
	nextJump := make([]float64, k)
	sums := make([]float64, p*p)
	for i := range k {
		drift[i] *= h
		noise[i] *= math.Sqrt(h)
		nextJump[i] = r.ExpFloat64() / jumps.Rate[i]
	}
	var kept float64
	for step := range d.n {
		for i := range y {
			dy[i] = noise[i]*r.NormFloat64() - drift[i]*y[i]
			for ; nextJump[i] < float64(step+1)*h; nextJump[i] += r.ExpFloat64() / jumps.Rate[i] {
				dy[i] += jumps.SD[i] * r.NormFloat64()
			}
			y[i] += dy[i]
		}
		for _, path := range m.Paths {
			dy[path.To] += path.Weight * dy[path.From]
		}
		dx := dy[m.Observed[0]:][:p]
		norm := 0.0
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
