package jumpsem

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcstudy/configs"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/montecarlo"
)

// edited returns a built-in config with each old text replaced by the new one
// that follows it.
func edited(t testing.TB, name string, oldNew ...string) string {
	t.Helper()
	data, _ := configs.Get(name)
	text := string(data)
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("%s.toml has no %q", name, oldNew[i])
		}
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return text
}

// load loads a config with overrides such as "design.n=100".
func load(text string, overrides ...string) (*Study, error) {
	c, err := study.ParseConfig("s.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	for _, o := range overrides {
		key, value, _ := strings.Cut(o, "=")
		c.Override(key, value, strings.Split(key, ".")...)
	}
	return Load(c, simulate.Auto)
}

func mustLoad(t testing.TB, text string, overrides ...string) *Study {
	t.Helper()
	s, err := load(text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t testing.TB, text string, overrides ...string) *study.Summary {
	t.Helper()
	summary, err := study.Run(t.Context(), mustLoad(t, text, overrides...).Plan(), study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func truthOf(t *testing.T, m study.Model, name string) float64 {
	t.Helper()
	i := slices.IndexFunc(m.Parameters, func(p study.Parameter) bool { return p.Name == name })
	if i < 0 {
		t.Fatalf("%s has no %s", m.Name, name)
	}
	return m.Parameters[i].Truth
}

func TestPaperTruth(t *testing.T) {
	s := mustLoad(t, edited(t, "paper"))
	models := s.plan.Cells()[0].Models
	for name, want := range map[string]float64{ // The paper's section 4.3.
		"xi=~x4": 0.1, "eta1=~y4": 1.2, "eta2=~y5": 0, "eta2~xi": -0.5,
		"xi~~xi": 0.49, "x1~~x1": 0.81, "y10~~y10": 0.09, "eta2~~eta2": 0.64,
	} {
		if got := truthOf(t, models[1], name); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
	if got := s.settings[0].theory.Populations[2].Discrepancy; math.Abs(got-1.702942) > 1e-6 {
		t.Errorf("Model 3 has discrepancy %v, want its better optimum, 1.702942", got)
	}
	if !models[0].Optimal || models[1].Optimal || models[1].Misspecified || !models[2].Misspecified {
		t.Error("Model 1 should be optimal, and only Model 3 misspecified")
	}
}

func TestPaperAtItsSmallestN(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	// The figures are means of 100,000 replicates of an independent simulator.
	for name, want := range map[string][2]float64{"paper": {18.63, 96.0}, "paper-as-written": {18.19, 88.3}} {
		c := run(t, edited(t, name), "design.n=5e4", "replicates=320").Cells[0]
		for i, got := range []montecarlo.Mean{c.Means[1], c.Fits[0].ChiSq} {
			if math.Abs(got.Value()-want[i]) > 4*got.MCSE() {
				t.Errorf("%s: %s is %.2f (%.2f), want %v",
					name, []string{"dropped", "chi-square"}[i], got.Value(), got.MCSE(), want[i])
			}
		}
	}
}

func TestNestingModelNeverFitsWorse(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	s := mustLoad(t, edited(t, "paper"), "design.n=40,300,5000", "replicates=40")
	var records atomic.Int64
	s.plan.Evaluate = func(_ *study.Cell, r *study.Record) {
		records.Add(1)
		if small, big := r.Fits[0].Statistics[statH], r.Fits[1].Statistics[statH]; big < small-1e-7 {
			t.Errorf("H is %v for Model 2 and %v for Model 1", big, small)
		}
	}
	if _, err := study.Run(t.Context(), s.plan, study.Options{}); err != nil || records.Load() != 120 {
		t.Errorf("saw %d records, with the error %v", records.Load(), err)
	}
}

func TestFailuresInAnyCandidateOrder(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const oneFactor = "[[candidate]]\nname = \"One factor\"\nmodel = \"f =~ x1 + x2 + x3 + y1 + y2 + y3\"\n"
	flags := []string{"design.n=12", "design.D=3", "replicates=100"}
	a := run(t, edited(t, "quick"), flags...).Cells[0]
	b := run(t, edited(t, "quick", oneFactor, "", "[[candidate]]", oneFactor+"[[candidate]]"), flags...).Cells[0]
	for k, sel := range a.Selections {
		n := sel.Counts
		if sel.Undecided == 0 || n[0]+n[1]+n[2]+sel.Undecided != 100 {
			t.Errorf("%+v should add up to 100, with some undecided", sel)
		}
		if got := b.Selections[k].Counts; !slices.Equal(got, []int{n[2], n[0], n[1]}) {
			t.Errorf("another order of the candidates gave %v for %v", got, n)
		}
	}
}
