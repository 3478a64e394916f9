package fmath

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func exact(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }

// bigExp sums the series for x/2^20 and squares the result 20 times.
func bigExp(x *big.Float) *big.Float {
	small := new(big.Float).SetMantExp(x, -20)
	sum, term := exact(1), exact(1)
	for k := 1.0; k < 15; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, small), exact(k)))
	}
	for range 20 {
		sum.Mul(sum, sum)
	}
	return sum
}

// bigLog improves math.Log by a Newton step, which doubles its digits.
func bigLog(x float64) *big.Float {
	y := exact(math.Log(x))
	step := exact(x)
	step.Quo(step, bigExp(y))
	return y.Add(y, step.Sub(step, exact(1)))
}

// checkULPs checks that got is within limit units in the last place of want.
func checkULPs(t *testing.T, name string, x, got float64, want *big.Float, limit float64) {
	t.Helper()
	miss, _ := want.Sub(want, exact(got)).Float64()
	ulp := math.Nextafter(math.Abs(got), math.Inf(1)) - math.Abs(got)
	if math.Abs(miss) > limit*ulp {
		t.Errorf("%s at %g is off by %.2f units in the last place", name, x, miss/ulp)
	}
}

// identical tells 0 from -0, but not one NaN from another.
func identical(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func TestAccuracy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		e := (2*r.Float64() - 1) * []float64{1e-3, 1, 700}[i%3]
		x, y := math.Exp(e), 2*r.Float64()-1
		checkULPs(t, "Exp", e, Exp(e), bigExp(exact(e)), 1)
		checkULPs(t, "Log", x, Log(x), bigLog(x), 1)
		checkULPs(t, "Pow", x, Pow(x, y), bigExp(exact(0).Mul(bigLog(x), exact(y))), 1)
	}
}

func TestSpecialCases(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for i, c := range [][2]float64{
		{Log(1), 0}, {Log(0), -inf}, {Log(inf), inf}, {Log(-1), nan}, {Log(nan), nan},
		{Log(0x1p-1074), -1074 * math.Ln2},
		{Exp(0), 1}, {Exp(709.9), inf}, {Exp(inf), inf}, {Exp(-inf), 0}, {Exp(nan), nan}, {Exp(-745), 0x1p-1074},
		{Pow(4, 0.5), 2}, {Pow(10, 3), 1000}, {Pow(7, 0), 1}, {Pow(0, 0.4), 0},
		{Pow(0.5, inf), 0}, {Pow(1e300, 1e308), inf},
	} {
		if !identical(c[0], c[1]) {
			t.Errorf("case %d: got %g, want %g", i, c[0], c[1])
		}
	}
}

// A change to this value needs a new stream version.
func TestGolden(t *testing.T) {
	var hash uint64
	for i := 1; i <= 10_000; i++ {
		x := float64(i) / 377
		for _, y := range []float64{Log(x), Exp(-x), Pow(x, 0.4)} {
			hash = hash*0x100000001b3 + math.Float64bits(y)
		}
	}
	if want := uint64(0x54b49d8e7a8c8ce); hash != want {
		t.Errorf("got %#x, want %#x", hash, want)
	}
}

func TestIsFinite(t *testing.T) {
	for x, want := range map[float64]bool{
		0: true, -math.MaxFloat64: true, math.Inf(1): false, math.Inf(-1): false, math.NaN(): false,
	} {
		if IsFinite(x) != want {
			t.Errorf("IsFinite(%g) = %t", x, !want)
		}
	}
}

func TestPowSpecialCases(t *testing.T) {
	values := []float64{0, 0.25, 1, 4, 1e300, math.Inf(1), math.NaN()}
	exponents := []float64{0, 0.5, 1, 2, 3, 1e300, math.Inf(1), math.NaN()}
	for _, x := range values {
		for _, y := range exponents {
			for _, c := range [][2]float64{{x, y}, {-x, y}, {x, -y}, {-x, -y}} {
				got, want := Pow(c[0], c[1]), math.Pow(c[0], c[1])
				if !identical(got, want) && !(math.Abs(got/want-1) < 1e-15) {
					t.Errorf("Pow(%g, %g) = %g, want %g", c[0], c[1], got, want)
				}
			}
		}
	}
}

func TestPowIsExactOnSmallWholeNumbers(t *testing.T) {
	for x := -1000.0; x <= 1000; x++ {
		want := 1.0
		for y := 0.0; y < 60 && math.Abs(want) < 1<<53; y++ {
			if got := Pow(x, y); got != want {
				t.Errorf("Pow(%g, %g) = %.0f, want %.0f", x, y, got, want)
			}
			want *= x
		}
	}
}

func TestFastExp(t *testing.T) {
	for x := -699.0; x < 699; x += 0.0137 {
		if got, want := FastExp(x), Exp(x); math.Abs(got/want-1) > 0x1p-51 {
			t.Fatalf("FastExp(%v) = %v, want %v", x, got, want)
		}
	}
}
