package montecarlo

import "math"

// Z95 is the 0.975 quantile of the standard normal distribution.
const Z95 = 1.959963984540054

// A Mean accumulates a sample's mean and variance by Welford's method.
type Mean struct {
	N        int
	mean, ss float64 // ss is the sum of squared deviations
}

// Add includes x in the sample, unless it is NaN.
func (m *Mean) Add(x float64) {
	if math.IsNaN(x) {
		return
	}
	m.N++
	d := x - m.mean
	m.mean += d / float64(m.N)
	m.ss += d * (x - m.mean)
}

// Value returns the mean, or NaN for an empty sample.
func (m Mean) Value() float64 {
	if m.N == 0 {
		return math.NaN()
	}
	return m.mean
}

// SD returns the standard deviation, or NaN for fewer than two values.
func (m Mean) SD() float64 {
	if m.N < 2 {
		return math.NaN()
	}
	return math.Sqrt(m.ss / float64(m.N-1))
}

// MCSE returns the Monte Carlo standard error of the mean.
func (m Mean) MCSE() float64 { return m.SD() / math.Sqrt(float64(m.N)) }

// A Share counts how often something happened in N trials.
type Share struct{ Count, N int }

// Add records one trial.
func (s *Share) Add(happened bool) {
	s.N++
	if happened {
		s.Count++
	}
}

// Value returns the share, or NaN without trials.
func (s Share) Value() float64 { return float64(s.Count) / float64(s.N) }

// MCSE returns the Monte Carlo standard error of the share.
func (s Share) MCSE() float64 {
	p := s.Value()
	return math.Sqrt(p * (1 - p) / float64(s.N))
}

// Interval returns Wilson's 95% interval for the share.
func (s Share) Interval() (lo, hi float64) {
	const z2 = Z95 * Z95
	n := float64(s.N)
	centre := (float64(s.Count) + z2/2) / (n + z2)
	half := Z95 * math.Sqrt(n*s.Value()*(1-s.Value())+z2/4) / (n + z2)
	return centre - half, centre + half
}

// Performance measures an estimator of one parameter.
type Performance struct {
	Bias     Mean  // of the errors of all estimates
	SE       Mean  // of the standard errors that exist
	Coverage Share // of the 95% Wald intervals that exist
	Power    Share // of those intervals that exclude zero

	squaredError, variance Mean
}

// Add includes one estimate. Its standard error may be NaN.
func (p *Performance) Add(estimate, se, truth float64) {
	e := estimate - truth
	if math.IsNaN(e) {
		return
	}
	p.Bias.Add(e)
	p.squaredError.Add(e * e)
	if !math.IsNaN(se) {
		p.SE.Add(se)
		p.variance.Add(se * se)
		p.Coverage.Add(math.Abs(e) <= Z95*se)
		p.Power.Add(math.Abs(estimate) > Z95*se)
	}
}

// EmpSE returns the standard deviation of the estimates, and its Monte Carlo
// standard error.
func (p *Performance) EmpSE() (value, mcse float64) {
	value = p.Bias.SD()
	return value, value / math.Sqrt(2*float64(p.Bias.N-1))
}

// RMSSE returns the root mean square of the standard errors.
func (p *Performance) RMSSE() float64 { return math.Sqrt(p.variance.Value()) }

// RMSE returns the root mean squared error, and its Monte Carlo standard error.
func (p *Performance) RMSE() (value, mcse float64) {
	value = math.Sqrt(p.squaredError.Value())
	return value, p.squaredError.MCSE() / (2 * value)
}
