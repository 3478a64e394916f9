package study

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcstudy/study/design"
)

// A counter says how much work a stored plan did.
type counter struct{ draws, fits atomic.Int64 }

// storedPlan draws a number in each replicate, and each model estimates it with an
// error of its own. Version 2 of the fitter adds 1.
func storedPlan(fitter int, models ...string) (*Plan, *counter) {
	cell := &Cell{Point: Point{0}, Definition: []string{Define("cell")}}
	for _, name := range models {
		versions := []design.Version{{Name: "fitter", Number: fitter}}
		cell.Models = append(cell.Models, Model{Name: name, Parameters: []Parameter{{Name: "x"}}, Versions: versions})
	}
	count := &counter{}
	var work Worker = func(_ context.Context, b *Batch) error {
		for i, replicate := range b.Replicates {
			r := &b.Records[0][i]
			if r.Data == nil {
				r.Data = make([]float64, 1)
			}
			if !r.HasData {
				count.draws.Add(1)
				r.Data[0] = rand.New(rand.NewPCG(1, uint64(replicate))).Float64()
				r.Measures[0], r.HasData = 2*r.Data[0], true
			}
			for m := range r.Fits {
				if f := &r.Fits[m]; f.Status == "" {
					count.fits.Add(1)
					f.Status, f.Statistics[0] = Converged, r.Data[0]*float64(len(models[m]))
					f.Estimates[0] = r.Data[0] + float64(len(models[m])+fitter-1)
				}
			}
		}
		return nil
	}
	return &Plan{
		Kind: "toy", Seed: 1, Replicates: 30, Grid: Grid{Numbers("n", 10)}, Statistics: []string{"H"},
		Measures: Measures{File: "extra", Names: []string{"twice"}},
		Scenarios: []Scenario{{
			Cells: []*Cell{cell}, DataSize: 1, NewWorker: func() (Worker, error) { return work, nil },
		}},
	}, count
}

func (c *counter) want(t *testing.T, draws, fits int64) {
	t.Helper()
	if c.draws.Load() != draws || c.fits.Load() != fits {
		t.Errorf("made %d draws and %d fits, want %d and %d", c.draws.Load(), c.fits.Load(), draws, fits)
	}
}

func TestANewModelCostsOnlyItsFits(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	p, _ := storedPlan(1, "a", "bb")
	p.Replicates = 20
	mustRun(t, p, o)

	p, count := storedPlan(1, "a", "bb", "ccc")
	got := allCSV(t, mustRun(t, p, o))
	count.want(t, 10, 20+3*10)
	if got != allCSV(t, mustRun(t, p, Options{})) {
		t.Error("the results differ from those of a fresh run")
	}
}

func TestANewCriterionCostsNothing(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	p, _ := storedPlan(1, "a", "bb")
	mustRun(t, p, o)

	p, count := storedPlan(1, "a", "bb")
	p.Criteria = []string{"IC"}
	p.Evaluate = func(_ *Cell, r *Record) {
		for _, f := range r.Fits {
			f.Criteria[0] = -f.Statistics[0]
		}
	}
	if got := mustRun(t, p, o).Cells[0].Selections[0].Counts[1]; got != 30 {
		t.Errorf("the model with the larger H was selected %d times, want 30", got)
	}
	count.want(t, 0, 0)
}

func TestANewColumnOrphansNothing(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	p, _ := storedPlan(1, "a")
	want := allCSV(t, mustRun(t, p, o))

	p, count := storedPlan(1, "a")
	p.Statistics = append(p.Statistics, "later")
	if s, err := Report(t.Context(), p, o, false); err != nil || allCSV(t, s) != want {
		t.Errorf("the report changed, or failed with %v", err)
	}
	mustRun(t, p, o) // This fills in the column, from the stored data.
	count.want(t, 0, 30)
}

func TestVersionsAreNeverMixed(t *testing.T) {
	var warnings []string
	o := Options{Dir: t.TempDir(), Warn: func(message string) { warnings = append(warnings, message) }}
	old, _ := storedPlan(1, "a")
	oldCSV := allCSV(t, mustRun(t, old, o))
	reportOf := func(p *Plan) string {
		t.Helper()
		warnings = nil
		s, err := Report(t.Context(), p, o, false)
		if err != nil {
			t.Fatal(err)
		}
		return allCSV(t, s)
	}

	// While the new fitter has done only a shard, the old results are the complete ones.
	current, count := storedPlan(2, "a")
	if _, err := RunShard(t.Context(), current, o, Shard{1, 2}); err != nil {
		t.Fatal(err)
	}
	if reportOf(current) != oldCSV || len(warnings) != 1 || !strings.Contains(warnings[0], "version 1 of the fitter") {
		t.Errorf("the report should be the old one, and say so; it said %q", warnings)
	}

	newCSV := allCSV(t, mustRun(t, current, o))
	count.want(t, 0, 30)
	if newCSV == oldCSV || reportOf(current) != newCSV || warnings != nil {
		t.Errorf("the report should be the new one, without the warning %q", warnings)
	}
	if reportOf(old) != oldCSV {
		t.Error("the old results are gone")
	}
}

func TestMissingReplicatesAreNamed(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	p, _ := storedPlan(1, "a")
	if _, err := RunShard(t.Context(), p, o, Shard{2, 3}); err != nil {
		t.Fatal(err)
	}
	_, err := Report(t.Context(), p, o, false)
	if e, ok := errors.AsType[*MissingError](err); !ok || e.Missing != 20 ||
		!strings.Contains(e.Error(), "1-10, 21-30") {
		t.Errorf("got %v", err)
	}
	if _, err := mustRun(t, p, o).WriteResults(o.Dir, RunInfo{}); err != nil {
		t.Fatal(err)
	}
	if keys, _ := os.ReadFile(filepath.Join(o.Dir, "keys.csv")); strings.Count(string(keys), "\n") != 2 {
		t.Errorf("keys.csv should have one key:\n%s", keys)
	}
}

// Jobs that only read reuse their batches, and must see nothing of the last one.
func TestAReportOfManyJobsEqualsTheRun(t *testing.T) {
	p, _ := storedPlan(1, "a", "bb")
	p.Replicates = 30_000
	p.Criteria = []string{"IC"}
	p.Evaluate = func(_ *Cell, r *Record) {
		if r.Measures[0] < 1 { // The others stay undecided.
			for _, f := range r.Fits {
				f.Criteria[0] = f.Statistics[0]
			}
		}
	}
	o := Options{Dir: t.TempDir()}
	want := allCSV(t, mustRun(t, p, o))
	for _, o.Workers = range []int{1, 3} {
		s, err := Report(t.Context(), p, o, false)
		if err != nil {
			t.Fatal(err)
		}
		if allCSV(t, s) != want {
			t.Errorf("with %d workers, the report differs from the run", o.Workers)
		}
	}
}

// A finished study is read once, so damage comes to light in the middle of the sums.
func TestDamageToAFinishedStudy(t *testing.T) {
	var warnings []string
	o := Options{Dir: t.TempDir(), Warn: func(message string) { warnings = append(warnings, message) }}
	p, count := storedPlan(1, "a")
	want := allCSV(t, mustRun(t, p, Options{}))
	files := func() []string {
		paths, _ := filepath.Glob(filepath.Join(o.Dir, "replicates", "*-small.parquet")) // The pattern is valid.
		return paths
	}
	finishAndDamage := func() {
		t.Helper()
		if _, err := RunShard(t.Context(), p, o, Shard{1, 3}); err != nil {
			t.Fatal(err)
		}
		before := files()
		for _, i := range []int{2, 3} {
			if _, err := RunShard(t.Context(), p, o, Shard{i, 3}); err != nil {
				t.Fatal(err)
			}
		}
		for _, path := range slices.DeleteFunc(files(),
			func(path string) bool { return slices.Contains(before, path) }) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			data[10] ^= 1 // in the row group
			if err := os.WriteFile(path, data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		warnings = nil
		count.draws.Store(0)
		count.fits.Store(0)
	}

	finishAndDamage()
	_, err := Report(t.Context(), p, o, false)
	if e, ok := errors.AsType[*MissingError](err); !ok || e.Missing != 20 || len(warnings) != 2 {
		t.Errorf("the report gives %v, and the warnings %q", err, warnings)
	}

	finishAndDamage()
	s := mustRun(t, p, o)
	count.want(t, 0, 20)
	if allCSV(t, s) != want || s.Tally != (Tally{Reused: 10, Computed: 20}) || len(warnings) != 2 {
		t.Errorf("the run differs from a fresh one, or has the tally %v or the warnings %q", s.Tally, warnings)
	}
}
