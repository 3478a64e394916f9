package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mcstudy/study/design"
)

// runPython runs a check in testdata/readers.py. It skips the test without
// DuckDB and pandas, or fails it in CI.
func runPython(t *testing.T, check, dir string) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Python")
	}
	err := exec.Command("python3", "-c", "import duckdb, pandas, pyarrow").Run()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs python3 with duckdb, pandas and pyarrow")
	}
	out, err := exec.Command("python3", filepath.Join("testdata", "readers.py"), check, dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// A later study adds the factor h and the column "extra", and gives n a word as its level.
func TestOtherProgramsSeeNullsAndEveryColumn(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, toyHeader, Span{1, 22}, newSeries("first", 1), newDataSeries(3))
	wider := toyHeader
	wider.Axes = []string{"n", "law", "h"}
	wider.Values = []string{"H", "extra"}
	later := newSeries("later", 1)
	later.Levels = []design.Level{{Word: "many"}, {Word: "t"}, {Number: 0.25}}
	write(t, dir, wider, Span{1, 5}, later)
	write(t, dir, wider, Span{6, 11}, later)
	runPython(t, "widened", dir)
	must(t, Compact(t.Context(), dir))
	runPython(t, "widened", dir)
}

func TestOtherProgramsReadBothFormatsTogether(t *testing.T) {
	dir := copyFormat1(t, "jump-sem")
	write(t, dir, toyHeader, Span{1, 11}, newSeries("later", 1))
	runPython(t, "mixed", dir)
}
