package currentstatus

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"mcstudy/configs"
	"mcstudy/study"
	"mcstudy/study/montecarlo"
)

func load(t *testing.T, replacements ...string) (*Study, error) {
	t.Helper()
	text, _ := configs.Get(kindName)
	c, err := study.ParseConfig("s.toml", []byte(strings.NewReplacer(replacements...).Replace(string(text))))
	if err != nil {
		t.Fatal(err)
	}
	return Load(c)
}

func run(t *testing.T, replacements ...string) *study.Summary {
	t.Helper()
	s, err := load(t, replacements...)
	if err != nil {
		t.Fatal(err)
	}
	summary, err := study.Run(t.Context(), s.Plan(), study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

// There are 192 comparisons, so 4 standard errors leave about a 1% chance of a
// false alarm.
func TestShippedStudyAgreesWithAnIndependentImplementation(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the whole study")
	}
	summary := run(t)
	ours := map[string]*montecarlo.Performance{}
	for _, c := range summary.Cells {
		g := summary.Plan.Grid
		for m, model := range c.Models {
			for j := range model.Parameters {
				key := fmt.Sprint(g.At(c.Point, axisN), g.At(c.Point, axisX), g.At(c.Point, axisSigma2), " ",
					model.Name, " beta", j+1)
				ours[key] = &c.Fits[m].Parameters[j]
			}
		}
	}
	data, err := os.ReadFile("testdata/study-results.csv")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	compared, worst := 0, 0.0
	for _, row := range rows[1:] {
		key := strings.Join([]string{row[0], row[1], strings.TrimSuffix(row[2], ".0"), row[4], row[5]}, " ")
		p := ours[key]
		if p == nil {
			continue
		}
		compared++
		number := func(i int) float64 { x, _ := strconv.ParseFloat(row[i], 64); return x }
		theirs, pooled := number(3), (number(9)+p.Coverage.Value())/2
		zBias := (p.Bias.Value() - number(6)) / math.Hypot(p.Bias.MCSE(), number(7)/math.Sqrt(theirs))
		zCoverage := (p.Coverage.Value() - number(9)) / math.Sqrt(max(pooled*(1-pooled), 1/theirs)*2/theirs)
		worst = max(worst, math.Abs(zBias), math.Abs(zCoverage))
		if !(math.Abs(zBias) <= 4 && math.Abs(zCoverage) <= 4) {
			t.Errorf("%s: the bias is %.1f and the coverage %.1f standard errors off", key, zBias, zCoverage)
		}
	}
	if compared != 96 {
		t.Errorf("compared %d rows, want 96", compared)
	}
	t.Logf("the largest difference is %.1f standard errors", worst)
}

func TestSpecificEffectsWithTiesAndMissingMargins(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	c := run(t, "replicates = 1000", "replicates = 100", "[200, 400, 1000]", "2000", "[0.5, 1]", "0.3",
		`["normal", "skew"]`, `"uniform"`,
		"effect = 1,", "effect = [1, 0, -0.5],", "slope = 2", "slope = 2, missing = 0.2", "to = 2.5",
		"to = 2.5, visits = 6, separate = true",
		"measurements = 2", "measurements = [1, 2, 3]").Cells[0]
	cs := len(estimators) - 1
	for j, want := range []study.Parameter{{Name: "x:1", Truth: 1}, {Name: "z1:1", Truth: -0.5}, {Name: "x:2"},
		{Name: "z1:2", Truth: -0.5}, {Name: "x:3", Truth: -0.5}} {
		got, bias := c.Models[cs].Parameters[j], c.Fits[cs].Parameters[j].Bias
		if got != want || math.Abs(bias.Value()) > 4*bias.MCSE() {
			t.Errorf("%v has the bias %v (%v), want %v without bias", got, bias.Value(), bias.MCSE(), want)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"[0.5, 1]", "-1", "s.toml:14:10: design.sigma2: must be at least 0"},
		{`"skew"]`, `"skewed"]`, `"skew"`},
		{"[200, 400, 1000]", "1e9", "must be from 2 to 10,000,000"},
		{"effect = 1,", "effect = [1, 2],", "one for each of the 3 margins"},
		{"measurements = 2", "measurements = 1", "known_sigma2"},
		{"to = 2.5", "to = 0.1", "later than from"},
		{`name = "z1"`, `name = "w1"`, "kept for the other columns"},
		{"mean = 0.5", "mean = 2", "at most"},
		{"clayton = 2", `clayton = "theta"`, "nor a name in [design.factors]"},
		{"[0.5, 1]", "1\nfactors.a = [1, 2]", "never uses this factor"},
		{"mean = 0.5", "margins = [4]", "must be from 1 to 3"},
		{"mean = 0.5", "margins = []", "the list is empty"},
		{`["z1"]`, `[["z1"], []]`, "one for each of the 3 statuses"},
		{`["z1"]`, `[["z1"], "z1", []]`, "must be a list"},
		{`effects = "shared"`, `shared = ["z2"]`, "not a covariate"},
		{`["z1"]`, "[\"z1\"]\nshared = [\"x\"]", "remove one of the two"},
		{"clayton", "Clayton", `did you mean "clayton"`},
	} {
		_, err := load(t, c.old, c.new)
		if _, ok := errors.AsType[*study.ConfigError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.new, err, c.want)
		}
	}
}
