package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// pricesJSON is what these tests read of a fit to prices.
type pricesJSON struct {
	N, Kept   float64
	Selected  map[string]string
	Data      struct{ Remarks []string }
	Estimator struct {
		Name         string
		Window, Size float64
	}
	Thresholds []struct{ Estimator string }
	Series     []struct{ Autocorrelation float64 }
	Signature  []struct {
		Step                    string
		Window, Size            float64
		Variances, Correlations []float64
		Selected                map[string]string
	}
	Tests []struct {
		Smaller, Larger string
		ChiSq, DF       float64
	}
	Models []struct {
		Name                   string
		H, Q, Effective, ChiSq float64
		Criteria               map[string]float64
		Parameters             []struct {
			Name         string
			Estimate, SE float64
		}
	}
}

// noisyBars returns 6,000 increments of four series, ten seconds apart, and a
// config whose second candidate is true. Over the whole span the factor and each
// residual have a variance of 1. The noise doubles the variance of an increment.
func noisyBars(t *testing.T) (config, data string) {
	const n = 6000
	rng := rand.New(rand.NewPCG(3, 1))
	step := 1 / math.Sqrt(n)
	var text strings.Builder
	text.WriteString("time,a,b,c,d")
	var x [4]float64
	for i := range n + 1 {
		text.WriteString("\n" + time.Unix(1_700_000_000+10*int64(i), 0).UTC().Format(time.DateTime))
		f := rng.NormFloat64()
		for j := range x {
			x[j] += step * (f + rng.NormFloat64())
			fmt.Fprint(&text, ",", x[j]+step*rng.NormFloat64())
		}
	}
	return candidates(t, "f =~ a + b + c + d", "f =~ a + 1*b + 1*c + 1*d"), text.String()
}

func fitPrices(t *testing.T, config, data string, flags ...string) pricesJSON {
	t.Helper()
	o := call(data, append([]string{"fit", "-config", config, "-data", "-", "-json"}, flags...)...)
	var f pricesJSON
	if err := json.Unmarshal([]byte(o.out), &f); err != nil || o.status != 0 {
		t.Fatalf("exit %d, %v: %s", o.status, err, o.err)
	}
	return f
}

func TestDefaultAllowsForNoise(t *testing.T) {
	config, data := noisyBars(t)
	f, paper := fitPrices(t, config, data), fitPrices(t, config, data, "-D", "100")
	if f.Estimator.Name != "adaptive" || f.Estimator.Window == 0 || paper.Estimator.Name != "threshold" {
		t.Fatalf("the estimators are %+v and, with a D, %+v", f.Estimator, paper.Estimator)
	}
	for i, p := range f.Models[1].Parameters[:4] { // the residual variances
		inflated := paper.Models[1].Parameters[i]
		if math.Abs(p.Estimate-1) > 4*p.SE || math.Abs(inflated.Estimate-3) > 4*inflated.SE {
			t.Errorf("got %+v and, with a D, %+v; want 1 and 3", p, inflated)
		}
	}
	if !strings.Contains(strings.Join(paper.Data.Remarks, " "), "do not meet the assumptions") {
		t.Errorf("a D on noisy data gave the remarks %q", paper.Data.Remarks)
	}
	if got := f.Series[0].Autocorrelation; math.Abs(got+0.25) > 4/math.Sqrt(f.N) {
		t.Errorf("the autocorrelation is %v, want -0.25", got)
	}
	for _, m := range f.Models {
		for name, penalty := range map[string]float64{
			"QAIC": 2 * m.Q, "QBIC": m.Q * math.Log(f.N),
			"TIC": 2 * m.Effective, "GBIC": m.Effective * math.Log(f.Estimator.Size*f.N/f.Kept),
		} {
			if got, want := m.Criteria[name], -2*m.H+penalty; math.Abs(got-want) > 1e-8 {
				t.Errorf("%s of %s is %v, want %v", name, m.Name, got, want)
			}
		}
	}
	small, big := f.Models[1], f.Models[0]
	if len(f.Tests) != 1 || f.Tests[0].Smaller != small.Name || f.Tests[0].DF != 3 ||
		math.Abs(f.Tests[0].ChiSq-(small.ChiSq-big.ChiSq)) > 1e-8 {
		t.Errorf("the tests are %+v", f.Tests)
	}
}

func TestSignatureAgreesWithSeparateFits(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	config, data := noisyBars(t)
	for _, flags := range [][]string{nil, {"-D", "100"}, {"-every", "1m,10s,30s"}} {
		signature := fitPrices(t, config, data, flags...).Signature
		if len(signature) < 3 {
			t.Fatalf("%v: the signature is %+v", flags, signature)
		}
		for _, row := range signature {
			// A list of steps makes the first row that of the ranking itself.
			alone := fitPrices(t, config, data, "-every", row.Step+",2m", "-window", fmt.Sprint(row.Window))
			same := alone.Estimator.Size == row.Size && alone.Selected["GBIC"] == row.Selected["GBIC"]
			if !same || !slices.Equal(alone.Signature[0].Variances, row.Variances) {
				t.Errorf("%v: the signature has %+v, but a fit gives %+v", flags, row, alone.Signature[0])
			}
		}
	}
}

func TestSettingsThatDoNotApplyAreNamed(t *testing.T) {
	config, data := noisyBars(t)
	for _, c := range []struct{ keys, estimator, unused string }{
		{"rho = [0.4, 0.45]", "adaptive", "rho"},
		{"D = 100\nwindow = 2", "threshold", "window"},
		{"D = 100\nestimator = 'realised'", "realised", "D"},
	} {
		design := write(t, filepath.Join(t.TempDir(), "design.toml"), read(t, config)+"\n[design]\n"+c.keys)
		f := fitPrices(t, design, data)
		if f.Estimator.Name != c.estimator || !strings.HasPrefix(f.Data.Remarks[0], c.unused+" is not used") {
			t.Errorf("%s gave %s, with the remarks %q", c.keys, f.Estimator.Name, f.Data.Remarks)
		}
	}
	f := fitPrices(t, config, data, "-estimator", "adaptive,threshold", "-D", "100", "-window", "1,2")
	if len(f.Thresholds) != 3 || f.Thresholds[2].Estimator != "threshold" || len(f.Data.Remarks) > 0 {
		t.Errorf("lists gave %+v, with the remarks %q", f.Thresholds, f.Data.Remarks)
	}
	for flags, want := range map[string]string{
		"-estimator threshold": "needs a D", "-estimator bipower": "adaptive", "-window -1": "-window",
		"-every 1m,60s": "listed twice",
	} {
		wantExit(t, exitUsage, want,
			append([]string{"fit", "-config", config, "-data", "-"}, strings.Fields(flags)...)...)
	}
}

func TestFiguresAndEstimatesFollowTheConfig(t *testing.T) {
	config, data := noisyBars(t)
	dir := t.TempDir()
	f := fitPrices(t, config, data, "-out", dir)
	if f.Selected["GBIC"] != f.Models[1].Name {
		t.Fatalf("the second candidate should rank first: %v", f.Selected)
	}
	// Only the second candidate fixes more than one loading.
	first, second := read(t, dir, "figures", "fitted-1.dot"), read(t, dir, "figures", "fitted-2.dot")
	if strings.Count(first, "dashed") >= strings.Count(second, "dashed") {
		t.Error("the figures are not numbered as the candidates are")
	}
	want := f.Models[0].Parameters[0]
	row := rows(t, read(t, dir, "estimates.csv"))[1]
	if row["parameter"] != want.Name || number(t, row["estimate"]) != want.Estimate || number(t, row["se"]) != want.SE {
		t.Errorf("estimates.csv has %v, want %+v", row, want)
	}
}
