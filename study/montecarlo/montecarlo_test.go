package montecarlo

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestWilsonInterval(t *testing.T) {
	// From R's prop.test(3, 20, correct = FALSE).
	if lo, hi := (Share{3, 20}).Interval(); math.Abs(lo-0.05236875) > 1e-7 || math.Abs(hi-0.36041886) > 1e-7 {
		t.Errorf("got %v to %v", lo, hi)
	}
}

func (p *Performance) add(estimate, se, truth float64) {
	one := []Performance{*p}
	addEstimates(one, []float64{estimate}, []float64{se}, []float64{truth})
	*p = one[0]
}

func TestPerformanceByHand(t *testing.T) {
	var p Performance
	for i, se := range []float64{1, 1, math.NaN(), 0.1, 2} {
		p.add(float64(i+1), se, 3)
	}
	emp, _ := p.EmpSE()
	rmse, _ := p.RMSE()
	for _, c := range []struct {
		name      string
		got, want float64
	}{
		{"bias", p.Bias.Value(), 0}, {"its MCSE", p.Bias.MCSE(), math.Sqrt(0.5)},
		{"its rows", float64(p.Bias.N), 5},
		{"coverage", p.Coverage.Value(), 0.5},
		{"its MCSE", p.Coverage.MCSE(), 0.25}, {"its rows", float64(p.Coverage.N), 4},
		{"empirical SE", emp, math.Sqrt(2.5)}, {"model SE", p.SE.Value(), 4.1 / 4},
		{"its root mean square", p.RMSSE(), math.Sqrt(6.01 / 4)}, {"RMSE", rmse, math.Sqrt2},
	} {
		if math.Abs(c.got-c.want) > 1e-14 {
			t.Errorf("%s = %v, want %v", c.name, c.got, c.want)
		}
	}
}

// exactMoments returns the mean and the standard deviation, from arithmetic that loses no digit that matters.
func exactMoments(sample []float64) (mean, sd float64) {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(400) }
	sum, squares := number(0), number(0)
	for _, x := range sample {
		sum.Add(sum, number(x))
	}
	centre := sum.Quo(sum, number(float64(len(sample))))
	for _, x := range sample {
		d := number(x)
		d.Sub(d, centre)
		squares.Add(squares, d.Mul(d, d))
	}
	mean, _ = centre.Float64()
	total, _ := squares.Float64()
	return mean, math.Sqrt(total / float64(len(sample)-1))
}

func TestMeanLosesFewDigits(t *testing.T) {
	const (
		n         = 20_000
		tolerance = n * 0x1p-53 // the bound on the rounding of a plain sum of n positive terms
	)
	rng := rand.New(rand.NewPCG(1, 1))
	outlierAt := func(place int) func(int) float64 {
		return func(i int) float64 {
			if i == place {
				return 1e9
			}
			return rng.NormFloat64()
		}
	}
	for _, c := range []struct {
		name string
		draw func(i int) float64
	}{
		{"far from zero", func(int) float64 { return 1e12 + rng.NormFloat64() }},
		{"constant", func(int) float64 { return 0.1 }},
		{"a trend", func(i int) float64 { return float64(i) + rng.Float64() }},
		{"heavy tails", func(int) float64 { return math.Pow(rng.Float64(), -4) }},
		{"an outlier first", outlierAt(0)},
		{"an outlier later", outlierAt(n / 2)},
	} {
		var m Mean
		var p Performance
		sample := make([]float64, n)
		for i := range sample {
			sample[i] = c.draw(i)
			m.Add(sample[i])
			p.add(sample[i], sample[i], 0)
		}
		mean, sd := exactMoments(sample)
		if !(math.Abs(m.Value()-mean) <= tolerance*sd+0x1p-52*mean && math.Abs(m.SD()-sd) <= tolerance*sd) {
			t.Errorf("%s: the mean is %v and the SD %v, want %v and %v", c.name, m.Value(), m.SD(), mean, sd)
		}
		if p.Bias != m || p.SE != m {
			t.Errorf("%s: Performance has %v and %v, but Mean has %v", c.name, p.Bias, p.SE, m)
		}
	}
}
