package fit

import (
	"encoding/json"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func readJSON[T any](t *testing.T, path string, into *T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}

func TestAdjacentRowsMatchNumpy(t *testing.T) {
	var want struct {
		Rows, SE                                         []float64
		Size, Overlap, ChiSq, Scaling, Scaled, Effective float64
	}
	readJSON(t, "testdata/adjacent.json", &want)
	m := compile(t, "f =~ x1 + x2 + x3 + x4\ng =~ x5 + x6 + x7 + x8 + x4", Options{})
	x := mat.NewDense(len(want.Rows)/8, 8, want.Rows)
	var cov mat.SymDense
	cov.SymOuterK(8/float64(len(want.Rows)), x.T())
	r := coldFit(t, m, &cov, want.Size)
	a := m.NewFitter().AnalyzeRobust(sampleOf(t, m, &cov, want.Size), r, overlapping{split(x, 70), want.Overlap})
	near(t, "chi-square", r.ChiSq, want.ChiSq, 1e-6)
	near(t, "scaling", a.Scaling, want.Scaling, 1e-5)
	near(t, "statistic", a.ScaledChiSq, want.Scaled, 1e-4)
	near(t, "t", a.Effective, want.Effective, 1e-4)
	se := make(map[string]float64)
	for _, p := range a.Parameters {
		se[p.Name()] = p.SE
	}
	for i, name := range []string{
		"f=~x2", "f=~x3", "f=~x4", "g=~x6", "g=~x7", "g=~x8", "g=~x4", "f~~f", "f~~g", "g~~g",
		"x1~~x1", "x2~~x2", "x3~~x3", "x4~~x4", "x5~~x5", "x6~~x6", "x7~~x7", "x8~~x8",
	} {
		near(t, name, se[name], want.SE[i], 1e-5)
	}
}
