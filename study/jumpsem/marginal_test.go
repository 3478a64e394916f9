package jumpsem

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"mcstudy/study"
)

// The remainder's mean reaches the constant, and its spread falls as the root of n.
func TestRemainderSettlesAtItsLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const replicates = 30
	summary := run(t, edited(t, "marginal", "replicates = 200", "replicates = 30"), "design.n=1e5,1e7")
	small, large := summary.Cells[0], summary.Cells[1]
	for m, model := range large.Models {
		got := large.Fits[m].Remainder
		if got.N != replicates || !(math.Abs(got.Value()-model.Remainder.Limit) < 4*got.MCSE()) {
			t.Errorf("%s: %d remainders have mean %g (%g), and the limit is %g",
				model.Name, got.N, got.Value(), got.MCSE(), model.Remainder.Limit)
		}
		ratio := small.Fits[m].Remainder.SD() / got.SD()
		if !(math.Abs(math.Log(ratio/10)) < 4/math.Sqrt(replicates-1)) {
			t.Errorf("%s: 100 times the steps divide the SD by %g", model.Name, ratio)
		}
	}
	if !slices.Equal(large.Models[0].Limits, []float64{1, 1}) {
		t.Errorf("QBIC and marginal select the optimal model with limits %v", large.Models[0].Limits)
	}
}

func TestPriorDefinesTheFitsAlone(t *testing.T) {
	a := mustLoad(t, edited(t, "marginal")).Plan().Scenarios[0].Cells[0]
	b := mustLoad(t, edited(t, "marginal", "[0, 10]", "[0, 20]")).Plan().Scenarios[0].Cells[0]
	if !slices.Equal(a.Definition, b.Definition) || slices.Equal(a.Models[0].Definition, b.Models[0].Definition) {
		t.Error("another prior must keep the covariances, and change the fits")
	}
}

// For one variance with c = 1 and n = 100, the integral is Gamma(49) / 50^49, times the prior's 1/10.
func TestMarginalOfData(t *testing.T) {
	c, err := study.ParseConfig("s.toml", []byte(`criteria = ["marginal"]
prior = { variances = [0, 10] }
candidate = [{ name = "A", model = "x ~~ x\ny ~~ 1*y" }]`))
	if err != nil {
		t.Fatal(err)
	}
	in := study.Input{Name: "c.csv", Reader: strings.NewReader("x,y\n1,0\n0,1\n"), Covariance: true, Observations: 100}
	result, err := Kind{}.Fit(t.Context(), c, in)
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	if err := result.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Models []struct {
			Criteria struct{ Marginal float64 }
			MCSE     float64 `json:"marginal_mcse"`
		}
	}
	if err := json.Unmarshal(text.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	want := 100 - 2*math.Log(math.Gamma(49)/math.Pow(50, 49)/10) // y adds the 100
	if m := got.Models[0]; !(math.Abs(m.Criteria.Marginal-want) < 4*m.MCSE) {
		t.Errorf("got %+v, want %g", m, want)
	}
}

func TestBadPriors(t *testing.T) {
	for _, c := range [][3]string{
		{"prior = {", "# prior = {", "marginal needs a prior"},
		{`, "marginal"]`, "]", "is used only by"},
		{"[0, 10]", "[10, 0]", "lower bound below"},
		{"[0, 10]", "10", "a lower and an upper bound"},
		{"[0, 10]", "[-2, -1]", "leaves no room"},
		{"variances = [0, 10], ", "", "needs a finite interval for variances"},
		{"paths =", "path =", "paths"},
	} {
		if _, err := load(edited(t, "marginal", c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q for %q: got %v, want %q", c[1], c[0], err, c[2])
		}
	}
}
