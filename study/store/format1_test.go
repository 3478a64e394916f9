package store

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// format1 holds results folders that release 0.1.0 wrote, each with its export.
var format1 = filepath.Join("..", "..", "cmd", "mcstudy", "testdata", "format1")

func copyFormat1(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(format1, name, "replicates"))))
	return dir
}

// describeFit lists a fit's numbers by size, as an export orders them otherwise than a row.
func describeFit(replicate, status string, numbers []float64) string {
	numbers = slices.DeleteFunc(slices.Clone(numbers), math.IsNaN)
	slices.Sort(numbers)
	return fmt.Sprint(replicate, " ", status, numbers)
}

func exportedFits(t *testing.T, name string) []string {
	t.Helper()
	f, err := os.Open(filepath.Join(format1, name, "export.csv"))
	must(t, err)
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	must(t, err)
	replicate := slices.Index(records[0], "replicate")
	status := slices.Index(records[0], "status")
	var fits []string
	for _, record := range records[1:] {
		var numbers []float64
		for _, field := range record[status+1:] {
			if field != "" {
				x, err := strconv.ParseFloat(field, 64)
				must(t, err)
				numbers = append(numbers, x)
			}
		}
		fits = append(fits, describeFit(record[replicate], record[status], numbers))
	}
	slices.Sort(fits)
	return fits
}

func TestFormat1OpensWholeAndIsNeverRewritten(t *testing.T) {
	for _, name := range []string{"collapsed", "current-status", "current-status-shards", "euler-sweep", "jump-sem"} {
		t.Run(name, func(t *testing.T) {
			dir := copyFormat1(t, name)
			paths := rowFiles(t, dir)
			var ids []ID
			for id := range open(t, dir).opened.runs {
				ids = append(ids, id)
			}
			added := newSeries("m", 1)
			write(t, dir, toyHeader, Span{1, 2}, added)
			write(t, dir, toyHeader, Span{3, 4}, added)
			must(t, Compact(t.Context(), dir))

			store := open(t, dir)
			wantRows(t, store, Span{1, 4}, added)
			var fits []string
			for _, id := range ids {
				rows := store.Rows(id, nil, store.opened.runs[id][0].group.file.header.Values)
				must(t, rows.Read(Span{1, math.MaxInt32}, func(r Row) {
					fits = append(fits, describeFit(strconv.Itoa(r.Replicate), r.Status, r.Numbers))
				}))
				if got := rows.Releases(); !slices.Equal(got, []string{"0.1.0"}) {
					t.Errorf("the releases are %q", got)
				}
				if v := store.Versions(id); len(v) != 1 || !slices.Equal(v[0].names(), []string{"fitter", "stream"}) {
					t.Errorf("the versions are %v", v)
				}
			}
			slices.Sort(fits)
			if want := exportedFits(t, name); !slices.Equal(fits, want) {
				t.Errorf("the %d stored fits differ from the %d exported ones", len(fits), len(want))
			}
			for _, path := range paths {
				got, err := os.ReadFile(path)
				must(t, err)
				want, err := os.ReadFile(filepath.Join(format1, name, "replicates", filepath.Base(path)))
				must(t, err)
				if !slices.Equal(got, want) {
					t.Errorf("%s has changed", path)
				}
			}
		})
	}
}
