package propodds

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

// Fitter fits estimators to one data set at a time. The zero value is ready for
// Set. It must not be copied after use, or used by two goroutines at once.
type Fitter struct {
	ready          bool
	options        Options
	subjects       int
	rows, retained int
	margins        []margin
	covariates     [][]float64
	truth          []float64
	measured       bool
	measurement    measurement
	calibration    calibration

	// The design. Coefficients are held for columns scaled to unit spread,
	// which frees every tolerance from the data's units.
	spread    []float64 // of each column, pooled within margins
	corrected bool      // the score allows for error in the first column

	newton
	naive struct { // kept as the start of the conditional score
		solved     bool
		status     Status
		beta       []float64
		iterations int
	}

	sorter          sorter
	selfConsistency selfConsistency
	rowWork         [2][]float64
	scores, effects [][]float64 // by coefficient, then subject
	slope           []float64
}

// Set validates the data and prepares them for any number of calls to Fit.
// Any error is a [*DataError].
func (f *Fitter) Set(d *Data, o Options) error {
	f.ready, f.naive.solved = false, false
	if err := o.validate(); err != nil {
		return err
	}
	if err := d.validate(); err != nil {
		return err
	}
	f.options, f.subjects, f.rows, f.retained = o, len(d.Times[0]), 0, 0
	f.margins = resize(f.margins, len(d.Times))
	for k, times := range d.Times {
		if k == 0 || !slices.Equal(times, d.Times[k-1]) {
			f.sorter.sort(times)
		}
		m := &f.margins[k]
		m.set(f.sorter.order, times, d.Statuses[k])
		f.rows += m.observed
		f.retained += len(m.subject)
	}
	f.covariates = table(f.covariates, len(d.Covariates), f.subjects)
	for j, z := range d.Covariates {
		copy(f.covariates[j], z)
	}
	f.truth = append(f.truth[:0], d.X...)
	if f.measured = len(d.Measurements) > 0; f.measured {
		f.measurement.set(d.Measurements, o)
	}
	f.ready = true
	return nil
}

// Fit fits an estimator to the data last set. It overwrites r, reusing its slices.
func (f *Fitter) Fit(e Estimator, r *Result) {
	if !f.ready || e < ConditionalScore || e > Oracle {
		r.reset(0)
		r.Status = NotSet
		return
	}
	columns := len(f.covariates)
	if f.measured || e == Oracle && len(f.truth) > 0 {
		columns++
	} else {
		e = Naive
	}
	f.spread = resize(f.spread, columns)
	p := f.slot(len(f.margins)-1) + columns
	f.restart(p)
	r.reset(p)
	r.Rows, r.Retained = f.rows, f.retained
	if w := &f.measurement; (e == ConditionalScore || e == RegressionCalibration) && w.complete {
		r.Sigma2, r.Sigma2SE = w.sigma2, math.Sqrt(dense.Dot(w.influence, w.influence))
	}
	r.Status = f.estimate(e)
	r.Iterations = f.iterations
	if r.Status.OK() {
		f.report(e, r)
	}
}

// slot returns the index of the first coefficient of margin k.
func (f *Fitter) slot(k int) int {
	if f.options.Specific {
		return k * len(f.spread)
	}
	return 0
}

// estimate leaves the margins evaluated at the estimate, if there is one.
func (f *Fitter) estimate(e Estimator) Status {
	x, status := f.regressor(e)
	if !status.OK() {
		return status
	}
	if status = f.design(x); !status.OK() {
		return status
	}
	switch {
	case e == ConditionalScore && f.measurement.sigma2 > 0:
		if status = f.solveNaive(); status.OK() {
			f.correct()
			status = f.solve(NoRoot)
		}
	case e == ConditionalScore || e == Naive:
		cached := f.naive.solved
		if status = f.solveNaive(); status.OK() && cached {
			status = f.evaluate(f.beta)
		}
	default:
		status = f.solve(Singular)
	}
	if !status.OK() {
		return status
	}
	parameters := len(f.beta)
	for k := range f.margins {
		parameters += len(f.margins[k].blocks)
	}
	if f.retained <= parameters {
		return TooFewRows
	}
	return Converged
}

// solveNaive sets f.beta to the naive estimate, which it finds once for each Set.
func (f *Fitter) solveNaive() Status {
	n := &f.naive
	if !n.solved {
		n.solved, n.status = true, f.solve(Singular)
		n.beta, n.iterations = append(n.beta[:0], f.beta...), f.iterations
	}
	copy(f.beta, n.beta)
	f.iterations = n.iterations
	return n.status
}

// regressor returns what the estimator uses for the mismeasured covariate.
func (f *Fitter) regressor(e Estimator) ([]float64, Status) {
	w := &f.measurement
	switch {
	case e == Oracle && len(f.truth) == 0:
		return nil, NoTrueCovariate
	case e == Oracle:
		return f.truth, Converged
	case !f.measured:
		return nil, Converged
	case !w.complete:
		return nil, NoMeasurement
	case e != Naive && math.IsNaN(w.sigma2):
		return nil, NoReplicates
	case e == RegressionCalibration:
		status := f.calibration.fit(w, f.covariates)
		return f.calibration.predicted, status
	}
	return w.mean, Converged
}

// design gives each margin its columns: x, unless it is nil, and the covariates.
func (f *Fitter) design(x []float64) Status {
	f.corrected = false
	q := len(f.spread)
	clear(f.spread)
	for k := range f.margins {
		m := &f.margins[k]
		n := len(m.subject)
		if n == 0 {
			return UninformativeMargin
		}
		m.columns, m.projected, m.means = table(m.columns, q, n), table(m.projected, q, n), resize(m.means, q)
		for j, column := range m.columns {
			if z := j - (q - len(f.covariates)); z >= 0 {
				m.gather(column, f.covariates[z])
			} else {
				m.gather(column, x)
			}
			m.means[j] = centre(column)
			f.spread[j] += dense.Dot(column, column)
		}
	}
	for j, squares := range f.spread {
		if squares == 0 || !finite(squares) {
			return Singular
		}
		f.spread[j] = math.Sqrt(squares / float64(f.retained))
		for k := range f.margins {
			scale(f.margins[k].columns[j], 1/f.spread[j])
		}
	}
	if f.retained <= len(f.margins)+len(f.beta) { // every margin has a level
		return TooFewRows
	}
	return Converged
}

// correct turns the naive design into that of the conditional score.
func (f *Fitter) correct() {
	f.corrected = true
	for k := range f.margins {
		m := &f.margins[k]
		m.noise = resize(m.noise, len(m.subject))
		m.gather(m.noise, f.measurement.share)
		scale(m.noise, f.measurement.sigma2/(f.spread[0]*f.spread[0]))
	}
}

// report fills r from the state at the estimate, in the data's units.
func (f *Fitter) report(e Estimator, r *Result) {
	f.influence(e)
	p, q := len(f.beta), len(f.spread)
	for i, b := range f.beta {
		r.Beta[i] = b / f.spread[i%q]
		for j := range i + 1 {
			c := dense.Dot(f.effects[i], f.effects[j]) / f.spread[i%q] / f.spread[j%q]
			r.Cov[i*p+j], r.Cov[j*p+i] = c, c
		}
		r.SE[i] = math.Sqrt(r.Cov[i*p+i])
	}
	r.LogLik = 0
	r.Baselines = resize(r.Baselines, len(f.margins))
	for k := range f.margins {
		r.LogLik += f.margins[k].logLik()
		f.margins[k].baseline(&r.Baselines[k], r.Beta[f.slot(k):])
	}
}
