package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"mcstudy/internal/fmath"
)

func TestVectorFunctionsHaveTheBitsOfFmath(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, set := range Supported() {
		for _, f := range []struct {
			name   string
			vector func(dst, src *Vec) bool
			scalar func(float64) float64
		}{{"sin", set.TrySin, fmath.Sin}, {"cos", set.TryCos, fmath.Cos}, {"exp", set.TryExp, fmath.Exp}} {
			done := 0
			for range 30_000 {
				scale := []float64{1e-310, 1e-20, 1e-7, 1, 1, 10, 400, 1e6, 5e8}[r.IntN(9)]
				var src, dst Vec
				for lane := range src {
					src[lane] = scale * r.NormFloat64()
				}
				src[r.IntN(Lanes)] = math.Ceil(math.Abs(src[0])) * math.Pi / 4 // hard to reduce
				if !f.vector(&dst, &src) {
					continue
				}
				done++
				for lane, x := range src {
					if want := f.scalar(x); math.Float64bits(dst[lane]) != math.Float64bits(want) {
						t.Fatalf("%s: %s(%g) is %g, want %g", set.Name, f.name, x, dst[lane], want)
					}
				}
			}
			if set.sin != nil && done < 5000 {
				t.Errorf("%s: %s took only %d vectors", set.Name, f.name, done)
			}
		}
	}
}
