package store

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func everything(string, Span) bool { return true }

var header = Header{Kind: "toy", Axes: []string{"n", "law"}, Values: []string{"H"}}

func newSeries(key string, parameters int) *Series {
	return &Series{Key: key, Model: key, Levels: []Level{{Number: 5}, {Word: "t"}}, Parameters: slices.Repeat([]string{"p"}, parameters), Definition: []string{`{"a":1}`}}
}

// rowOf is a function of its arguments, as a replicate is.
func rowOf(s *Series, replicate int) Row {
	r := Row{replicate, []string{"converged", "stalled"}[replicate%7/6], make([]float64, 1+2*len(s.Parameters))}
	for j := range r.Numbers {
		r.Numbers[j] = float64(replicate) + float64(j)/1000 + float64(len(s.Parameters))*1e6
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOverlappingWritersInAnyOrder(t *testing.T) {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	all := []*Series{newSeries("none", 0), newSeries("few", 3), newSeries("many", 400)}
	const last = 2500
	written := map[*Series]map[int]bool{all[0]: {}, all[1]: {}, all[2]: {}}
	for _, sub := range []string{"", "", "copied"} {
		w, err := NewWriter(filepath.Join(dir, sub), header)
		must(t, err)
		for range 150 {
			s, first := all[rng.IntN(3)], 1+rng.IntN(last-60)
			for r := first; r < first+1+rng.IntN(600)/10*(r%2+1) && r <= last; r++ {
				written[s][r] = true
				must(t, w.Add(s, rowOf(s, r)))
			}
		}
		must(t, w.Close())
	}
	store, err := Open(t.Context(), dir, everything)
	must(t, err)
	for _, s := range all {
		for range 20 {
			span := Span{1 + rng.IntN(last), 1 + rng.IntN(last)}
			var got, want, absent []int
			must(t, store.Read(s.Key, span, func(r Row) {
				got = append(got, r.Replicate)
				if w := rowOf(s, r.Replicate); r.Status != w.Status || !slices.Equal(r.Numbers, w.Numbers) {
					t.Fatalf("%s, replicate %d: read %v", s.Key, r.Replicate, r)
				}
			}))
			for r := span.First; r <= span.Last; r++ {
				if written[s][r] {
					want = append(want, r)
				} else {
					absent = append(absent, r)
				}
			}
			held := store.Spans(s.Key)
			if !slices.Equal(got, want) || !slices.Equal(slices.Collect(held.Missing(span).All()), absent) ||
				!slices.Equal(slices.Collect(held.Intersect(Spans{}.with(span)).All()), want) {
				t.Fatalf("%s within %v: read %v of %v, want %v", s.Key, span, got, held, want)
			}
		}
	}
}

func oneFile(t *testing.T) []byte {
	t.Helper()
	s := newSeries("k", 2)
	var b bytes.Buffer
	must(t, encode(&b, &header, [][]entry{{{s, rowOf(s, 1)}, {s, rowOf(s, 2)}}}))
	return b.Bytes()
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	dir, good := t.TempDir(), oneFile(t)
	check := func(data []byte, what string, i int) {
		must(t, os.WriteFile(filepath.Join(dir, "f.parquet"), data, 0o666))
		s, err := Open(t.Context(), dir, everything)
		if err != nil && strings.Contains(err.Error(), "upgrade") {
			return // The damage hit the version.
		}
		if err != nil || len(s.Damaged) != 1 || s.Spans("k") != nil {
			t.Fatalf("%s at byte %d of %d went unnoticed (%v)", what, i, len(good), err)
		}
	}
	for i := range good {
		bad := slices.Clone(good)
		bad[i] ^= 1 << (i % 8)
		check(bad, "a flipped bit", i)
		if i%16 == 0 {
			check(good[:i], "a cut", i)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	data := bytes.Replace(oneFile(t), []byte(formatKey+"\x18\x011"), []byte(formatKey+"\x18\x012"), 1)
	must(t, os.WriteFile(filepath.Join(dir, "new.parquet"), data, 0o666))
	if _, err := Open(t.Context(), dir, everything); err == nil || !strings.Contains(err.Error(), "new.parquet is in format 2") {
		t.Errorf("got %v", err)
	}
}
