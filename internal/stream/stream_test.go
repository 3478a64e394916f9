package stream

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestDistributions(t *testing.T) {
	const n = 200_000
	for name, law := range map[string]struct {
		draw func(*Stream) float64
		cdf  func(float64) float64
	}{
		"uniform":     {(*Stream).Uniform, distuv.UnitUniform.CDF},
		"exponential": {(*Stream).Exponential, distuv.Exponential{Rate: 1}.CDF},
		"normal":      {(*Stream).Normal, distuv.UnitNormal.CDF},
		"gamma 0.2":   {func(s *Stream) float64 { return s.Gamma(0.2) }, distuv.Gamma{Alpha: 0.2, Beta: 1}.CDF},
		"gamma 1":     {func(s *Stream) float64 { return s.Gamma(1) }, distuv.Gamma{Alpha: 1, Beta: 1}.CDF},
		"gamma 7.5":   {func(s *Stream) float64 { return s.Gamma(7.5) }, distuv.Gamma{Alpha: 7.5, Beta: 1}.CDF},
	} {
		s, u := New(1, 1), make([]float64, n)
		for i := range u {
			u[i] = law.cdf(law.draw(&s))
		}
		slices.Sort(u)
		var distance float64
		for i, x := range u {
			distance = max(distance, x-float64(i)/n, float64(i+1)/n-x)
		}
		if p := 2 * math.Exp(-2*n*distance*distance); !(p > 1e-4) {
			t.Errorf("%s: the Kolmogorov-Smirnov p-value is %g", name, p)
		}
	}
}

func TestNamesGiveDifferentStreams(t *testing.T) {
	seen := map[uint64]bool{}
	for _, s := range []Stream{New(1, 2), New(2, 1), New(1, 1), New(1, 2, 0), New(1, 2, 0, 0), New(1, 2, 0, 1),
		New(1, 2, 1, 0)} {
		for range 1000 {
			x := s.Uint64()
			if seen[x] {
				t.Fatal("two streams overlap")
			}
			seen[x] = true
		}
	}
}

// A change to this value needs a new Version.
func TestGolden(t *testing.T) {
	s := New(1, 2, 3)
	hash := s.Uint64()
	for range 1000 {
		for _, x := range []float64{s.Uniform(), s.Exponential(), s.Normal()} {
			hash = hash*0x100000001b3 + math.Float64bits(x)
		}
	}
	if want := uint64(0xb2d4e76950cdfb9f); hash != want {
		t.Errorf("got %#x, want %#x", hash, want)
	}
}

// A change to this value needs a new Version.
func TestGoldenGamma(t *testing.T) {
	s := New(1, 2, 3)
	var hash uint64
	for range 1000 {
		for _, shape := range []float64{0.2, 1, 7.5} {
			hash = hash*0x100000001b3 + math.Float64bits(s.Gamma(shape))
		}
	}
	if want := uint64(0xfa55715f059289c2); hash != want {
		t.Errorf("got %#x, want %#x", hash, want)
	}
}

func TestGammaOfBadShape(t *testing.T) {
	s := New(1, 1)
	for _, shape := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if x := s.Gamma(shape); !math.IsNaN(x) {
			t.Errorf("shape %g gave %g", shape, x)
		}
	}
}
