package datafile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowsWithoutQuotesSplitAsCSVDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "1.5", ",", ";", "\t", " ", "\n", "\r\n", "#", "é", "\xff"}
	for range 2000 {
		b := block{line: 3}
		for range rng.IntN(30) {
			b.text = append(b.text, parts[rng.IntN(len(parts))]...)
		}
		sep := separators[rng.IntN(len(separators))]
		into := func(rows *[]string) func(int, []string) bool {
			return func(line int, cells []string) bool {
				*rows = append(*rows, fmt.Sprintf("%d %q", line, cells))
				return true
			}
		}
		var got, want []string
		b.rows(sep, into(&got))
		b.quotedRows(sep, into(&want))
		if !slices.Equal(got, want) {
			t.Fatalf("%q split at %q gives %v, want %v", b.text, sep, got, want)
		}
	}
}
