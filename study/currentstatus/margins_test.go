package currentstatus

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"mcstudy/study"
)

// mixed turns the shipped config into one cell with a shared x, covariates that
// differ by margin, and examinations that depend on them.
var mixed = []string{
	"[200, 400, 1000]", "1000", "[0.5, 1]", "0.5", `["normal", "skew"]`, `"normal"`,
	"effect = -0.5", "effect = [-0.5, 0.5]\nmargins = [1, 2]\ndelay = 0.8",
	"[data]", "[[truth.covariate]]\nname = \"z2\"\neffect = 0.3\nmargins = [2]\ndelay = -0.4\n" +
		"[analysis]\nshared = [\"x\"]\n[data]",
	`covariates = ["z1"]`, `covariates = [["z1"], ["z1", "z2"], []]`, `effects = "shared"`, `shared = ["x"]`,
}

// With 4,000 replicates, the MCSE of a coverage is 0.35 points.
func TestMixedEffectsCover(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a study")
	}
	c := run(t, append([]string{"replicates = 1000", "replicates = 4000"}, mixed...)...).Cells[0]
	cs := len(estimators) - 1
	for j, p := range c.Models[cs].Parameters {
		coverage := c.Fits[cs].Parameters[j].Coverage.Value()
		t.Logf("%v is covered in %v", p, coverage)
		if !(0.93 <= coverage && coverage <= 0.97) {
			t.Errorf("the coverage of %s is not from 93%% to 97%%", p.Name)
		}
	}
}

func fitText(t *testing.T, config, data string) *Analysis {
	t.Helper()
	c, err := study.ParseConfig("s.toml", []byte("kind = \"current-status\"\n[data]\n"+config))
	if err != nil {
		t.Fatal(err)
	}
	a, err := FitData(c, "d.csv", strings.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAFitToSimulatedDataIsTheStudysFit(t *testing.T) {
	s, err := load(t, mixed...)
	if err != nil {
		t.Fatal(err)
	}
	want := []study.Parameter{
		{Name: "x", Truth: 1}, {Name: "z1:1", Truth: -0.5}, {Name: "z1:2", Truth: 0.5}, {Name: "z2:2", Truth: 0.3},
	}
	if got := s.parameters(&s.truths[0]); !slices.Equal(got, want) {
		t.Errorf("the parameters are %v, want %v", got, want)
	}
	var data bytes.Buffer
	if _, err := s.Simulate(&data, 1); err != nil {
		t.Fatal(err)
	}
	a := fitText(t, `times = "time1"
statuses = ["status1", "status2", "status3"]
measurements = ["w1", "w2"]
covariates = [["z1"], ["z1", "z2"], []]
shared = ["x"]`, data.String())
	w := &worker{scenario: s.scenarioAt(make(study.Point, len(s.plan.Grid)))}
	if err := w.draw(1); err != nil {
		t.Fatal(err)
	}
	w.fitter.Fit(a.Fits[0].Estimator, &w.result)
	if !slices.Equal(a.Fits[0].Beta, w.result.Beta) || strings.Join(a.Coefficients, " ") != "x z1:1 z1:2 z2:2" {
		t.Errorf("%v are %v, want %v", a.Coefficients, a.Fits[0].Beta, w.result.Beta)
	}
}

func TestALevelWithoutEventsIsNamed(t *testing.T) {
	a := fitText(t, "times = \"t\"\nstatuses = \"d\"\ncovariates = \"arm\"",
		"t,d,arm\n1,0,rare\n"+strings.Repeat("2,1,a\n2,0,a\n2,1,b\n2,0,b\n", 5))
	if err := a.Err(); err == nil || !strings.Contains(err.Error(), `the level "rare" of arm`) {
		t.Errorf("got %v", err)
	}
}

func TestASweepHasTheRightSizeAtZero(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a study")
	}
	summary := run(t, "replicates = 1000", "replicates = 2000", "[200, 400, 1000]", "1000", "[0.5, 1]", "0.5",
		`["normal", "skew"]`, "\"normal\"\nfactors.beta = [0]", "effect = 1,", `effect = "beta",`)
	cs := len(estimators) - 1
	// At zero, Wald's test rejects exactly when the interval misses.
	coverage := summary.Cells[0].Fits[cs].Parameters[0].Coverage
	size := 1 - coverage.Value()
	t.Logf("the size is %v (MCSE %v)", size, coverage.MCSE())
	if !(math.Abs(size-0.05) <= 3*math.Sqrt(0.05*0.95/2000)) {
		t.Error("the size is not 5%")
	}
}

func TestFactorsStandForAnyNumber(t *testing.T) {
	s, err := load(t, `["normal", "skew"]`, "\"normal\"\nerror = \"laplace\"\nfactors = { a = [1, 3], m = [2, 4] }",
		"clayton = 2", `clayton = "2 * a"`, "measurements = 2", `measurements = "m"`,
		"effect = 1,", `effect = [1, 1, "a"],`)
	if err != nil {
		t.Fatal(err)
	}
	m := s.scenarioAt(study.Point{0, 0, 0, 0, 1, 0}).truth
	if m.Clayton != 6 || m.Measurements[0] != 2 || m.Margins[2].Effects[0] != 3 || m.Error.String() != "laplace" {
		t.Errorf("the truth at a = 3, m = 2 is %+v", m)
	}
	if !s.options.Specific {
		t.Error("the effects differ at a = 3, but are shared")
	}
}
