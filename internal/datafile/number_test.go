package datafile

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestShortNumbersMatchStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// The first few are halfway between two float64 values, or next to that.
	cells := []string{
		"9007199254740993", "9007199254740995", "4503599627370496.5", "4503599627370497.5", "4503599627370496.51",
		"999999999999999999", "-0", "5.",
	}
	for range 50_000 {
		x := rng.NormFloat64() * math.Pow10(rng.IntN(24)-8)
		cells = append(cells, strconv.FormatFloat(x, 'f', rng.IntN(25), 64), strconv.FormatFloat(x, 'f', -1, 64))
	}
	read := 0
	for _, cell := range cells {
		want, _ := strconv.ParseFloat(cell, 64)
		for m, text := range map[mark]string{point: cell, comma: strings.Replace(cell, ".", ",", 1)} {
			got, ok := m.short(text)
			if !ok {
				continue
			}
			read++
			if math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s gives %v, want %v", text, got, want)
			}
		}
	}
	if read < len(cells) {
		t.Errorf("only %d of %d numbers were read", read, 2*len(cells))
	}
}
