package survival

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func testModel() *Model {
	return &Model{
		Margins: []Margin{
			{Slope: 1, Effects: []float64{1, -0.5}},
			{Intercept: -0.5, Slope: 2, Effects: []float64{-0.7, 0.3}, Missing: 0.2},
		},
		Covariates:   []Covariate{{Variable{Law: Bernoulli, Mean: 0.3}, 0.6}},
		X:            Variable{Law: Skew, Mean: 0.2, SD: 0.9},
		Clayton:      2,
		Examination:  Examination{From: 0.2, To: 2.5},
		Measurements: []int{1, 3},
		Sigma2:       0.5,
	}
}

func size() int {
	if testing.Short() {
		return 1000
	}
	return 100_000
}

// wantMean checks the mean of f over the subjects for which it is a number, to
// four and a half Monte Carlo standard errors.
func wantMean(t *testing.T, name string, want float64, f func(i int) float64) {
	t.Helper()
	var x []float64
	for i := range size() {
		if v := f(i); !math.IsNaN(v) {
			x = append(x, v)
		}
	}
	mean, sd := stat.MeanStdDev(x, nil)
	if !(math.Abs(mean-want) <= 4.5*sd/math.Sqrt(float64(len(x)))) {
		t.Errorf("%s has the mean %v, want %v", name, mean, want)
	}
}

func TestStatusesFollowTheMarginsAndTheCopula(t *testing.T) {
	for _, theta := range []float64{0, 0.3, 2, 500} {
		m := testModel()
		m.Clayton, m.Examination.Separate = theta, theta == 2
		var s Sample
		m.Draw(&s, size(), 1, 1)
		chance := func(k, i int) float64 {
			b := m.Margins[k].Effects
			return 1 / (1 + math.Exp(-m.Margins[k].Baseline(s.Times[k][i])-b[0]*s.X[i]-b[1]*s.Covariates[0][i]))
		}
		for k := range m.Margins {
			for _, weight := range [][]float64{s.Times[k], s.X, s.Covariates[0]} {
				wantMean(t, "a weighted residual", 0, func(i int) float64 {
					return weight[i] * (s.Statuses[k][i] - chance(k, i))
				})
			}
		}
		wantMean(t, "the residual of both events", 0, func(i int) float64 {
			lo, hi := min(chance(0, i), chance(1, i)), max(chance(0, i), chance(1, i))
			both := lo * hi
			if theta > 0 {
				both = lo * math.Pow(1+math.Pow(lo/hi, theta)-math.Pow(lo, theta), -1/theta)
			}
			return s.Statuses[0][i]*s.Statuses[1][i] - both
		})
	}
}

func TestCovariatesAndMeasurements(t *testing.T) {
	absent := func(x float64) float64 { return map[bool]float64{true: 1}[math.IsNaN(x)] }
	for law, moments := range map[Law][2]float64{Normal: {0, 3}, Skew: {2, 9}, Uniform: {0, 1.8}} {
		m := testModel()
		m.X.Law = law
		var s Sample
		m.Draw(&s, size(), 1, 1)
		for power, want := range []float64{0, 1, moments[0], moments[1]} {
			wantMean(t, "a power of X's "+law.String()+" part", want, func(i int) float64 {
				return math.Pow((s.X[i]-0.2-0.6*(s.Covariates[0][i]-0.3))/0.9, float64(power+1))
			})
		}
		wantMean(t, "Z", 0.3, func(i int) float64 { return s.Covariates[0][i] })
		wantMean(t, "the time", 1.35, func(i int) float64 { return s.Times[0][i] })
		wantMean(t, "a squared error", 0.5, func(i int) float64 {
			return (s.Measurements[2][i] - s.X[i]) * (s.Measurements[2][i] - s.X[i])
		})
		wantMean(t, "a missing replicate", 0.5, func(i int) float64 { return absent(s.Measurements[1][i]) })
		wantMean(t, "a missing margin", 0.2, func(i int) float64 { return absent(s.Statuses[1][i]) })
	}
}

func TestVisitsMakeTies(t *testing.T) {
	m := testModel()
	m.Examination = Examination{From: 0, To: 4, Visits: 4}
	var s Sample
	m.Draw(&s, 200, 1, 1)
	got := slices.Compact(slices.Sorted(slices.Values(s.Times[0])))
	if !slices.Equal(got, []float64{0.5, 1.5, 2.5, 3.5}) {
		t.Errorf("the times are %v", got)
	}
}

func TestValidate(t *testing.T) {
	if err := testModel().Validate(); err != nil {
		t.Error(err)
	}
	for i, spoil := range []func(*Model){
		func(m *Model) { m.Margins = nil },
		func(m *Model) { m.Measurements = []int{0} },
		func(m *Model) { m.Sigma2 = math.NaN() },
		func(m *Model) { m.Examination.To = 0.1 },
		func(m *Model) { m.Margins[1].Effects = nil },
		func(m *Model) { m.Covariates[0].Mean = 2 },
	} {
		m := testModel()
		if spoil(m); m.Validate() == nil {
			t.Errorf("fault %d was accepted", i)
		}
	}
}

func TestLawsOfTheError(t *testing.T) {
	const n = 50_000
	// The mean absolute values of laws with variance 1. The MCSE of each is below 0.71/sqrt(n).
	for law, want := range map[Law]float64{
		Normal: math.Sqrt(2 / math.Pi), Skew: 2 / math.E, Uniform: math.Sqrt(3) / 2, Laplace: 1 / math.Sqrt2,
	} {
		m := testModel()
		m.Error = law
		var s Sample
		m.Draw(&s, n, 1, 1)
		got := 0.0
		for i, x := range s.X {
			got += math.Abs(s.Measurements[0][i]-x) / math.Sqrt(m.Sigma2) / n
		}
		if math.Abs(got-want) > 4*0.71/math.Sqrt(n) {
			t.Errorf("%v errors have the mean size %v, want %v", law, got, want)
		}
	}
}

func TestDelaysShiftTheLogOddsOfATime(t *testing.T) {
	m := testModel()
	var plain, delayed Sample
	m.Draw(&plain, 200, 1, 1)
	m.Examination.Delays = []float64{0.5, -1}
	m.Draw(&delayed, 200, 1, 1)
	logit := func(t float64) float64 { return math.Log((t - m.Examination.From) / (m.Examination.To - t)) }
	for i, x := range plain.X {
		want := 0.5*(x-0.2) - (plain.Covariates[0][i] - 0.3)
		if got := logit(delayed.Times[0][i]) - logit(plain.Times[0][i]); !(math.Abs(got-want) < 1e-9) {
			t.Fatalf("subject %d is delayed by %v, want %v", i, got, want)
		}
	}
}
