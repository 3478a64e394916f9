package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/covest"
	"mcstudy/simulate"
)

const rho = 0.4

// A design is a simulation that mcstudy and the Numba programs can both run.
type design struct {
	name  string
	model *simulate.Model // of one block, with a diagonal diffusion
	n     int64
	D     []float64
	// replicates is the number that Numba computes in about half a second.
	replicates int
	// biased marks a design whose truncated covariance is far from the diffusion's.
	biased bool

	script string   // in bench/peers
	args   []string // that follow n and the replicates
}

// paper is the design of configs/paper.toml at its largest n.
func paper() design {
	m := &simulate.Model{
		Blocks: []simulate.Block{{
			Drift:     diagonal([]float64{2, 3, 2, 4, 5, 2, 2, 3, 2, 5, 4, 2, 3, 2, 5, 4, 5, 2}),
			Diffusion: diagonal([]float64{.7, .9, .7, .5, .4, .8, .4, .9, .3, .6, .4, .5, .8, .6, .7, .3, .5, .8}),
			Jumps: simulate.Jumps{
				Rate: append([]float64{2}, repeat(1, 17)...),
				SD:   []float64{5, 5, 4, 6, 5, 4, 5, 4, 4, 5, 6, 4, 6, 5, 6, 5, 6, 5},
			},
		}},
		Paths: []simulate.Path{{To: 16, From: 0, Weight: .7}, {To: 17, From: 0, Weight: -.5}},
	}
	for i, loading := range []float64{1, .2, .4, .1, .7, 1, .2, .9, 1.2, .3, 1, .5, .6, .4, .7} {
		m.Paths = append(m.Paths, simulate.Path{To: i + 1, From: []int{0, 16, 17}[i/5], Weight: loading})
		m.Observed = append(m.Observed, i+1)
	}
	return design{name: "The paper's", model: m, n: 1e6, D: []float64{10}, replicates: 8, script: "paper_numba.py"}
}

// factors holds the settings of the design in design_numba.py.
type factors struct {
	observables    int
	rate, coupling float64
	D              []float64 // nil is 10
	biased         bool
}

func (f factors) design(name string, n int64, replicates int) design {
	p := f.observables
	k := p + (p+4)/5
	drift := diagonal(repeat(2, k))
	drift.Apply(func(_, _ int, x float64) float64 { return x + f.coupling }, drift)
	m := &simulate.Model{Blocks: []simulate.Block{{
		Drift:     drift,
		Diffusion: diagonal(repeat(.5, k)),
		Jumps:     simulate.Jumps{Rate: repeat(f.rate, k), SD: repeat(5, k)},
	}}}
	for i := range p {
		m.Paths = append(m.Paths, simulate.Path{To: i, From: p + i/5, Weight: .7})
		m.Observed = append(m.Observed, i)
	}
	if f.D == nil {
		f.D = []float64{10}
	}
	return design{
		name: name, model: m, n: n, D: f.D, replicates: replicates, biased: f.biased, script: "design_numba.py",
		args: []string{fmt.Sprint(p), "--rate", fmt.Sprint(f.rate), "--coupling", fmt.Sprint(f.coupling)},
	}
}

func repeat(x float64, n int) []float64 { return slices.Repeat([]float64{x}, n) }

func diagonal(x []float64) *mat.Dense { return mat.DenseCopyOf(mat.NewDiagDense(len(x), x)) }

func diagonalOf(a *mat.Dense) []float64 {
	x := make([]float64, a.RawMatrix().Rows)
	for i := range x {
		x[i] = a.At(i, i)
	}
	return x
}

func (d design) grid() simulate.Grid { return simulate.Grid{N: d.n, T: 1} }

func (d design) cutoffs() []float64 {
	var cutoffs []float64
	for _, D := range d.D {
		cutoffs = append(cutoffs, covest.Threshold{D: D, Rho: rho}.Cutoff(d.grid().Step()))
	}
	return cutoffs
}

// perStep formats a timing in nanoseconds a step.
func (d design) perStep(t timing) string { return number(t.Seconds * 1e9 / float64(d.n)) }

// multiplyAdds counts the multiply-adds in a step with diagonal drift: the noise and drift
// of each process, the paths, the norm, and a triangle of products.
func (d design) multiplyAdds() int {
	p := len(d.model.Observed)
	return 2*len(d.model.Blocks[0].Jumps.Rate) + len(d.model.Paths) + p + p*(p+1)/2
}

// truth returns the target of a design that is not biased. Its slack is the most that
// one missed jump adds to a variance. Few paths have a missed jump, and the bias from
// the drift is far smaller.
func (d design) truth() (target, error) {
	cov, err := d.model.Covariance()
	if err != nil {
		return target{}, err
	}
	v := cov.At(0, 0)
	cutoff := slices.Max(d.cutoffs())
	return target{mean: v, sd: v * math.Sqrt(2/float64(d.n)), slack: cutoff * cutoff}, nil
}

// config returns the design as a study. A study needs a candidate, so it has
// the cheapest: variances alone, whose estimates are the covariance's diagonal.
func (d design) config() string {
	m, block := d.model, d.model.Blocks[0]
	names := make([]string, len(block.Jumps.Rate))
	for i := range names {
		names[i] = fmt.Sprint("f", i)
	}
	var truth, candidate strings.Builder
	for i, v := range m.Observed {
		names[v] = fmt.Sprint("x", i+1)
		fmt.Fprintf(&candidate, "%s ~~ %[1]s\n", names[v])
	}
	for _, p := range m.Paths {
		if slices.Contains(m.Observed, p.To) {
			fmt.Fprintf(&truth, "%s =~ %g*%s\n", names[p.From], p.Weight, names[p.To])
		} else {
			fmt.Fprintf(&truth, "%s ~ %g*%s\n", names[p.To], p.Weight, names[p.From])
		}
	}
	kappa := list(diagonalOf(block.Drift))
	if !mat.Equal(block.Drift, diagonal(diagonalOf(block.Drift))) {
		var rows []string
		for i := range names {
			rows = append(rows, list(block.Drift.RawRowView(i)))
		}
		kappa = list(rows)
	}
	return fmt.Sprintf(`design = { n = %d, D = %s, rho = %g }
candidate = [{ name = "Variances", model = %q }]
[truth]
model = %q
[[truth.process]]
of = ["%s"]
kappa = %s
sigma = %s
jumps = { rate = %s, sd = %s }
`, d.n, list(d.D), rho, &candidate, &truth, strings.Join(names, `", "`),
		kappa, list(diagonalOf(block.Diffusion)), list(block.Jumps.Rate), list(block.Jumps.SD))
}

func list[T float64 | string](x []T) string { return "[" + strings.Join(texts(x), ", ") + "]" }

func texts[T float64 | string](x []T) []string {
	s := make([]string, len(x))
	for i, v := range x {
		s[i] = fmt.Sprint(v)
	}
	return s
}
