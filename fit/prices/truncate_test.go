package prices

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// jumpy returns three blocks of prices, in which b jumps at rows 100 and 5000.
func jumpy() []quote {
	quotes := market(1, 10_001)
	for _, from := range []int{100, 5000} {
		for i := from; i < len(quotes); i++ {
			quotes[i].prices[1] *= 1.1
		}
	}
	return quotes
}

func truncate(t *testing.T, d *Data, rule Rule) *Truncated {
	t.Helper()
	cut, err := d.Truncate(rule)
	if err != nil {
		t.Fatal(err)
	}
	return cut
}

func TestTruncateMatchesAPlainLoop(t *testing.T) {
	d := read(t, wide("time,", jumpy(), iso), Options{Values: Prices})
	all := values(d)
	var bipower [3]float64
	for i := 3; i < len(all); i++ {
		bipower[i%3] += math.Pi / 2 * math.Abs(all[i]*all[i-3])
	}
	for _, c := range []struct {
		rule      Rule
		h, cutoff float64
		variances [3]float64
	}{
		{Rule{}, 1e-4, 3 * math.Sqrt(3) * math.Pow(1e-4, 0.4), bipower},
		{Rule{T: 5, Rho: 0.49}, 5e-4, 3 * math.Sqrt(3) * math.Pow(1e-4, 0.49), bipower},
		{Rule{D: 0.1, T: 2}, 2e-4, 0.1 * math.Pow(2e-4, 0.4), [3]float64{1, 1, 1}},
	} {
		var kept []float64
		for row := range slices.Chunk(all, 3) {
			square := 0.0
			for k, x := range row {
				square += x * x / c.variances[k]
			}
			if math.Sqrt(square) <= c.cutoff {
				kept = append(kept, row...)
			}
		}
		floats.Scale(1/math.Sqrt(c.h), kept)
		n := len(kept) / 3
		var cov mat.SymDense
		cov.SymOuterK(1/float64(n), mat.NewDense(n, 3, kept).T())

		cut := truncate(t, d, c.rule)
		var blocks, buf []float64
		for i := range cut.Blocks() {
			buf = cut.Block(i, buf)
			blocks = append(blocks, buf...)
		}
		if cut.Kept != n || len(cut.Jumps) != d.Len()-n || !mat.EqualApprox(cut.Cov, &cov, 1e-14) || !floats.EqualApprox(blocks, kept, 1e-14) {
			t.Errorf("%+v keeps %d, want %d, or the sums differ", c.rule, cut.Kept, n)
		}
	}
}

func TestDefaultRuleIsFreeOfUnits(t *testing.T) {
	for _, scale := range []float64{1, 1e-8, 1e6} {
		quotes := jumpy()
		for i := range quotes {
			for k, x := range quotes[i].prices {
				quotes[i].prices[k] = math.Log(x)
			}
			quotes[i].prices[0] *= scale
		}
		jumps := truncate(t, read(t, wide("time,", quotes, iso), Options{}), Rule{}).Jumps
		if len(jumps) != 2 || jumps[0].Time != "2024-03-12 11:10:00" || jumps[1].Time != iso(quotes[5000].time) || jumps[0].Series != "b" || jumps[0].Size <= 1 {
			t.Errorf("scale %g: %+v", scale, jumps)
		}
	}
}

func TestCoresChangeNoBit(t *testing.T) {
	text := wide("time,", market(1, 30_000), iso)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := truncate(t, read(t, text, Options{Values: Prices}), Rule{})
	runtime.GOMAXPROCS(5)
	if got := truncate(t, read(t, text, Options{Values: Prices}), Rule{}); !mat.Equal(got.Cov, want.Cov) {
		t.Error("the covariances differ")
	}
}

func TestTruncateErrors(t *testing.T) {
	for _, c := range []struct {
		text string
		rule Rule
		want string
	}{
		{"a,b,c\n1,1,1\n2,1,3\n4,1,4\n5,1,7\n", Rule{}, "b never moves;"},
		{"a,b,c\n1,1,1\n2,2,3\n4,2,4\n5,1,7\n", Rule{}, "b never moves twice in a row"},
		{"a,b,c\n1,1,1\n2,2,3\n4,2,4\n5,1,7\n", Rule{D: 0.01}, "keeps 0 of the 3 increments"},
		{"a,b,c\n1,1,1\n2,2,3\n", Rule{D: 100}, "need at least 3 increments"},
		{"a,b,c\n1,1,1\n2,2,3\n", Rule{Rho: math.NaN()}, "must be positive"},
	} {
		if _, err := read(t, c.text, Options{}).Truncate(c.rule); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
