package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mcstudy/fit/covest"
)

func newCollapsed(t testing.TB, m *Model, g Grid, k Kernel) *Collapsed {
	t.Helper()
	c, err := NewCollapsed(m, g, k)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// observed returns the model that observes the processes of b.
func observed(b Block) *Model {
	m := &Model{Blocks: []Block{b}}
	for i := range b.size() {
		m.Observed = append(m.Observed, i)
	}
	return m
}

// expectedSquares returns the mean of the sum of dY dY' over n steps of the scheme
// without jumps, by the recursion for the state's second moment.
func expectedSquares(b Block, h float64, n int64) *mat.Dense {
	k := b.size()
	var a, phi, v, moment, term mat.Dense
	a.Scale(h, b.Drift)
	phi.Sub(diagonal(slices.Repeat([]float64{1}, k)...), &a)
	v.Mul(b.Diffusion, b.Diffusion.T())
	v.Scale(h, &v)
	start := mat.NewVecDense(k, b.Start)
	moment.Outer(1, start, start)
	sum := mat.NewDense(k, k, nil)
	for range n {
		term.Product(&a, &moment, a.T())
		sum.Add(sum, &term)
		sum.Add(sum, &v)
		term.Product(&phi, &moment, phi.T())
		moment.Add(&term, &v)
	}
	return sum
}

// A span is linear in its normals, so its mean needs no sampling.
func TestSpanHasTheSchemesMean(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		k, m := 1+trial%4, []int64{2, 3, 5, 20, 150}[trial%5]
		random := func(columns int) *mat.Dense {
			a := mat.NewDense(k, columns, nil)
			a.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, a)
			return a
		}
		b := Block{Drift: random(k), Diffusion: random(1 + r.IntN(k+1))}
		a := longestSpan / float64(m)
		b.Drift.Scale(a/mat.Norm(b.Drift, math.Inf(1)), b.Drift)
		c := newCollapsed(t, observed(b), Grid{N: m, T: float64(m)}, Auto)
		got := mat.NewDense(k, k, nil)
		add := func(weight float64, v []float64) {
			got.RankOne(got, weight, mat.NewVecDense(k, v), mat.NewVecDense(k, v))
		}
		for motion := range c.scheme.motions {
			for _, input := range [][]float64{c.totalInput, c.trendInput} {
				clear(c.totalInput)
				clear(c.trendInput)
				mat.Col(input, motion, b.Diffusion)
				c.solveSpan(float64(m))
				add(1, c.total)
				add(1, c.trend)
			}
		}
		if c.wishart.add(m - explicitPerSpan); m > explicitPerSpan {
			c.wishart.factorize(c.scheme.groups)
			for j := range k {
				column := make([]float64, k)
				column[j] = 1
				c.wishart.scale(c.scheme.groups, column)
				add(float64(c.wishart.df), column)
			}
		}
		want := expectedSquares(b, 1, m)
		size := max(mat.Max(want), -mat.Min(want))
		got.Sub(got, want)
		if bias := max(mat.Max(got), -mat.Min(got)) / size; !(bias <= fourthOrderBias(a, float64(m))) {
			t.Errorf("%d processes, %d steps: relative bias %.3g, above %.3g",
				k, m, bias, fourthOrderBias(a, float64(m)))
		}
	}
}

// With no noise, both samplers follow one path, and false alarms end on one step.
func TestCollapsedDriftAlone(t *testing.T) {
	drifts := map[string][]float64{
		"diagonal": {3, 0, 0, 1}, "defective": {2, 1, 0, 2}, "singular": {1, -1, -1, 1},
		"rotation": {0, 4, -4, 0}, "explosive": {-2, 0, 1, -1},
	}
	g := Grid{N: 20_000, T: 1}
	for name, drift := range drifts {
		m := observed(Block{Drift: mat.NewDense(2, 2, drift), Mean: []float64{5, 5}, Start: []float64{1005, -300}})
		b := Batch{Replicates: []int{1}, Cutoffs: []float64{math.Inf(1), 0.11, 0.05}}
		got, want := run(t, newCollapsed(t, m, g, Auto), b)[0], run(t, newEuler(t, m, g, Auto), b)[0]
		for i, w := range want {
			if got[i].Kept != w.Kept || got[i].FalseAlarms != w.FalseAlarms ||
				!mat.EqualApprox(got[i].Cov, w.Cov, 1e-9) {
				t.Errorf("%s, cutoff %g: got %d, %d, %v, want %d, %d, %v", name, b.Cutoffs[i],
					got[i].Kept, got[i].FalseAlarms, got[i].Cov, w.Kept, w.FalseAlarms, w.Cov)
			}
		}
		if want[2].FalseAlarms == 0 {
			t.Errorf("%s: the drift never crosses the cutoff", name)
		}
	}
}

// Without drift the sum is Wishart, whatever n is against the dimension.
func TestCollapsedBrownianMotion(t *testing.T) {
	skipIfShort(t)
	const replicates = 20_000
	m := observed(Block{Diffusion: mat.NewDense(4, 3, []float64{1, 0, 0, 0.5, 1, 0, 0, -2, 1, 1, 1, 1})})
	v, _ := m.Covariance()
	for _, n := range []int64{3, 4, 7, 1e12} {
		all := run(t, newCollapsed(t, m, Grid{N: n, T: 2}, Auto),
			Batch{Seed: 1, Replicates: sequence(replicates), Cutoffs: []float64{100}})
		for i := range 4 {
			for j := range i + 1 {
				sd := math.Sqrt((v.At(i, i)*v.At(j, j) + v.At(i, j)*v.At(i, j)) / float64(n))
				var z, z2 []float64
				for _, r := range all {
					x := (r[0].Cov.At(i, j) - v.At(i, j)) / sd
					z, z2 = append(z, x), append(z2, x*x)
				}
				name := fmt.Sprintf("at n = %d, C[%d,%d]'s standardised ", n, i, j)
				near(t, name+"mean", stat.Mean(z, nil), 0, 1/math.Sqrt(replicates))
				near(t, name+"variance", stat.Mean(z2, nil), 1, stat.StdDev(z2, nil)/math.Sqrt(replicates))
			}
		}
		if all[0][0].Kept != n {
			t.Errorf("%d of %d steps are kept", all[0][0].Kept, n)
		}
	}
}

// Models of every kind must agree in the first two moments of each result.
func TestCollapsedOnRandomModels(t *testing.T) {
	skipIfShort(t)
	const replicates = 2000
	r := rand.New(rand.NewPCG(3, 4))
	g := Grid{N: 1500, T: 1}
	accepted := 0
	for trial := range 12 {
		m := randomModel(r, 1+trial%4)
		if j := &m.Blocks[0].Jumps; j.Rate != nil {
			if j.Law = Law(trial % 4); j.Law == StudentT {
				j.DF = 12
			}
			if j.Together = trial%3 == 0; j.Together {
				j.Rate = slices.Repeat([]float64{300}, len(j.Rate)) // often several in a step
			}
		}
		c := newCollapsed(t, m, g, Auto)
		b := Batch{Seed: 1, Replicates: sequence(replicates), Cutoffs: []float64{1.02*c.scheme.radius + 1e-3}}
		if !c.scheme.feasibility(b.Cutoffs[0]).OK {
			continue
		}
		accepted++
		results := [][][]covest.Estimate{run(t, c, b), run(t, newEuler(t, m, g, Auto), b)}
		compare := func(name string, f func(covest.Estimate) float64) {
			for _, power := range []float64{1, 2} {
				var mean, variance [2]float64
				for s, all := range results {
					x := make([]float64, replicates)
					for i := range x {
						x[i] = math.Pow(f(all[i][0])-f(results[1][0][0]), power)
					}
					mean[s], variance[s] = stat.MeanVariance(x, nil)
				}
				near(t, fmt.Sprintf("model %d: moment %g of %s", trial, power, name), mean[0], mean[1],
					math.Sqrt((variance[0]+variance[1])/replicates)+1e-12)
			}
		}
		compare("kept", func(x covest.Estimate) float64 { return float64(x.Kept) })
		compare("missed", func(x covest.Estimate) float64 { return float64(x.Missed) })
		compare("false alarms", func(x covest.Estimate) float64 { return float64(x.FalseAlarms) })
		for i := range m.Observed {
			for j := range i + 1 {
				compare(fmt.Sprintf("C[%d,%d]", i, j), func(x covest.Estimate) float64 { return x.Cov.At(i, j) })
			}
		}
	}
	if accepted < 8 {
		t.Errorf("only %d models could be collapsed", accepted)
	}
}

// sweep has cutoffs that the drift reaches often, seldom and never.
func sweep(c *Collapsed) []float64 {
	r := headroom * c.scheme.radius
	return []float64{3 * r, r, math.Inf(1), 1.1 * r, 1.3 * r, r}
}

func TestCollapsedBitsDependOnNothingElse(t *testing.T) {
	m, g := paperModel(), Grid{N: 700, T: 1}
	c := newCollapsed(t, m, g, Portable)
	b := Batch{Seed: 5, Replicates: []int{9, 2, 40, 3}, Cutoffs: sweep(c)}
	together := run(t, c, b)
	for _, k := range Kernels() {
		c := newCollapsed(t, m, g, k)
		for j, cutoff := range b.Cutoffs {
			for i, r := range b.Replicates {
				alone := run(t, c, Batch{Seed: b.Seed, Replicates: []int{r}, Cutoffs: []float64{cutoff}})
				if fingerprint(alone[0]) != fingerprint(together[i][j:j+1]) {
					t.Errorf("%v: replicate %d with cutoff %g differs when alone", k, r, cutoff)
				}
			}
		}
	}
}

func TestDiagonalLoopsGiveTheGeneralBits(t *testing.T) {
	m, g := paperModel(), Grid{N: 5000, T: 1}
	quick, general := newCollapsed(t, m, g, Portable), newCollapsed(t, m, g, Portable)
	if quick.scheme.driftDiagonal == nil || quick.scheme.noiseDiagonal == nil {
		t.Fatal("the model was not found to be diagonal")
	}
	general.scheme.driftDiagonal, general.scheme.noiseDiagonal = nil, nil
	b := Batch{Seed: 2, Replicates: []int{1, 2, 3}, Cutoffs: sweep(quick)}
	if fingerprint(run(t, quick, b)...) != fingerprint(run(t, general, b)...) {
		t.Error("the estimates differ")
	}
}

func TestCollapsedGolden(t *testing.T) {
	cases := []struct {
		m    *Model
		n    int64
		want string
	}{
		{paperModel(), 1000, "ffa4d052e8790f5d 25 0x1.f1549708adb0ep-02"},
		{paperModel(), 1e12, "4d396ca8cf5f7350 25000000000 0x1.3e5afe1e10d1p-16"},
		{factorModel(40), 1e6, "6488139d3b653f8d 62500 0x1.57041b8ddf5bbp-07"},
		{randomModel(rand.New(rand.NewPCG(1, 1)), 12), 20_000, "1c0c9c26a1727de4 4465 0x1.35cb26a6114d1p-03"},
	}
	for i, test := range cases {
		for _, k := range Kernels() {
			c := newCollapsed(t, test.m, Grid{N: test.n, T: 1}, k)
			results := run(t, c, Batch{Seed: 1, Replicates: []int{1, 2}, Cutoffs: sweep(c)})
			got := fmt.Sprintf("%s %d %x", fingerprint(results...), c.scheme.span, c.scheme.radius)
			if got != test.want {
				t.Errorf("case %d, %v: got %q, want %q", i, k, got, test.want)
			}
		}
	}
}

// The radius must be safe by the exact tail, and not far above what that needs.
func TestDiffusionCannotReachAnAcceptedCutoff(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	models := []*Model{paperModel(), factorModel(1), factorModel(100)}
	for p := range 10 {
		models = append(models, randomModel(r, 5+p))
	}
	for i, m := range models {
		for _, n := range []int64{1e5, 1e12} {
			g := Grid{N: n, T: 1}
			radius := newCollapsed(t, m, g, Auto).scheme.radius
			shares, err := m.CutShares(g, []float64{radius, radius / 1.6})
			if err != nil {
				t.Fatal(err)
			}
			if radius > 0 && (float64(n)*shares[0] > crossingChance || float64(n)*shares[1] < crossingChance) {
				t.Errorf("model %d, n = %d: a step passes the radius, and the radius over 1.6, with chances %g",
					i, n, shares)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	brownian := observed(Block{Diffusion: diagonal(1)})
	for reason, test := range map[string]struct {
		m      *Model
		g      Grid
		cutoff float64
	}{
		"cuts into the diffusion": {paperModel(), Grid{N: 1e4, T: 1}, 0.1},
		"drift is too fast":       {paperModel(), Grid{N: 50, T: 1}, 100},
		"too few steps":           {brownian, Grid{N: 1, T: 1}, 100},
		"too large":               {brownian, Grid{N: math.MaxInt64, T: 1}, 100},
		"holds a jump":            {observed(Block{Jumps: Jumps{Rate: []float64{1000}}}), Grid{N: 10, T: 1}, 100},
	} {
		answers, err := test.m.Collapse(test.g, []float64{test.cutoff})
		if err != nil || answers[0].OK || !strings.Contains(answers[0].Reason, reason) {
			t.Errorf("%s: got %+v and error %v", reason, answers, err)
		}
		b := Batch{Replicates: []int{1}, Cutoffs: []float64{test.cutoff}}
		err = newCollapsed(t, test.m, test.g, Auto).Run(t.Context(), b, nil)
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: Run gave error %v", reason, err)
		}
	}
	g := Grid{N: 10, T: 1}
	if _, err := brownian.Collapse(g, []float64{math.NaN()}); err == nil {
		t.Error("a cutoff of NaN is accepted")
	}
	if err := newCollapsed(t, brownian, g, Auto).Run(t.Context(), Batch{Replicates: []int{0}}, nil); err == nil {
		t.Error("replicate 0 is accepted")
	}
}

func TestCollapsedProgressAndCancellation(t *testing.T) {
	g := Grid{N: 1000, T: 1}
	c := newCollapsed(t, paperModel(), g, Auto)
	for _, cutoffs := range [][]float64{sweep(c), nil} {
		var steps int64
		run(t, c, Batch{Replicates: sequence(11), Cutoffs: cutoffs, Progress: func(n int64) { steps += n }})
		if steps != 11*g.N {
			t.Errorf("progress sums to %d steps, want %d", steps, 11*g.N)
		}
	}

	// Every one of these steps must be simulated.
	c = newCollapsed(t, observed(Block{Drift: diagonal(1), Start: []float64{1}}), Grid{N: 1e12, T: 1}, Auto)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := c.Run(ctx, Batch{Replicates: []int{1}, Cutoffs: []float64{0}, Progress: func(int64) { cancel() }}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v after cancelling", err)
	}
}

func TestCollapsedReusesItsMemory(t *testing.T) {
	c := newCollapsed(t, paperModel(), Grid{N: 1000, T: 1}, Auto)
	b := Batch{Replicates: sequence(3), Cutoffs: sweep(c)}
	allocations := testing.AllocsPerRun(2, func() {
		if err := c.Run(t.Context(), b, func(int, []covest.Estimate) {}); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("a batch allocates %g times", allocations)
	}
}
