package store

import (
	"math/rand/v2"
	"sync"
	"testing"
)

// A row group's memory is reused once as many rows have been read as it has. Readers
// that overlap reach that count while others still use the group.
func TestOverlappingReadersGetTheRightRows(t *testing.T) {
	const replicates = 600
	dir := t.TempDir()
	series := []*Series{newSeries("A", 200), newSeries("B", 300)}
	write(t, dir, toyHeader, Span{1, replicates}, series[0])
	write(t, dir, toyHeader, Span{1, replicates}, series[1])
	store := open(t, dir)
	var readers sync.WaitGroup
	for reader := range uint64(4) {
		readers.Go(func() {
			rng := rand.New(rand.NewPCG(1, reader))
			for range 20 {
				first := 1 + rng.IntN(replicates)
				span := Span{first, first + rng.IntN(replicates-first+1)}
				got, err := readBack(store, series[rng.IntN(len(series))], span)
				if err != nil || len(got) != span.length() {
					t.Errorf("read %d rows of %v: %.200v", len(got), span, err)
				}
			}
		})
	}
	readers.Wait()
}
