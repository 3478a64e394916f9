package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fitData fits a config to the text of a file.
func fitData(t *testing.T, config, data string) fitJSON {
	t.Helper()
	o := call(data, "fit", "-config", config, "-data", "-", "-json")
	if o.status != 0 {
		t.Fatalf("exit %d: %s", o.status, o.err)
	}
	return parseFit(t, o.out)
}

func TestSimulateIntoFitGivesTheStoredH(t *testing.T) {
	for _, name := range []string{"paper", "matrix"} {
		config, flags := builtIn(t, name), []string{"-n", "7001", "-replicates", "3"}
		f := fitData(t, config, must(t, append([]string{"simulate", "-config", config, "-replicate", "3"}, flags...)...))
		stored := rows(t, must(t, append([]string{"export", "-config", config, "-out", results(t, config, flags...)}, flags...)...))[6:]
		for m, model := range f.Models {
			if want := number(t, stored[m]["H"]); math.Abs(model.H/want-1) > 1e-9 || float64(f.N-f.Kept) != number(t, stored[m]["dropped"]) {
				t.Errorf("%s: H = %v from %d kept, but the study stored %v", model.Name, model.H, f.Kept, stored[m])
			}
		}
	}
}

func TestDefaultThresholdIsFreeOfUnits(t *testing.T) {
	data := must(t, "simulate", "-config", builtIn(t, "market"), "-n", "3000")
	config := builtIn(t, "prices", `values = "prices"`, `values = "levels"`)
	scaled := "time,bank1,bank2,bank3,oil1,oil2,oil3\n"
	for _, r := range rows(t, data) {
		scaled += fmt.Sprintf("%s,%v,%s,%s,%s,%v,%s\n", r["time"], 1e6*number(t, r["bank1"]), r["bank2"], r["bank3"], r["oil1"], 1e-5*number(t, r["oil2"]), r["oil3"])
	}
	a, b := fitData(t, config, data), fitData(t, config, scaled)
	if a.Kept == a.N || a.Kept != b.Kept || a.Selected != b.Selected || math.Abs(a.Models[0].ChiSq/b.Models[0].ChiSq-1) > 1e-8 {
		t.Errorf("rescaling turned %+v into %+v", a, b)
	}
}

func TestPricesWalkThrough(t *testing.T) {
	dir := t.TempDir()
	o := call(must(t, "simulate", "-config", builtIn(t, "market")), "fit", "-config", builtIn(t, "prices"), "-data", "-", "-out", dir, "-D", "0.1,1e-9")
	for _, want := range []string{"Read 23,401 rows", "dropped as jumps", "ranked by QBIC", "sandwich SE", "under each threshold", "(undecided)", "detected jumps"} {
		if o.status != 0 || !strings.Contains(o.out, want) {
			t.Fatalf("exit %d; want %q in\n%s%s", o.status, want, o.out, o.err)
		}
	}
	f := parseFit(t, read(t, dir, "fit.json"))
	if len(rows(t, read(t, dir, "detected-jumps.csv"))) != f.N-f.Kept || !strings.Contains(read(t, dir, "report.html"), "fitted-1") {
		t.Error("the results lack jumps or diagrams")
	}
	wantExit(t, exitUsage, `"5m"`, "fit", "-config", builtIn(t, "prices", `# every = "5m"`, "every = 5"), "-data", "-")
	wantExit(t, exitUsage, "mcstudy fit", "-config", builtIn(t, "prices"))
}

func TestIntervalsCoverUnderChangingVolatility(t *testing.T) {
	const replicates, n = 400, 2000
	config, loadings := candidates(t, "f =~ a + b + c + d"), []float64{1, 0.8, 0.6, 0.7}
	rng := rand.New(rand.NewPCG(1, 7))
	var covered, coveredPlain float64
	for range replicates {
		var data strings.Builder
		data.WriteString("a,b,c,d\n")
		var x [4]float64
		for i := range n {
			// The open and the close are up to four times as volatile as midday.
			volatility, f := 1+3*math.Pow(float64(i%200)/100-1, 6), rng.NormFloat64()
			for j := range x {
				x[j] += volatility * (loadings[j]*f + 0.7*rng.NormFloat64())
			}
			fmt.Fprintf(&data, "%v,%v,%v,%v\n", x[0], x[1], x[2], x[3])
		}
		p := fitData(t, config, data.String()).Models[0].Parameters[0]
		if math.Abs(p.Estimate-0.8) <= 1.96*p.SE {
			covered++
		}
		if math.Abs(p.Estimate-0.8) <= 1.96*p.PlainSE {
			coveredPlain++
		}
	}
	t.Logf("coverage %v, and %v with plain standard errors", covered/replicates, coveredPlain/replicates)
	tolerance := 3.5 * math.Sqrt(0.95*0.05*replicates)
	if math.Abs(covered-0.95*replicates) > tolerance || math.Abs(coveredPlain-0.95*replicates) <= tolerance {
		t.Error("only the sandwich intervals should cover at 95%")
	}
}

// realData returns the path of a file that the project may not ship.
func realData(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip(err)
	}
	return path
}

func TestDuplicatedStockIsNamed(t *testing.T) {
	config := builtIn(t, "prices")
	head, _, _ := strings.Cut(read(t, config), "[[candidate]]")
	write(t, config, head+read(t, candidates(t, "f =~ Disney + Chevron + CitiGroup + IBM")))
	o := call("", "fit", "-config", config, "-data", realData(t, "stocks10_1min_wide.csv.gz"))
	if o.status != exitUsage || !strings.Contains(o.err, "Disney") || !strings.Contains(o.err, "CitiGroup") || strings.Contains(o.err, "IBM") {
		t.Errorf("exit %d: %s", o.status, o.err)
	}
}
