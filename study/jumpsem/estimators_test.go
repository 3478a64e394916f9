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
