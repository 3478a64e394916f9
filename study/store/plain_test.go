package store

import (
	"math"
	"slices"
	"testing"
)

// A column of several pages is read in one way if it has no null, and in another if it has.
func TestColumnsWithAndWithoutNulls(t *testing.T) {
	const replicates = 300 // They fill one row group, with two pages for each list.
	s, empty := newSeries("m", 200), newSeries("empty", 0)
	for _, c := range []struct {
		name      string
		nullAt    int // a replicate
		emptyList bool
	}{{"no null", 0, false}, {"first page", 1, false}, {"last page", replicates, false}, {"empty list", 0, true}} {
		numbersOf := func(replicate int) []float64 {
			numbers := make([]float64, 401)
			for j := range numbers {
				numbers[j] = float64(replicate) + float64(j)/1000
			}
			if replicate == c.nullAt {
				numbers[7] = math.NaN()
			}
			return numbers
		}
		dir := t.TempDir()
		w, err := newWriter(quickDisk{}, dir, toyHeader)
		must(t, err)
		if c.emptyList {
			must(t, w.Add(empty, rowOf(empty, 1)))
		}
		for replicate := 1; replicate <= replicates; replicate++ {
			must(t, w.Add(s, Row{Replicate: replicate, Status: "converged", Numbers: numbersOf(replicate)}))
		}
		must(t, w.Close())

		store := open(t, dir)
		right := 0
		must(t, rowsOf(store, s).Read(Span{1, replicates}, func(r Row) {
			if sameNumbers(r.Numbers, numbersOf(r.Replicate)) {
				right++
			}
		}))
		if right != replicates {
			t.Errorf("%s: %d of %d rows are right", c.name, right, replicates)
		}

		group := store.opened.runs[s.ID][0].group
		f, err := openFile(group.file.path)
		must(t, err)
		var direct []float64
		must(t, f.readGroup(f.reader.file, group, func(r *groupReader) {
			direct = appendPlain(nil, r.plainColumn([]string{estimatesColumn, "list", "element"}))
		}))
		must(t, f.Close())
		whole := len(direct) == group.elements && slices.Equal(direct[:200], numbersOf(1)[1:201])
		if whole != (c.name == "no null") {
			t.Errorf("%s: %d of %d estimates were read directly", c.name, len(direct), group.elements)
		}
	}
}
