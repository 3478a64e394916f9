package propodds

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
	"mcstudy/internal/fmath"
)

// Fitter fits estimators to one data set at a time. The zero value is ready for
// Set. It must not be copied after use, or used by two goroutines at once.
type Fitter struct {
	ready          bool // whether the last Set succeeded
	options        Options
	subjects       int
	rows, retained int // as in Result
	margins        []margin
	covariates     [][]float64
	truth          []float64 // Data.X
	measured       bool      // whether there are measurements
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

	sorter             sorter
	selfConsistency    selfConsistency
	rowWork            [2][]float64 // scratch, with an element for each row of a margin
	scores, influences [][]float64  // by coefficient, then subject
	slope              []float64    // the score's derivative by one nuisance parameter
}

// Set validates the data and prepares them for any number of calls to Fit.
// Any error is a [*DataError].
func (f *Fitter) Set(d *Data, o Options) error {
	f.ready = false
	f.naive.solved = false
	if err := o.validate(); err != nil {
		return err
	}
	if err := d.validate(); err != nil {
		return err
	}
	f.options = o
	f.subjects = len(d.Times[0])
	f.rows, f.retained = 0, 0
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
	f.measured = len(d.Measurements) > 0
	if f.measured {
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
	p := f.firstCoef(len(f.margins)-1) + columns
	f.restart(p)
	r.reset(p)
	r.Rows, r.Retained = f.rows, f.retained
	w := &f.measurement
	if (e == ConditionalScore || e == RegressionCalibration) && w.complete {
		r.Sigma2 = w.sigma2
		r.Sigma2SE = math.Sqrt(dense.Dot(w.influence, w.influence))
	}
	r.Status = f.estimate(e)
	r.Iterations = f.iterations
	if r.Status.OK() {
		f.report(e, r)
	}
}

// firstCoef returns the index of the first coefficient of margin k.
func (f *Fitter) firstCoef(k int) int {
	if f.options.Specific {
		return k * len(f.spread)
	}
	return 0
}

// estimate solves for f.beta. If it succeeds, the margins are left evaluated there.
func (f *Fitter) estimate(e Estimator) Status {
	x, status := f.regressor(e)
	if !status.OK() {
		return status
	}
	status = f.setDesign(x)
	if !status.OK() {
		return status
	}
	switch {
	case e == ConditionalScore && f.measurement.sigma2 > 0:
		status = f.solveNaive()
		if status.OK() {
			f.correct()
			status = f.solve(NoRoot)
		}
	case e == ConditionalScore || e == Naive:
		cached := f.naive.solved
		status = f.solveNaive()
		if status.OK() && cached {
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
		n.solved = true
		n.status = f.solve(Singular)
		n.beta = append(n.beta[:0], f.beta...)
		n.iterations = f.iterations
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

// setDesign gives each margin its columns, centred and scaled: x, unless it is
// nil, and then the covariates.
func (f *Fitter) setDesign(x []float64) Status {
	f.corrected = false
	q := len(f.spread)
	clear(f.spread)
	for k := range f.margins {
		m := &f.margins[k]
		n := len(m.subject)
		if n == 0 {
			return UninformativeMargin
		}
		m.columns = table(m.columns, q, n)
		m.projected = table(m.projected, q, n)
		m.means = resize(m.means, q)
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
		if squares == 0 || !fmath.IsFinite(squares) {
			return Singular
		}
		f.spread[j] = math.Sqrt(squares / float64(f.retained))
		for k := range f.margins {
			scale(f.margins[k].columns[j], 1/f.spread[j])
		}
	}
	if f.retained <= len(f.margins)+len(f.beta) { // every margin has at least one level
		return TooFewRows
	}
	return Converged
}

// correct turns the naive design into that of the conditional score, by adding
// the error variances.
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
	f.setInfluences(e)
	p, q := len(f.beta), len(f.spread)
	for i, b := range f.beta {
		r.Beta[i] = b / f.spread[i%q]
		for j := range i + 1 {
			c := dense.Dot(f.influences[i], f.influences[j]) / f.spread[i%q] / f.spread[j%q]
			r.Cov[i*p+j], r.Cov[j*p+i] = c, c
		}
		r.SE[i] = math.Sqrt(r.Cov[i*p+i])
	}
	r.LogLik = 0
	r.Baselines = resize(r.Baselines, len(f.margins))
	for k := range f.margins {
		r.LogLik += f.margins[k].logLik()
		f.margins[k].baseline(&r.Baselines[k], r.Beta[f.firstCoef(k):])
	}
}
