package fit

import (
	"cmp"
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

// warmStart is an optimum of the population, prepared as a start for FitNear.
type warmStart struct {
	theta   []float64        // a full parameter vector
	held    []bool           // as in newton
	whiten  *dense.Mat       // as in objective
	hessian *factoredHessian // at theta, or nil
	// couldWinBelow is the N up to which sampling error could make this optimum
	// the best.
	couldWinBelow float64
}

// localOptimum is an optimum that findOptima reached.
type localOptimum struct {
	optimum
	// full is the full parameter vector. It is finite even where theta is not,
	// because a marker has no loading.
	full  []float64
	sigma *dense.Mat
}

// addWarmStarts gives p its warm starts and rivals, from the optima that were found.
// The objective must be at the best one.
func (f *Fitter) addWarmStarts(p *Population, found []localOptimum) {
	m, s := f.model, f.newton.sample
	best := localOptimum{full: make([]float64, len(m.lower)), sigma: f.newton.sigma.Clone()}
	m.withMarkers(best.full, p.Theta)
	p.warmStarts = []warmStart{f.newWarmStart(best.full)}

	slices.SortStableFunc(found, func(a, b localOptimum) int { return cmp.Compare(a.f, b.f) })
	distinct := []localOptimum{best}
	for _, o := range found {
		same := func(d localOptimum) bool { return sameCovariance(o.sigma, d.sigma) }
		if slices.ContainsFunc(distinct, same) {
			continue
		}
		distinct = append(distinct, o)
		if o.marker < 0 {
			m.chooseSigns(o.theta, p.Theta, s)
			p.Rivals = append(p.Rivals, Optimum{Theta: o.theta, Discrepancy: o.f})
		}
		start := f.newWarmStart(o.full)
		const deviations = 6 // standard deviations of the gap that sampling error might close
		gap := o.f - p.Discrepancy
		start.couldWinBelow = deviations * deviations * gapVariance(best.sigma, o.sigma, &s.cov) / (gap * gap)
		p.warmStarts = append(p.warmStarts, start)
	}
}

// newWarmStart prepares a start at the full parameter vector theta.
func (f *Fitter) newWarmStart(theta []float64) warmStart {
	w := &f.newton
	copy(w.theta, theta)
	w.holdStrongest()
	feasible := w.moveTo(theta)
	o := warmStart{theta: theta, held: slices.Clone(w.held), whiten: w.whiten.Clone()}
	if feasible {
		w.gradient(w.grad)
		w.findActive()
		if w.refresh(true, 0) {
			o.hessian = &factoredHessian{active: slices.Clone(w.active), inverse: w.own.factor.FactoredInverse()}
		}
	}
	return o
}

// gapVariance returns N times the variance of the difference between the
// discrepancies of a and b, for N normal observations with the covariance cov.
// That is 2 tr(D^2), where D = (a^-1 - b^-1) cov.
func gapVariance(a, b, cov *dense.Mat) float64 {
	p := cov.Rows
	factor := dense.New(p, p)
	inverse := func(sigma *dense.Mat) *dense.Mat {
		factor.Cholesky(sigma, 0) // a descent has shown that it succeeds
		return factor.FactoredInverse()
	}
	difference := inverse(a)
	difference.Sub(difference, inverse(b))
	return 2 * squaredTrace(difference, cov)
}

// findOptima descends from many starts and returns the optima that it reached.
func (f *Fitter) findOptima() ([]localOptimum, error) {
	var found []localOptimum
	failed := optimum{status: Infeasible, f: math.Inf(1)} // the failed descent with the lowest F
	var moving []string
	record := func() {
		switch o := f.current; {
		case o.status == Converged:
			o.theta = slices.Clone(o.theta)
			found = append(found, localOptimum{
				optimum: o,
				full:    slices.Clone(f.newton.theta),
				sigma:   f.newton.sigma.Clone(),
			})
		case o.f < failed.f:
			failed = optimum{status: o.status, f: o.f}
			moving = f.stillMoving()
		}
	}
	if f.descendUserStart() {
		record()
	}
	least, most := f.model.starts()
	for number := range 2 * most {
		f.descendCold(number)
		record()
		if number+1 >= least*least && f.best.f < correctBelow {
			break
		}
	}
	// A descent that failed below every optimum shows that none is the best.
	if f.best.status != Converged || failed.f < f.best.f-1e-6 {
		return nil, &ConvergenceError{Status: failed.status, Parameters: moving}
	}
	return found, nil
}

// sameCovariance reports whether two optima are one, or differ only in such
// things as a factor's sign.
func sameCovariance(a, b *dense.Mat) bool {
	for i := range a.Rows {
		for j := range i + 1 {
			if math.Abs(a.At(i, j)-b.At(i, j)) > 1e-4*math.Sqrt(a.At(i, i)*a.At(j, j)) {
				return false
			}
		}
	}
	return true
}
