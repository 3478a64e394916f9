package jumpsem

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"mcstudy/study"
	"mcstudy/study/montecarlo"
)

func TestEstimatorsAreAnAxis(t *testing.T) {
	text := edited(t, "quick")
	flags := []string{"design.n=2000", "replicates=16", "design.D=5,10"}
	alone := run(t, text, flags...)
	plan := mustLoad(t, text,
		append(flags, "design.estimator=realised,threshold,adaptive", "design.window=0,2")...).plan
	o := study.Options{Dir: t.TempDir()}
	for i := range 2 {
		if _, err := study.RunShard(t.Context(), plan, o, study.Shard{I: i + 1, N: 2}); err != nil {
			t.Fatal(err)
		}
	}
	all, err := study.Run(t.Context(), plan, o) // This merges the shards' files.
	if err != nil {
		t.Fatal(err)
	}

	var names []string
	for _, c := range all.Cells {
		names = append(names, plan.Grid.Describe(c.Point))
	}
	want := []string{
		"estimator = realised", "D = 5, estimator = threshold", "estimator = adaptive, window = 0",
		"estimator = adaptive, window = 2", "D = 10, estimator = threshold",
	}
	if !slices.Equal(names, want) {
		t.Fatalf("the cells are %q", names)
	}
	for i, c := range []*montecarlo.CellSummary{all.Cells[1], all.Cells[4]} {
		if c.Fits[0].ChiSq != alone.Cells[i].Fits[0].ChiSq || math.IsNaN(c.Models[0].Limit(0)) {
			t.Errorf("%s changes beside other estimators, or lacks its limit", names[1+3*i])
		}
	}
	realised, windowed := all.Cells[0], all.Cells[3]
	if realised.Means[measureDropped].Value() != 0 || !math.IsNaN(realised.Models[0].Limit(0)) {
		t.Error("the realised estimator should drop nothing, and have no limit")
	}
	if windowed.Means[measureWindow].Value() != 2 || windowed.Fits[0].ScaledRejection.N != 16 {
		t.Error("the adaptive estimator should use its window, and have a scaled test")
	}
	var export bytes.Buffer
	if err := study.Export(t.Context(), &export, plan, o); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(export.String(), "\n2000,1,,,adaptive,2,1,Simple,") {
		t.Errorf("D and rho should be empty for the adaptive estimator:\n%.600s", &export)
	}
}

// Under the paper's assumptions t tends to q, and the scaled statistic to the plain one.
func TestTICReducesToQAIC(t *testing.T) {
	s := mustLoad(t, edited(t, "quick"), "design.n=5000", "replicates=40", "criteria=QAIC,TIC")
	var effective montecarlo.Mean
	evaluate := s.plan.Evaluate
	s.plan.Evaluate = func(c *study.Cell, r *study.Record) {
		evaluate(c, r)
		f := r.Fits[0]
		effective.Add((f.Criteria[1] + 2*f.Statistics[statH]) / 2)
	}
	if _, err := study.Run(t.Context(), s.plan, study.Options{Workers: 1}); err != nil {
		t.Fatal(err)
	}
	if q := float64(s.set.Candidates[0].Model.Q()); !(math.Abs(effective.Value()-q) < 4*effective.MCSE()) {
		t.Errorf("t is %.3f (%.3f), want %v", effective.Value(), effective.MCSE(), q)
	}
}

const heston = `replicates = 64
criteria = ["QBIC", "GBIC"]
design = { n = 2000, estimator = "adaptive", window = 0 }
candidate = [{ name = "One", model = "f =~ x1 + x2 + x3 + x4" }]
[truth]
model = "f =~ 1*x1 + 0.8*x2 + 0.6*x3 + 0.7*x4"
hidden = ["v"]
[[truth.process]]
of = ["f", "v"]
start = [0, 0.5]
drift = ["0", "2*(0.5 - v)"]
sigma = [["sqrt(max(v, 0))", 0], ["-0.6*sqrt(max(v, 0))", "0.8*sqrt(max(v, 0))"]]
[[truth.process]]
of = ["x1", "x2", "x3", "x4"]
sigma = 0.5
`

// The factor's integrated variance varies far more than its estimate does round it,
// so intervals cover only the replicate's own.
func TestRandomVolatilityHasItsOwnTruths(t *testing.T) {
	plan := mustLoad(t, heston).plan
	o := study.Options{Dir: t.TempDir()}
	computed, err := study.Run(t.Context(), plan, o)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := study.Report(t.Context(), plan, o, false)
	if err != nil {
		t.Fatal(err)
	}
	c := computed.Cells[0]
	j := slices.IndexFunc(c.Models[0].Parameters, func(p study.Parameter) bool { return p.Name == "f~~f" })
	p := c.Fits[0].Parameters[j]
	if p.Coverage.N != 64 || math.Abs(p.Coverage.Value()-0.95) > 4*math.Sqrt(0.95*0.05/64) {
		t.Errorf("the intervals cover %+v", p.Coverage)
	}
	if stored.Cells[0].Fits[0].Parameters[j] != p || !math.IsNaN(c.Models[0].Limit(0)) {
		t.Error("the stored truths differ, or a limit is shown outside the paper's assumptions")
	}
}

func TestAnExplodingPathIsAFailedReplicate(t *testing.T) {
	text := strings.Replace(heston, `["0", `, `["40*f^2", `, 1)
	c := run(t, text, "design.substeps=1", "replicates=16").Cells[0]
	f := c.Fits[0]
	if f.Failed == 0 || c.Replicates != 16 || !strings.Contains(string(f.Failures[0].Status), "path") {
		t.Errorf("got the failures %+v in %d replicates", f.Failures, c.Replicates)
	}
}
