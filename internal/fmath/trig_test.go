package fmath

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// bigSinCos sums the series at a small x/2^k and doubles the angle k times, so
// it needs no value of π.
func bigSinCos(x float64) (sin, cos *big.Float) {
	_, exponent := math.Frexp(x)
	k := max(exponent, 0) + 20
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(uint(200 + k)) }
	small := number(x)
	small.SetMantExp(small, -k)
	sin, cos = number(0), number(1)
	term := number(1)
	for j := 1; j < 12+k/16; j++ {
		term.Quo(term.Mul(term, small), number(float64(j)))
		if j%2 == 1 {
			sin.Add(sin, term)
		} else {
			cos.Add(cos, term.Neg(term))
		}
	}
	for range k {
		square := number(0).Mul(sin, sin)
		sin.Mul(sin, cos)
		sin.Add(sin, sin)
		cos.Sub(cos.Mul(cos, cos), square)
	}
	return sin, cos
}

func TestTrigAccuracy(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	// The second is the float64 nearest to a multiple of π/2.
	points := []float64{math.MaxFloat64, 6381956970095103 * 0x1p797, 1e22, 1 << 30, 1<<30 + 1, math.Pi / 4}
	for i := range 1500 {
		x := (2*r.Float64() - 1) * []float64{1e-3, 1, 10, 1e9, 1e15}[i%5]
		points = append(points, x, math.Round(x)*(math.Pi/2))
	}
	for _, x := range points {
		sin, cos := bigSinCos(x)
		checkULPs(t, "Sin", x, Sin(x), sin, 1)
		checkULPs(t, "Cos", x, Cos(x), cos, 1)
	}
	for i := range 3000 {
		x := (2*r.Float64() - 1) * []float64{1e-6, 1, 25}[i%3]
		e := bigExp(exact(2 * x))
		want := exact(0).Sub(e, exact(1))
		checkULPs(t, "Tanh", x, Tanh(x), want.Quo(want, e.Add(e, exact(1))), 2)
	}
}

func TestTrigSpecialCases(t *testing.T) {
	for _, x := range []float64{0, math.Copysign(0, -1), 0x1p-1074, -1e-200, math.Inf(1), math.Inf(-1), math.NaN()} {
		if !identical(Sin(x), math.Sin(x)) || !identical(Cos(x), math.Cos(x)) || !identical(Tanh(x), math.Tanh(x)) {
			t.Errorf("at %g: Sin %g, Cos %g, Tanh %g", x, Sin(x), Cos(x), Tanh(x))
		}
	}
}

// Every architecture must give this value.
func TestTrigGolden(t *testing.T) {
	var hash uint64
	for i := 1; i <= 10_000; i++ {
		x := float64(i) / 377
		for _, y := range []float64{Sin(x), Cos(x), Tanh(x / 8), Sin(x * 1e8)} {
			hash = hash*0x100000001b3 + math.Float64bits(y)
		}
	}
	if want := uint64(0xfed3d1c81c0f8dad); hash != want {
		t.Errorf("got %#x, want %#x", hash, want)
	}
}
