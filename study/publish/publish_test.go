package publish

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcstudy/study/figure"
	"mcstudy/study/report"
)

func TestAFigureNeverCostsTheTables(t *testing.T) {
	dir := t.TempDir()
	line := figure.Series{X: []float64{1, 2}, Y: []float64{3, 4}}
	good := &figure.Chart{Panels: []figure.Panel{{Series: []figure.Series{line}}}}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	earlier := []Figure{NewFigure("old", "", good), NewFigure("kept", "", good)}
	if _, err := Write(dir, &report.Document{}, earlier, nil); err != nil || !exists("figures/old.pdf") {
		t.Fatal("no figure was written: ", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "figures", "mine.svg"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	undrawn, err := Write(dir, &report.Document{}, []Figure{
		NewFigure("kept", "", good),
		{Name: "refused", Draw: func() (figure.Drawing, error) { return nil, errors.New("too large") }},
		{Name: "broken", Draw: func() (figure.Drawing, error) { panic("out of range") }},
	}, nil)
	page, _ := os.ReadFile(filepath.Join(dir, "report.html"))
	if err != nil || len(undrawn) != 2 || !strings.Contains(string(page), "too large") || !exists("tables.tex") {
		t.Errorf("got %q, %v", undrawn, err)
	}
	if exists("figures/old.svg") || !exists("figures/kept.svg") || !exists("figures/mine.svg") {
		t.Error("only the figure of the earlier design should be gone")
	}
}
