package simulate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// increments returns those of one path with unit steps, by observable.
func increments(t *testing.T, m *Model, n int64) [][]float64 {
	t.Helper()
	levels, _ := path(t, newEuler(t, m, Grid{N: n, T: float64(n)}, Auto), 1, 1)
	dx := make([][]float64, len(m.Observed))
	for step := range n {
		for i := range dx {
			dx[i] = append(dx[i], levels[step+1][i]-levels[step][i])
		}
	}
	return dx
}

// fits applies the Kolmogorov-Smirnov test at level 1e-4 to a sorted sample.
func fits(sorted []float64, cdf func(float64) float64) bool {
	n := float64(len(sorted))
	var distance float64
	for i, x := range sorted {
		u := cdf(x)
		distance = max(distance, u-float64(i)/n, float64(i+1)/n-u)
	}
	return 2*math.Exp(-2*n*distance*distance) > 1e-4
}

func TestJumpLaws(t *testing.T) {
	skipIfShort(t)
	const mean, sd = -0.5, 3.0
	student := func(df float64) distuv.StudentsT {
		return distuv.StudentsT{Mu: mean, Sigma: sd * math.Sqrt((df-2)/df), Nu: df}
	}
	laws := []struct {
		law      Law
		df       float64
		cdf      func(float64) float64
		kurtosis float64 // 0 where the tails are too heavy to test moments
	}{
		{Normal, 0, distuv.Normal{Mu: mean, Sigma: sd}.CDF, 3},
		{Laplace, 0, distuv.Laplace{Mu: mean, Scale: sd / math.Sqrt2}.CDF, 6},
		{Uniform, 0, distuv.Uniform{Min: mean - sd*math.Sqrt(3), Max: mean + sd*math.Sqrt(3)}.CDF, 1.8},
		{StudentT, 9.5, student(9.5).CDF, 3 + 6/5.5},
		{StudentT, 2.5, student(2.5).CDF, 0},
	}
	for i, test := range laws {
		// The second process counts the first's jumps, to pick out single ones.
		jumps := Jumps{
			Rate: []float64{1, 1}, Mean: []float64{mean, 1}, SD: []float64{sd, 0}, Law: test.law, DF: test.df,
			Together: true,
		}
		dx := increments(t, &Model{Blocks: []Block{{Jumps: jumps}}, Observed: []int{0, 1}}, 150_000)
		var sizes []float64
		for step, count := range dx[1] {
			if count == 1 {
				sizes = append(sizes, dx[0][step])
			}
		}
		slices.Sort(sizes)
		for j, other := range laws {
			if got := fits(sizes, other.cdf); got != (i == j) {
				t.Errorf("%v %g against %v %g: fit is %t", test.law, test.df, other.law, other.df, got)
			}
		}
		if test.kurtosis == 0 {
			continue
		}
		for power, want := range []float64{0, 1, 0, test.kurtosis} {
			powers := make([]float64, len(sizes))
			for k, x := range sizes {
				powers[k] = math.Pow((x-mean)/sd, float64(power+1))
			}
			got, spread := stat.MeanStdDev(powers, nil)
			near(t, "a moment of "+test.law.String(), got, want, spread/math.Sqrt(float64(len(sizes))))
		}
	}
}

func TestSharedClock(t *testing.T) {
	skipIfShort(t)
	const n, rate, otherRate = 50_000, 0.2, 0.5
	for _, together := range []bool{true, false} {
		dx := increments(t, &Model{
			Blocks: []Block{
				{Jumps: Jumps{Rate: []float64{otherRate}, SD: []float64{1}}},
				{Jumps: Jumps{Rate: []float64{rate, rate}, SD: []float64{1, 2}, Together: together}},
			},
			Observed: []int{0, 1, 2},
		}, n)
		share := func(name string, i, j int, want float64) {
			var both float64
			for step := range n {
				if dx[i][step] != 0 && dx[j][step] != 0 {
					both++
				}
			}
			near(t, name, both/n, want, math.Sqrt(want*(1-want)/n))
		}
		p := -math.Expm1(-rate)
		share("the first's share of jumps", 1, 1, p)
		share("the second's share of jumps", 2, 2, p)
		share("the share common to two blocks", 0, 1, p*-math.Expm1(-otherRate))
		if together {
			share("the share on a shared clock", 1, 2, p)
		} else {
			share("the share common to two clocks", 1, 2, p*p)
		}
		// Given N ticks the product has variance 4 N², at most.
		near(t, "the covariance of sizes", stat.Covariance(dx[1], dx[2], nil), 0, math.Sqrt(4*(rate+rate*rate)/n))
		near(t, "the second's variance", stat.Variance(dx[2], nil), 4*rate, 4*math.Sqrt((3*rate+2*rate*rate)/n))
	}
}

func TestBadJumps(t *testing.T) {
	one := []float64{1}
	for want, jumps := range map[string]Jumps{
		"df = 2,":     {Rate: one, Law: StudentT, DF: 2},
		"df = NaN":    {Rate: one, Law: StudentT, DF: math.NaN()},
		"df = +Inf":   {Rate: one, Law: StudentT, DF: math.Inf(1)},
		"takes no df": {Rate: one, Law: Laplace, DF: 4},
		"Law(4)":      {Rate: one, Law: 4},
		"not 0 and 2": {Rate: []float64{0, 2}, Together: true},
	} {
		m := &Model{Blocks: []Block{{Jumps: jumps}}, Observed: []int{0}}
		if _, err := NewEuler(m, Grid{N: 1, T: 1}, Auto); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A change to these values needs a new StreamVersion.
func TestGoldenLaws(t *testing.T) {
	for _, test := range []struct {
		jumps Jumps
		want  string
	}{
		{Jumps{Together: true}, "c9d062015cda6aa6"},
		{Jumps{Law: Laplace}, "47e1352cd48716be"},
		{Jumps{Law: Uniform}, "bd527f4cdd675b4a"},
		{Jumps{Law: StudentT, DF: 2.5}, "bdadf473461c7fc5"},
		{Jumps{Law: StudentT, DF: 7, Together: true}, "a3776c9f4ff688ff"},
	} {
		j := test.jumps
		j.Rate, j.Mean, j.SD = []float64{90, 90}, []float64{0.3, -1}, []float64{0.7, 3}
		m := &Model{
			Blocks: []Block{{Drift: diagonal(2, 3), Diffusion: diagonal(1, 0.4), Jumps: j}}, Observed: []int{0, 1},
		}
		b := Batch{Seed: 1, Replicates: sequence(8), Cutoffs: []float64{0.5, math.Inf(1)}}
		for _, k := range Kernels() {
			if got := fingerprint(run(t, newEuler(t, m, Grid{N: 200, T: 1.5}, k), b)...); got != test.want {
				t.Errorf("%v: got %s, want %s", k, got, test.want)
			}
		}
	}
}
