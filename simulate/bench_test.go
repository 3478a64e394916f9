package simulate

import (
	"fmt"
	"math"
	"testing"

	"golang.org/x/exp/rand" //nolint:staticcheck // the baseline is a loop on this generator

	"mcstudy/fit/covest"
)

func benchmarkRun(b *testing.B, m *Model, g Grid, k Kernel, cutoffs ...float64) {
	benchmarkBatch(b, m, g, k, Batch{Seed: 1, Replicates: []int{1, 2, 3, 4, 5, 6, 7, 8}, Cutoffs: cutoffs})
}

func benchmarkBatch(b *testing.B, m *Model, g Grid, k Kernel, batch Batch) {
	e, err := NewEuler(m, g, k)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if err := e.Run(b.Context(), batch, func(int, []covest.Estimate) {}); err != nil {
			b.Fatal(err)
		}
	}
	reportSteps(b, g.N*int64(len(batch.Replicates)))
}

func reportSteps(b *testing.B, steps int64) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(int64(b.N)*steps), "ns/step")
}

func BenchmarkPaper(b *testing.B) {
	g := Grid{N: 5e4, T: 1}
	for _, k := range Kernels() {
		b.Run(k.String(), func(b *testing.B) { benchmarkRun(b, paperModel(), g, k, cutoffOn(g, 10, 0.4)) })
	}
}

func BenchmarkSweep(b *testing.B) {
	g := Grid{N: 1e6, T: 1}
	var cutoffs []float64
	for _, d := range []float64{2, 5, 10, 20, 40} {
		for _, rho := range []float64{0.34, 0.37, 0.4, 0.45, 0.49} {
			cutoffs = append(cutoffs, cutoffOn(g, d, rho))
		}
	}
	benchmarkRun(b, paperModel(), g, Auto, cutoffs...)
}

func BenchmarkObservables(b *testing.B) {
	g := Grid{N: 2e4, T: 1}
	for _, p := range []int{4, 40, 150, 300, 500} {
		b.Run(fmt.Sprint(p), func(b *testing.B) { benchmarkRun(b, factorModel(p), g, Auto, cutoffOn(g, 10, 0.3)) })
	}
}

func BenchmarkDenseBlock(b *testing.B) {
	m, g := paperModel(), Grid{N: 5e4, T: 1}
	fill := func(_, _ int, x float64) float64 { return x + 0.01 }
	block := m.Blocks[0]
	block.Drift.Apply(fill, block.Drift)
	block.Diffusion.Apply(fill, block.Diffusion)
	benchmarkRun(b, m, g, Auto, cutoffOn(g, 10, 0.4))
}

func BenchmarkFewReplicates(b *testing.B) {
	g := Grid{N: 5e4, T: 1}
	for _, replicates := range [][]int{{1}, {1, 2}, {1, 2, 3, 4}} {
		b.Run(fmt.Sprint(len(replicates)), func(b *testing.B) {
			benchmarkBatch(b, paperModel(), g, Auto,
				Batch{Seed: 1, Replicates: replicates, Cutoffs: []float64{cutoffOn(g, 10, 0.4)}})
		})
	}
}

func BenchmarkPath(b *testing.B) {
	g := Grid{N: 5e4, T: 1}
	e, err := NewEuler(paperModel(), g, Auto)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if err := e.Path(b.Context(), 1, 1, func(int64, []float64, bool) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
	reportSteps(b, g.N)
}

func BenchmarkShortPaths(b *testing.B) {
	g := Grid{N: 100, T: 1}
	benchmarkRun(b, paperModel(), g, Auto, cutoffOn(g, 10, 0.4))
}

func BenchmarkManyJumps(b *testing.B) {
	m, g := paperModel(), Grid{N: 5e4, T: 1}
	for i := range m.Blocks[0].Jumps.Rate {
		m.Blocks[0].Jumps.Rate[i] = 300
	}
	benchmarkRun(b, m, g, Auto, cutoffOn(g, 10, 0.4))
}

func BenchmarkDeepCutoffs(b *testing.B) {
	g := Grid{N: 5e4, T: 1}
	var cutoffs []float64
	for d := range 10 {
		cutoffs = append(cutoffs, cutoffOn(g, float64(4+d), 0.5))
	}
	benchmarkRun(b, paperModel(), g, Auto, cutoffs...)
}

func BenchmarkNewEuler(b *testing.B) {
	m := paperModel()
	for b.Loop() {
		if _, err := NewEuler(m, Grid{N: 100, T: 1}, Auto); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkPlainLoop is what one would first write for the paper's design, and
// what the portable kernel has to beat.
func BenchmarkPlainLoop(b *testing.B) {
	m, g := paperModel(), Grid{N: 5e4, T: 1}
	block, h, cutoff := m.Blocks[0], g.Step(), cutoffOn(g, 10, 0.4)
	k, p := block.size(), len(m.Observed)
	pull, noise := make([]float64, k), make([]float64, k)
	for i := range k {
		pull[i], noise[i] = block.Drift.At(i, i)*h, block.Diffusion.At(i, i)*math.Sqrt(h)
	}
	r := rand.New(rand.NewSource(1))
	y, d, due, sums := make([]float64, k), make([]float64, k), make([]float64, k), make([]float64, p*p)
	for b.Loop() {
		for i := range due {
			due[i] = r.ExpFloat64() / block.Jumps.Rate[i]
		}
		for step := range g.N {
			for i := range y {
				d[i] = noise[i]*r.NormFloat64() - pull[i]*y[i]
				for ; due[i] < float64(step+1)*h; due[i] += r.ExpFloat64() / block.Jumps.Rate[i] {
					d[i] += block.Jumps.SD[i] * r.NormFloat64()
				}
				y[i] += d[i]
			}
			for _, path := range m.Paths {
				d[path.To] += path.Weight * d[path.From]
			}
			x, norm := d[1:1+p], 0.0
			for _, v := range x {
				norm += v * v
			}
			if norm > cutoff*cutoff {
				continue
			}
			for i, u := range x {
				for j, v := range x[:i+1] {
					sums[i*p+j] += u * v
				}
			}
		}
	}
	reportSteps(b, g.N)
}

func BenchmarkCollapsed(b *testing.B) {
	bench := func(name string, m *Model, g Grid, cutoff float64) {
		b.Run(name, func(b *testing.B) {
			c := newCollapsed(b, m, g, Auto)
			batch := Batch{Seed: 1, Replicates: []int{0}, Cutoffs: []float64{cutoff}}
			b.ReportAllocs()
			for b.Loop() {
				batch.Replicates[0]++
				if err := c.Run(b.Context(), batch, func(int, []covest.Estimate) {}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(c.scheme.work(cutoff), "guessed-ns/op")
		})
	}
	for _, n := range []int64{1e3, 1e5, 1e9} {
		g := Grid{N: n, T: 1}
		bench(fmt.Sprint("n=", n), paperModel(), g, cutoffOn(g, 10, 0.4))
	}
	g := Grid{N: 1e6, T: 1}
	bench("p=500", factorModel(500), g, cutoffOn(g, 30, 0.3))
}

func BenchmarkCollapse(b *testing.B) {
	m, g := paperModel(), Grid{N: 1e5, T: 1}
	for b.Loop() {
		if _, err := m.Collapse(g, []float64{0.1}); err != nil {
			b.Fatal(err)
		}
	}
}
