package observe

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mcstudy/fit/covest"
	"mcstudy/series"
	"mcstudy/simulate"
)

// pair is two Brownian motions with variances 1 and covariance 0.6.
func pair() *simulate.Model {
	block := simulate.Block{Diffusion: mat.NewDense(2, 2, []float64{1, 0, 0.6, 0.8}), Start: []float64{3, -0.2}}
	return &simulate.Model{Blocks: []simulate.Block{block}, Observed: []int{0, 1}}
}

// realised returns each replicate's realised covariance, by rows.
func realised(t testing.TB, truth simulate.Truth, g simulate.Grid, k simulate.Kernel, replicates ...int) [][3]float64 {
	t.Helper()
	keepAll := []covest.Estimator{covest.Threshold{D: 1e9, Rho: covest.DefaultRho}}
	s, err := simulate.NewSampler(truth, g, keepAll, simulate.SamplerOptions{Kernel: k})
	if err != nil {
		t.Fatal(err)
	}
	var all [][3]float64
	err = s.Run(t.Context(), simulate.Batch{Seed: 1, Replicates: replicates}, func(_ int, o simulate.Outcome) {
		c := o.Estimates[0].Cov
		all = append(all, [3]float64{c.At(0, 0), c.At(0, 1), c.At(1, 1)})
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func sequence(n int) (replicates []int) {
	for r := range n {
		replicates = append(replicates, r+1)
	}
	return replicates
}

func levels(t *testing.T, truth Truth, g simulate.Grid, k simulate.Kernel, replicate int) (path [][]float64) {
	t.Helper()
	err := truth.Levels(t.Context(), g, k, 1, replicate, func(_ int64, x []float64, _ bool) error {
		path = append(path, slices.Clone(x))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestClosedForms(t *testing.T) {
	g := simulate.Grid{N: 2000, T: 2}
	n, h := float64(g.N), g.Step()
	// With q the chance of no trade in a step, a step's move is seen by time T unless no
	// trade follows it. Both variables show it in the same increment if their next trades coincide.
	q1, q2 := math.Exp(-500*h), math.Exp(-100*h)
	seen := func(q float64) float64 { return 1 - q*(1-math.Pow(q, n))/(1-q)/n }
	together := 0.6 * (1 - q1) * (1 - q2) / (1 - q1*q2) * seen(q1*q2)
	// A level that is uniform within a tick far above its moves crosses a boundary with chance E|dX|/tick.
	crossings := 0.25 * math.Sqrt(2*h/math.Pi) / h
	for _, c := range []struct {
		name  string
		rules []Rule
		want  [3]float64
	}{
		{"noise", []Rule{{Noise: 0.02}, {Noise: 0.01}}, [3]float64{1 + 2*0.02*0.02/h, 0.6, 1 + 2*0.01*0.01/h}},
		{"fine tick", []Rule{{Tick: 0.03}, {}}, [3]float64{1 + 0.03*0.03/6/h, 0.6, 1}},
		{"coarse tick", []Rule{{Tick: 0.25}, {}}, [3]float64{crossings, 0.6, 1}},
		{"trades", []Rule{{Trades: 500}, {Trades: 100}}, [3]float64{seen(q1), together, seen(q2)}},
		{"noise at trades only", []Rule{{Trades: 500, Noise: 0.03}, {Trades: 100}},
			[3]float64{seen(q1) + 2*0.03*0.03*(1-q1)/h, together, seen(q2)}},
	} {
		all := realised(t, Truth{pair(), c.rules}, g, simulate.Auto, sequence(400)...)
		for j, want := range c.want {
			var x []float64
			for _, cov := range all {
				x = append(x, cov[j])
			}
			mean, sd := stat.MeanStdDev(x, nil)
			if se := sd / math.Sqrt(float64(len(x))); math.Abs(mean-want) > 4*se {
				t.Errorf("%s, element %d: %.4f with standard error %.4f, want %.4f", c.name, j, mean, se, want)
			}
		}
	}
}

func TestWhatIsSeenFollowsTheTruePath(t *testing.T) {
	g := simulate.Grid{N: 1000, T: 1}
	exact := levels(t, Truth{pair(), make([]Rule, 2)}, g, simulate.Auto, 3)
	seen := levels(t, Truth{pair(), []Rule{{Tick: 0.01}, {Trades: 300}}}, g, simulate.Auto, 3)
	for i, x := range seen {
		_, decimals, _ := strings.Cut(strconv.FormatFloat(x[0], 'f', -1, 64), ".")
		if len(decimals) > 2 || math.Abs(x[0]-exact[i][0]) > 0.005+1e-12 {
			t.Fatalf("step %d: %v is rounded to %v", i, exact[i][0], x[0])
		}
		if math.Abs(x[1]-exact[i][1]) > 1e-12 && (i == 0 || x[1] != seen[i-1][1]) {
			t.Fatalf("step %d: %v is neither the true value nor the last", i, x[1])
		}
	}
}

var everything = []Rule{{Noise: 0.01, Tick: 0.01, Trades: 200}, {Noise: 0.02, Tick: 0.03}}

func TestBitsDependOnNothingElse(t *testing.T) {
	truth, g := Truth{pair(), everything}, simulate.Grid{N: 333, T: 1}
	want := realised(t, truth, g, simulate.Auto, sequence(11)...)[9]
	for _, k := range simulate.Kernels() {
		if got := realised(t, truth, g, k, 10)[0]; got != want {
			t.Errorf("alone on %s: %v, want %v", k, got, want)
		}
		path := levels(t, truth, g, k, 10)
		var sum float64
		for i := 1; i < len(path); i++ {
			sum += (path[i][0] - path[i-1][0]) * (path[i][1] - path[i-1][1])
		}
		if math.Abs(sum-want[1]) > 1e-12 {
			t.Errorf("the levels on %s give the covariance %v, want %v", k, sum, want[1])
		}
	}
}

// TestGolden pins the streams. If it fails, stored replicates no longer match new ones.
func TestGolden(t *testing.T) {
	path := levels(t, Truth{pair(), everything}, simulate.Grid{N: 333, T: 1}, simulate.Auto, 1)
	const want = "a56164032f9fae1d"
	if got := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, path))); got != want {
		t.Errorf("the path's hash is %s, want %s", got, want)
	}
}

func TestBadRules(t *testing.T) {
	for _, rules := range [][]Rule{
		{{}}, {{}, {Noise: -1}}, {{}, {Noise: math.NaN()}}, {{}, {Tick: 1e-320}}, {{}, {Tick: -1}}, {{}, {Trades: -1}},
	} {
		if _, err := (Truth{pair(), rules}).NewSource(simulate.Grid{N: 10, T: 1}, simulate.Auto); err == nil {
			t.Errorf("%v is accepted", rules)
		}
	}
}

func BenchmarkFilter(b *testing.B) {
	const width, rows = 8, 16
	for _, rule := range []Rule{{Noise: 0.01}, {Tick: 0.01}, {Trades: 500}, {Noise: 0.01, Tick: 0.01, Trades: 500}} {
		b.Run(fmt.Sprint(rule), func(b *testing.B) {
			f, err := newFilter(slices.Repeat([]Rule{rule}, width), simulate.Grid{N: 1000, T: 1}, simulate.Auto)
			if err != nil {
				b.Fatal(err)
			}
			f.Start(1, 1, make([]float64, width))
			block := series.Block{Width: width, Values: make([]float64, width*rows)}
			for b.Loop() {
				clear(block.Values)
				f.Apply(block)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*width*rows), "ns/value")
		})
	}
}
