package study

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// toyPlan selects between two models at random, and fails in every tenth replicate.
func toyPlan(replicates int) *Plan {
	p := &Plan{
		Title: "toy", Seed: 1, Replicates: replicates, Criteria: []string{"IC"},
		Grid:     Grid{Numbers("n", 10, 20), Numbers("D", 1, 2, 3)},
		Measures: Measures{File: "extra", Caption: "Extra.", Names: []string{"u"}},
	}
	models := []Model{
		{Name: "A", Parameters: []Parameter{{"a", 0}}, DF: 2, Tested: true, Optimal: true},
		{Name: "B", Parameters: []Parameter{{"a", 0}, {"b", 0}}, Tested: true},
	}
	for point := range p.Grid.Points() {
		var work Worker = func(_ context.Context, b *Batch) error {
			for i, replicate := range b.Replicates {
				rng := rand.New(rand.NewPCG(uint64(3*point[0]+point[1]), uint64(replicate)))
				r := &b.Records[0][i]
				r.Measures[0] = rng.Float64()
				for m := range r.Fits {
					f := &r.Fits[m]
					f.Status, f.H, f.ChiSq, f.Criteria[0] = Converged, rng.Float64(), 2*rng.ExpFloat64(), rng.Float64()
					for j := range f.Estimates {
						f.Estimates[j], f.SE[j] = rng.NormFloat64(), 1
					}
				}
				if replicate%10 == 0 {
					r.Fits[1].Status = "stalled"
				}
			}
			time.Sleep(time.Duration(rand.IntN(200)) * time.Microsecond) // Shuffle the order of arrival.
			return nil
		}
		p.Scenarios = append(p.Scenarios, Scenario{
			Cells: []*Cell{{Point: point, Models: models}}, Cost: time.Millisecond, Width: 3,
			NewWorker: func() (Worker, error) { return work, nil },
		})
	}
	return p
}

func mustRun(t *testing.T, p *Plan, o Options) *Summary {
	t.Helper()
	s, err := Run(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func allCSV(t *testing.T, s *Summary) string {
	t.Helper()
	var b bytes.Buffer
	if err := errors.Join(s.WriteSelection(&b), s.WriteEstimates(&b), s.WriteFits(&b), s.WriteMeasures(&b)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestWorkersChangeNothing(t *testing.T) {
	want := allCSV(t, mustRun(t, toyPlan(301), Options{Workers: 1}))
	for _, workers := range []int{2, 8, 100} {
		if allCSV(t, mustRun(t, toyPlan(301), Options{Workers: workers})) != want {
			t.Errorf("%d workers changed the results", workers)
		}
	}
}

func TestFailuresAreCountedAndShown(t *testing.T) {
	s := mustRun(t, toyPlan(100), Options{})
	for _, c := range s.Cells {
		sel := c.Selections[0]
		if sel.Undecided != 10 || sel.Counts[0]+sel.Counts[1] != 90 {
			t.Errorf("selection %+v, want 10 undecided and 90 decided", sel)
		}
		if a, b := c.Fits[0], c.Fits[1]; a.Parameters[0].Bias.N != 100 || b.Parameters[0].Bias.N != 90 || b.Failed != 10 {
			t.Errorf("summaries cover %d and %d fits, want 100 and 90", a.Parameters[0].Bias.N, b.Parameters[0].Bias.N)
		}
	}
	want := "B failed in 60 of 600 fits (60 stalled), first in replicate 10 at n = 10, D = 1."
	if got := strings.Join(s.Document().Alerts, "\n"); !strings.Contains(got, want) {
		t.Errorf("alerts %q lack %q", got, want)
	}
}

func TestRejectionRateOfAnExactTest(t *testing.T) {
	// Model A's statistic is exactly chi-square on 2 degrees of freedom.
	c := mustRun(t, toyPlan(4000), Options{}).Cells[0]
	if got, mcse := c.Fits[0].Rejection.Value(), math.Sqrt(0.05*0.95/4000); math.Abs(got-0.05) > 4*mcse {
		t.Errorf("rejection rate %v, want 0.05", got)
	}
	if c.Fits[1].Rejection.N != 0 {
		t.Error("a model without degrees of freedom was tested")
	}
}

func TestProgressRisesToOne(t *testing.T) {
	last := 0.0
	mustRun(t, toyPlan(50), Options{Progress: func(share float64) {
		if share < last {
			t.Errorf("progress fell from %v to %v", last, share)
		}
		last = share
	}})
	if math.Abs(last-1) > 1e-9 {
		t.Errorf("progress ended at %v", last)
	}
}

func TestErrorsStopTheRun(t *testing.T) {
	p, broken := toyPlan(1000), errors.New("broken")
	p.Scenarios[2].NewWorker = func() (Worker, error) { return nil, broken }
	if _, err := Run(t.Context(), p, Options{}); !errors.Is(err, broken) {
		t.Errorf("got %v, want the worker's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Run(ctx, toyPlan(1000), Options{Progress: func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
	p = toyPlan(1)
	p.Scenarios = p.Scenarios[1:]
	if _, err := Run(t.Context(), p, Options{}); err == nil {
		t.Error("a plan with a missing cell ran")
	}
}

func TestEquivalentModelsTie(t *testing.T) {
	fit := func(h, criterion float64) Fit { return Fit{Status: Converged, H: h, Criteria: []float64{criterion}} }
	if _, tied := Choose([]Fit{fit(-5, 20), fit(-5+1e-9, 20-2e-9), fit(-9, 30)}, 0); !tied {
		t.Error("rounding chose between equivalent models")
	}
	if best, tied := Choose([]Fit{fit(-5, 20), fit(-4, 20-2e-9)}, 0); tied || best != 1 {
		t.Errorf("a close call between models of different sizes gave %d, tied %v", best, tied)
	}
}

func TestPerformanceByHand(t *testing.T) {
	var p Performance
	for i, se := range []float64{1, 1, math.NaN(), 0.1, 2} {
		p.Add(float64(i+1), se, 3)
	}
	emp, _ := p.EmpSE()
	rmse, _ := p.RMSE()
	for _, c := range []struct {
		name      string
		got, want float64
	}{
		{"bias", p.Bias.Value(), 0}, {"its MCSE", p.Bias.MCSE(), math.Sqrt(0.5)}, {"its rows", float64(p.Bias.N), 5},
		{"coverage", p.Coverage.Value(), 0.5}, {"its MCSE", p.Coverage.MCSE(), 0.25}, {"its rows", float64(p.Coverage.N), 4},
		{"empirical SE", emp, math.Sqrt(2.5)}, {"model SE", p.SE.Value(), 4.1 / 4}, {"its root mean square", p.RMSSE(), math.Sqrt(6.01 / 4)}, {"RMSE", rmse, math.Sqrt2},
	} {
		if math.Abs(c.got-c.want) > 1e-14 {
			t.Errorf("%s = %v, want %v", c.name, c.got, c.want)
		}
	}
}
