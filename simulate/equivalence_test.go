package simulate_test

import (
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"mcstudy/fit"
	"mcstudy/fit/covest"
	"mcstudy/fit/syntax"
	"mcstudy/simulate"
)

var full = flag.Bool("full", false, "compare the samplers on 100,000 replicates a case")

const (
	comparisonSeed = 1
	// familyLevel is the chance that any comparison of any case fails by luck.
	familyLevel = 0.001
	observables = 15
)

// A comparison is the paper's design, changed or not, with the cutoff D h^0.4.
type comparison struct {
	name    string
	grid    simulate.Grid
	d       float64
	change  func(*simulate.Block)
	refused bool
	control bool // a sampler without the drift is tried too, and must be caught
	alarms  bool // the drift carries steps past the cutoff
}

var comparisons = []comparison{
	{name: "paper at 1000", grid: simulate.Grid{N: 1000, T: 1}, d: 10},
	{name: "paper at 4096", grid: simulate.Grid{N: 4096, T: 1}, d: 10, control: true},
	{name: "paper at 50000", grid: simulate.Grid{N: 50_000, T: 1}, d: 10},
	{name: "fast mean reversion", grid: simulate.Grid{N: 25_000, T: 50}, d: 10, change: func(b *simulate.Block) {
		floats.Scale(0.1, b.Jumps.Rate)
	}},
	{name: "matrix drift", grid: simulate.Grid{N: 4096, T: 1}, d: 10, change: func(b *simulate.Block) {
		k := len(b.Jumps.Rate)
		b.Start = make([]float64, k)
		for i := range k {
			b.Drift.Set(i, (i+1)%k, float64(3-i%2*5))
			b.Diffusion.Set(i, (i+5)%k, 0.05)
			b.Start[i] = float64(i%3 - 1)
		}
	}},
	{name: "500 jumps", grid: simulate.Grid{N: 5000, T: 1}, d: 10, change: func(b *simulate.Block) {
		floats.Scale(500./19, b.Jumps.Rate)
		floats.Scale(0.2, b.Jumps.SD)
		b.Jumps.Law = simulate.Laplace
	}},
	{name: "drift crosses", grid: simulate.Grid{N: 1000, T: 1}, d: 10, alarms: true, change: func(b *simulate.Block) {
		b.Jumps.SD[0] = 300
	}},
	{name: "cuts the diffusion", grid: simulate.Grid{N: 4096, T: 1}, d: 2, refused: true},
}

func (c comparison) model() *simulate.Model {
	m := simulate.PaperModel()
	if c.change != nil {
		c.change(&m.Blocks[0])
	}
	return m
}

func (c comparison) cutoffs() []float64 {
	return []float64{covest.Threshold{D: c.d, Rho: 0.4}.Cutoff(c.grid.Step())}
}

func (c comparison) replicates() int {
	switch {
	case *full:
		return 100_000
	case testing.Short():
		return 48
	}
	return 800
}

// Statistics are these, and then the lower triangle of the covariance.
const (
	dropped = iota
	missed
	falseAlarms
	likelihoodRatio
	firstEntry
	statistics = firstEntry + observables*(observables+1)/2
)

func statisticName(s int) string {
	if s < firstEntry {
		return []string{"dropped", "missed", "false alarms", "likelihood ratio"}[s]
	}
	i, j := 0, s-firstEntry
	for ; j > i; i++ {
		j -= i + 1
	}
	return fmt.Sprintf("C[%d,%d]", i, j)
}

// candidates returns the paper's Models 1 and 2, fitted to its true covariance.
func candidates(t *testing.T) (models [2]*fit.Model, populations [2]*fit.Population) {
	t.Helper()
	truth, err := simulate.PaperModel().Covariance()
	if err != nil {
		t.Fatal(err)
	}
	for i, spare := range []string{"", " + y5"} {
		parsed, err := syntax.Parse("xi =~ x1 + x2 + x3 + x4 + x5; eta1 =~ y1 + y2 + y3 + y4 + y5;" +
			"eta2 =~ y6 + y7 + y8 + y9 + y10" + spare + "; eta1 + eta2 ~ xi; eta1 ~~ 0*eta2")
		if err != nil {
			t.Fatal(err)
		}
		if models[i], err = fit.Compile(parsed, fit.Options{}); err != nil {
			t.Fatal(err)
		}
		if populations[i], err = models[i].Population(truth); err != nil {
			t.Fatal(err)
		}
	}
	return models, populations
}

// draw returns each statistic's sorted values, from a sampler for each processor.
func draw[S simulate.Runner](t *testing.T, c comparison, m *simulate.Model,
	newSampler func(*simulate.Model, simulate.Grid, simulate.Kernel) (S, error),
) (values [statistics][]float64) {
	t.Helper()
	for s := range values {
		values[s] = make([]float64, c.replicates())
	}
	models, populations := candidates(t)
	var workers sync.WaitGroup
	for worker := range runtime.GOMAXPROCS(0) {
		sampler, err := newSampler(m, c.grid, simulate.Auto)
		if err != nil {
			t.Fatal(err)
		}
		batch := simulate.Batch{Seed: comparisonSeed, Cutoffs: c.cutoffs()}
		for r := worker; r < c.replicates(); r += runtime.GOMAXPROCS(0) {
			batch.Replicates = append(batch.Replicates, r+1)
		}
		sample, small, big := fit.NewSample(models[0].Variables()), models[0].NewFitter(), models[1].NewFitter()
		var nested, result fit.Result
		record := func(i int, byCutoff []covest.Estimate) {
			r, x := batch.Replicates[i]-1, byCutoff[0]
			values[dropped][r] = float64(c.grid.N - x.Kept)
			values[missed][r], values[falseAlarms][r] = float64(x.Missed), float64(x.FalseAlarms)
			values[likelihoodRatio][r] = -1 // for a failed fit, so that failures are compared too
			if sample.Set(x.Cov, float64(x.Kept)) == nil {
				small.FitNear(sample, populations[0], &nested)
				big.FitNear(sample, populations[1], &result)
				if ratio := nested.ChiSq - result.ChiSq; !math.IsNaN(ratio) {
					values[likelihoodRatio][r] = ratio
				}
			}
			for i := range observables {
				for j := range i + 1 {
					values[firstEntry+i*(i+1)/2+j][r] = x.Cov.At(i, j)
				}
			}
		}
		workers.Go(func() {
			if err := sampler.Run(t.Context(), batch, record); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	for _, v := range values {
		slices.Sort(v)
	}
	return values
}

// smallestP returns the least p-value of the Kolmogorov-Smirnov test and the test
// of equal means over all statistics, and which it was.
func smallestP(a, b *[statistics][]float64) (least float64, name string) {
	least = math.Inf(1)
	for s := range a {
		for i, p := range []float64{kolmogorovSmirnov(a[s], b[s]), equalMeans(a[s], b[s])} {
			if !(p >= least) {
				least, name = p, []string{"distribution", "mean"}[i]+" of "+statisticName(s)
			}
		}
	}
	return least, name
}

// kolmogorovSmirnov takes sorted samples of one size. It returns the first term
// of the limiting series, which errs upwards, as it does with ties.
func kolmogorovSmirnov(a, b []float64) float64 {
	var i, j, gap int
	for i < len(a) && j < len(b) {
		x := min(a[i], b[j])
		for i < len(a) && !(a[i] > x) {
			i++
		}
		for j < len(b) && !(b[j] > x) {
			j++
		}
		gap = max(gap, i-j, j-i)
	}
	return min(1, 2*math.Exp(-float64(gap)*float64(gap)/float64(len(a))))
}

func equalMeans(a, b []float64) float64 {
	meanA, varianceA := stat.MeanVariance(a, nil)
	meanB, varianceB := stat.MeanVariance(b, nil)
	if meanA == meanB {
		return 1
	}
	return math.Erfc(math.Abs(meanA-meanB) / math.Sqrt(2*(varianceA+varianceB)/float64(len(a))))
}

func TestCollapsedAgreesWithEuler(t *testing.T) {
	level := familyLevel / float64(2*statistics*len(comparisons))
	for _, c := range comparisons {
		t.Run(c.name, func(t *testing.T) {
			m := c.model()
			answers, err := m.Collapse(c.grid, c.cutoffs())
			if err != nil || answers[0].OK == c.refused {
				t.Fatalf("the answer is %+v, with error %v", answers, err)
			}
			if c.refused {
				return
			}
			if testing.Short() && c.grid.N > 1000 {
				t.Skip("too many steps for an emulator")
			}
			euler, collapsed := draw(t, c, m, simulate.NewEuler), draw(t, c, m, simulate.NewCollapsed)
			p, name := smallestP(&euler, &collapsed)
			t.Logf("smallest p %.2g, for the %s; likelihood ratio's %.2g", p, name,
				kolmogorovSmirnov(euler[likelihoodRatio], collapsed[likelihoodRatio]))
			for s := range firstEntry {
				t.Logf("mean %s: Euler %.4f, collapsed %.4f",
					statisticName(s), stat.Mean(euler[s], nil), stat.Mean(collapsed[s], nil))
			}
			if !(p >= level) {
				t.Errorf("the samplers differ in the %s: p = %.2g, below %.2g", name, p, level)
			}
			if median := collapsed[likelihoodRatio][c.replicates()/2]; !(median > 0) {
				t.Errorf("most fits failed: the median likelihood ratio is %g", median)
			}
			if c.alarms && stat.Mean(collapsed[falseAlarms], nil) < 1 {
				t.Error("the drift seldom crosses the cutoff")
			}

			if !c.control {
				return
			}
			m.Blocks[0].Drift = nil
			faulty := draw(t, c, m, simulate.NewCollapsed)
			p, name = smallestP(&euler, &faulty)
			t.Logf("without the drift: smallest p %.2g, for the %s", p, name)
			if p >= level {
				t.Errorf("a sampler without the drift passes: p = %.2g", p)
			}
		})
	}
}
