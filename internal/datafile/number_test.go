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
	for range 50_000 {
		cell := strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(16)-4), 'f', rng.IntN(14), 64)
		want, _ := strconv.ParseFloat(cell, 64)
		for m, text := range map[mark]string{point: cell, comma: strings.Replace(cell, ".", ",", 1)} {
			got, ok := m.short(text)
			if ok != (len(strings.TrimPrefix(text, "-")) <= 15) || ok && math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s gives %v, %v; want %v", text, got, ok, want)
			}
		}
	}
}
