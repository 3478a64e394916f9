package store

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// The clock is simulated. What a reader finds at any moment is what a kill would leave.
func TestALongTaskKeepsFewFilesAndLosesLittle(t *testing.T) {
	seconds := 3600
	if testing.Short() {
		seconds = 300
	}
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		all := []*Series{newSeries("m", 200), newDataSeries(3)}
		w, err := newWriter(quickDisk{}, dir, toyHeader)
		must(t, err)
		for second := 1; second <= seconds; second++ {
			for _, s := range all {
				must(t, w.Add(s, rowOf(s, second)))
			}
			time.Sleep(time.Second)
			if second%23 != 0 {
				continue
			}
			synctest.Wait()
			store := open(t, dir)
			for _, s := range all {
				if lost := second - rowsOf(store, s).Spans().Len(); lost > 8 {
					t.Errorf("a kill after %d s loses %d s", second, lost)
				}
			}
			full := fullFiles(all[0], second)
			if n := len(rowFiles(t, dir)); n > full+6 {
				t.Errorf("%d files after %d s", n, second)
			}
		}
		must(t, w.Close())
		wantRows(t, open(t, dir), Span{1, seconds}, all...)
		fits := len(rowFiles(t, dir))
		data := len(rowFiles(t, filepath.Join(dir, dataFolder)))
		if fits != fullFiles(all[0], seconds)+1 || data != 1 {
			t.Errorf("%d files of fits and %d of data are left", fits, data)
		}
	})
}

// fullFiles returns how many files some replicates of a series fill.
func fullFiles(s *Series, replicates int) int {
	row := rowOf(s, 1)
	return replicates * row.bytes() / fileBytes
}

func TestRowsThatDoNotFitAreRefused(t *testing.T) {
	dir := t.TempDir()
	w, err := NewWriter(dir, toyHeader)
	must(t, err)
	s := newSeries("m", 1)
	for name, err := range map[string]error{
		"replicate 0":     w.Add(s, rowOf(s, 0)),
		"too few numbers": w.Add(s, Row{Replicate: 1}),
		"no levels":       w.Add(&Series{}, Row{Replicate: 1, Numbers: []float64{1}}),
	} {
		if err == nil {
			t.Errorf("a row with %s was accepted", name)
		}
	}
	must(t, w.Close())
	if files := rowFiles(t, dir); len(files) > 0 {
		t.Errorf("wrote %q", files)
	}
}

func TestAFailingDiskIsReported(t *testing.T) {
	w, err := newWriter(&dyingDisk{}, t.TempDir(), toyHeader)
	must(t, err)
	s := newSeries("m", 1)
	must(t, w.Add(s, rowOf(s, 1)))
	if err := w.Close(); !errors.Is(err, errDead) {
		t.Errorf("the error is %v", err)
	}
}
