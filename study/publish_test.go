package study

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcstudy/study/figure"
	"mcstudy/study/report"
)

func TestAFigureNeverCostsTheTables(t *testing.T) {
	dir := t.TempDir()
	good := &figure.Chart{Panels: []figure.Panel{{Series: []figure.Series{{X: []float64{1, 2}, Y: []float64{3, 4}}}}}}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if _, err := Publish(dir, &report.Document{}, []Figure{Ready("old", "", good), Ready("kept", "", good)}); err != nil || !exists("figures/old.pdf") {
		t.Fatal("no figure was written: ", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "figures", "mine.svg"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	undrawn, err := Publish(dir, &report.Document{}, []Figure{
		Ready("kept", "", good),
		{Name: "refused", Draw: func() (figure.Drawing, error) { return nil, errors.New("too large") }},
		{Name: "broken", Draw: func() (figure.Drawing, error) { panic("out of range") }},
	})
	page, _ := os.ReadFile(filepath.Join(dir, "report.html"))
	if err != nil || len(undrawn) != 2 || !strings.Contains(string(page), "too large") || !exists("tables.tex") {
		t.Errorf("got %q, %v", undrawn, err)
	}
	if exists("figures/old.svg") || !exists("figures/kept.svg") || !exists("figures/mine.svg") {
		t.Error("only the figure of the earlier design should be gone")
	}
}

func TestWilsonInterval(t *testing.T) {
	// From R's prop.test(3, 20, correct = FALSE).
	if lo, hi := (Share{3, 20}).interval(); math.Abs(lo-0.05236875) > 1e-7 || math.Abs(hi-0.36041886) > 1e-7 {
		t.Errorf("got %v to %v", lo, hi)
	}
}

func TestQQPlotsOfExactLawsLieOnTheDiagonal(t *testing.T) {
	const n = 4000
	s := mustRun(t, toyPlan(n), Options{})
	for _, f := range append(s.estimateQQ(), s.testQQ()...) {
		d, _ := f.Draw()
		chart, _ := d.(*figure.Chart)
		points := chart.Panels[0].Series[0]
		for i, x := range points.X {
			p, density := 1-math.Exp(-x/2), math.Exp(-x/2)/2
			if f.Name == "qq-estimates" {
				p, density = math.Erfc(-x/math.Sqrt2)/2, math.Exp(-x*x/2)/math.Sqrt(2*math.Pi)
			}
			if se := math.Sqrt(p*(1-p)/n) / density; math.Abs(points.Y[i]-x) > 4.5*se {
				t.Errorf("%s has the point (%v, %v)", f.Name, x, points.Y[i])
			}
		}
	}
}
