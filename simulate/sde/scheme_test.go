package sde

import (
	"math"
	"math/rand/v2"
	"testing"

	"mcstudy/simulate"
)

// The compiler picks among several kinds of move, and several rows for a draw. Random shapes of drift
// and diffusion reach them all.
func TestRandomModelsFollowAPlainLoop(t *testing.T) {
	const k = 3 // processes, and Brownian motions
	g, observed := simulate.Grid{N: 40, T: 0.5}, []int{0, 1, 2}
	brownian := &Model{Observed: observed, Blocks: []Block{{
		Start:     make([]float64, k),
		Diffusion: [][]*Formula{formulas("1", "0", "0"), formulas("0", "1", "0"), formulas("0", "0", "1")},
	}}}
	w, _ := levels(t, brownian, g, 1)

	r := rand.New(rand.NewPCG(5, 6))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 300 {
		b := Block{Start: []float64{0.3, -0.2, 0.5}}
		var texts []string
		for range k {
			drift := pick("0", "2", "a", "-3*self", "b - c", "2*(1 - b)", "a*c - self^3", "time - tanh(c)*a")
			var row []string
			for range k {
				row = append(row, pick("0", "0", "0", "0", "0", "0.4", "b", "0.5*cos(a)"))
			}
			b.Drift, b.Diffusion = append(b.Drift, formulas(drift)...), append(b.Diffusion, formulas(row...))
			texts = append(append(texts, drift), row...)
		}
		got, _ := levels(t, &Model{Observed: observed, Blocks: []Block{b}}, g, 1)

		values := append(make([]float64, FirstState), b.Start...)
		for step := range int(g.N) {
			values[Time] = float64(step) * g.Step()
			var next [k]float64
			for i := range k {
				values[Self] = values[FirstState+i]
				next[i] = values[Self] + b.Drift[i].Eval(values)*g.Step()
				for j, sigma := range b.Diffusion[i] {
					next[i] += sigma.Eval(values) * (w[(step+1)*k+j] - w[step*k+j])
				}
				if x := got[(step+1)*k+i]; !(math.Abs(x-next[i]) < 1e-10) {
					t.Fatalf("%q: process %d is %g after step %d, want %g", texts, i, x, step, next[i])
				}
			}
			copy(values[FirstState:], next[:])
		}
	}
}
