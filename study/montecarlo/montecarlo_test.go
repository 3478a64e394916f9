package montecarlo

import (
	"math"
	"testing"
)

func TestWilsonInterval(t *testing.T) {
	// From R's prop.test(3, 20, correct = FALSE).
	if lo, hi := (Share{3, 20}).Interval(); math.Abs(lo-0.05236875) > 1e-7 || math.Abs(hi-0.36041886) > 1e-7 {
		t.Errorf("got %v to %v", lo, hi)
	}
}

func TestPerformanceByHand(t *testing.T) {
	var p Performance
	for i, se := range []float64{1, 1, math.NaN(), 0.1, 2} {
		p.Add(float64(i+1), se, 3)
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
