package fit

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

var widePrior = Prior{Paths: Interval{-10, 10}, Variances: Interval{0, 10}, Covariances: Interval{-10, 10}}

func integralOf(t testing.TB, m *Model, prior Prior) *Integral {
	t.Helper()
	in, err := m.Integral(prior)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func marginalOf(t *testing.T, m *Model, prior Prior, cov *mat.SymDense, n float64) Marginal {
	t.Helper()
	return integralOf(t, m, prior).NewIntegrator().Marginal(sampleOf(t, m, cov, n), coldFit(t, m, cov, n))
}

// With independent variables the integral is a product of incomplete gamma functions.
// The errors over many samples must also have the size that is reported.
func TestMarginalOfVariances(t *testing.T) {
	m := compile(t, "a ~~ a\nb ~~ b\nc ~~ c", Options{})
	truth := mat.NewSymDense(3, []float64{1, 0, 0, 0, 2, 0, 0, 0, 3})
	for _, c := range []struct{ n, upper float64 }{{20, 10}, {1000, 10}, {1e5, 10}, {1000, 3}, {1000, 1.8}} {
		count := shorten(100, 30)
		var squares float64
		for _, cov := range draws(t, truth, c.n, count) {
			var want float64
			for i := range 3 {
				shape, rate := c.n/2-1, c.n*cov.At(i, i)/2
				want -= 2 * (logGamma(shape) - shape*math.Log(rate) +
					math.Log(mathext.GammaIncRegComp(shape, rate/c.upper)/c.upper))
			}
			got := marginalOf(t, m, Prior{Variances: Interval{0, c.upper}}, cov, c.n)
			z := (got.Value - want) / got.MCSE
			squares += z * z
		}
		near(t, "root mean square of error over MCSE", math.Sqrt(squares/float64(count)), 1,
			4/math.Sqrt(2*float64(count)))
	}
}

// With one parameter the control variate leaves an error only in the far flanks of H,
// which the draws must visit often enough to measure it.
func TestMarginalErrorInOneDimension(t *testing.T) {
	const n, count = 1000, 150
	m := compile(t, "a ~~ a", Options{})
	var squares float64
	for _, cov := range draws(t, mat.NewSymDense(1, []float64{1}), n, count) {
		got := marginalOf(t, m, widePrior, cov, n)
		want := -2 * (logGamma(n/2-1) - (n/2-1)*math.Log(n*cov.At(0, 0)/2) - math.Log(10))
		z := (got.Value - want) / got.MCSE
		squares += z * z
	}
	near(t, "root mean square of error over MCSE", math.Sqrt(squares/count), 1, 4/math.Sqrt(2*count))
}

// The midpoint rule covers a box of two parameters, given Sigma as a11, a12 and a22.
func TestMarginalAgainstQuadrature(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const factor = "f =~ NA*a + l*a + l*b\nf ~~ 1*f\na ~~ v*a\nb ~~ v*b"
	oneFactor := func(l, v float64) [3]float64 { return [3]float64{l*l + v, l * l, l*l + v} }
	for _, c := range []struct {
		name, model string
		first       Interval // of the path or covariance
		covariance  float64
		sigma       func(x, v float64) [3]float64 // all zero outside the support
	}{
		{"two signs", factor, Interval{-2, 2}, 0.5, oneFactor},
		{"signs that merge", factor, Interval{-2, 2}, 0.1, oneFactor},
		{"one sign cut", factor, Interval{-0.7, 2}, 0.5, oneFactor},
		{"other sign only", factor, Interval{-2, 0}, 0.5, oneFactor},
		{"outside the box", factor, Interval{-0.4, 0.3}, 0.5, oneFactor},
		{"rival optima", "f =~ NA*a + lower(-1.9)*a + l*a + l*b\nf ~~ 1*f\na ~~ v*a\nb ~~ v*b",
			Interval{-1.9, 2}, 0.5, oneFactor},
		{"variance at zero", "f =~ 1*a + 1*b\na ~~ v*a\nb ~~ v*b", Interval{0, 3}, -0.1,
			func(x, v float64) [3]float64 { return [3]float64{x + v, x, x + v} }},
		{"semidefinite", "f =~ 1*a\ng =~ 1*b\na ~~ 0.6*a\nb ~~ 0.6*b\nf ~~ v*f\ng ~~ v*g", Interval{-2, 2}, 0.5,
			func(x, v float64) [3]float64 {
				if math.Abs(x) > v {
					return [3]float64{}
				}
				return [3]float64{v + 0.6, x, v + 0.6}
			}},
	} {
		const n, points = 100, 1000
		var sum, inside float64
		for i := range points {
			for j := range points {
				s := c.sigma(c.first[0]+(c.first[1]-c.first[0])*(float64(i)+0.5)/points, 3*(float64(j)+0.5)/points)
				if det := s[0]*s[2] - s[1]*s[1]; det > 0 {
					inside++
					sum += math.Exp(-n / 2 * (math.Log(det) + (s[0]+s[2]-2*s[1]*c.covariance)/det))
				}
			}
		}
		prior := Prior{Paths: c.first, Covariances: c.first, Variances: Interval{0, 3}}
		cov := mat.NewSymDense(2, []float64{1, c.covariance, c.covariance, 1})
		got := marginalOf(t, compile(t, c.model, Options{}), prior, cov, n)
		near(t, c.name, got.Value, -2*math.Log(sum/inside), 4*got.MCSE)
	}
}

// A full block of k variables is a correlation matrix, whose volume is known, times scales.
func TestVolumeOfFullBlock(t *testing.T) {
	for _, k := range []int{2, 3, 8} {
		text := ""
		want := float64(k) * (float64(k+1)/2*math.Log(10) - math.Log(float64(k+1)/2))
		for i := 1; i < k; i++ {
			text += "x0 ~~ " + indicators(i, i) + "\n" + indicators(i, i) + " ~~ " + indicators(i, k-1) + "\n"
			j := float64(i)
			want += j * (math.Log(math.Pi)/2 + logGamma((j+1)/2) - logGamma(j/2+1))
		}
		in := integralOf(t, compile(t, text, Options{}), widePrior)
		near(t, "log volume", in.logVolume, want, 4*in.volumeMCSE+1e-6)
	}
}

func TestRemainderSettles(t *testing.T) {
	cov, models := paper(t)
	for _, m := range append(models, compile(t, "f =~ NA*a + b + c\nf ~~ 1*f", Options{})) {
		if m.p == 3 {
			cov = oneFactor(0.8, 0.7, 0.6)
		}
		const n = 1e8
		prior := Prior{Paths: Interval{-50, 50}, Variances: Interval{0, 100}, Covariances: Interval{-100, 100}}
		got := marginalOf(t, m, prior, cov, n)
		remainder := got.Value + 2*coldFit(t, m, cov, n).H - float64(m.q)*math.Log(n)
		// The next term is of order q^2 / n, and -2H is rounded to about 1e-6.
		near(t, "remainder", remainder, integralOf(t, m, prior).Remainder(cov, population(t, m, cov)), 4*got.MCSE+1e-3)
	}
}

func TestMarginalOfRidgeIsUnknown(t *testing.T) {
	m := compile(t, "f =~ a + b + c", Options{})
	cov := mat.NewSymDense(3, []float64{1, 0.02, 0.03, 0.02, 1, 0.01, 0.03, 0.01, 1})
	if got := marginalOf(t, m, widePrior, cov, 100); !math.IsNaN(got.Value) {
		t.Errorf("a factor that is hardly there gives %v", got)
	}
}

func BenchmarkMarginal(b *testing.B) {
	cov, models := paper(b)
	m, sample := models[0], draws(b, cov, 5e4, 1)[0]
	g := integralOf(b, m, widePrior).NewIntegrator()
	s, r := sampleOf(b, m, sample, 5e4), coldFit(b, m, sample, 5e4)
	for b.Loop() {
		b.ReportMetric(g.Marginal(s, r).MCSE, "mcse")
	}
}
