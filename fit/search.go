package fit

import (
	"math"
	"slices"

	"mcstudy/fit/internal/dense"
)

const (
	// Factors are moved onto every variable of a small model, and onto one of each cluster
	// of a large one. Between these numbers of variables, that depends on the fit.
	smallModel, largeModel = 12, 30
	// anchorShare is the residual share of a variable that a factor is moved onto, and
	// releasedShare the least that the other variables start with.
	anchorShare, releasedShare = 0.01, 0.2
	// explainedAbove is the ratio of a variable's variance given all the others, in C
	// to that in Sigma, above which an optimum explains the variable.
	explainedAbove = 0.9
	// mostOptima limits the optima that are told apart, and so the random starts.
	mostOptima = 12
	// mostRounds limits the rounds of moves. Each but the last finds a better optimum.
	mostRounds = 20
)

// explored is what the descents of one fit have found.
type explored struct {
	best    []float64 // the full parameter vector of the best optimum
	optima  []float64 // F at the distinct optima
	isNew   bool      // whether best has changed since the last round of moves began
	patient bool      // whether every descent runs to its end
	signed  []int     // the latents whose sign matters

	// For each observed variable: the diagonal of the inverse of C, the largest that the
	// inverse of Sigma has had at an optimum that counts, and whether its cluster has had a move.
	attainable, attained []float64
	moved                []bool
}

func newExplored(m *Model) explored {
	return explored{
		best:       make([]float64, len(m.lower)),
		optima:     make([]float64, 0, mostOptima),
		signed:     m.signedLatents(),
		attainable: make([]float64, m.p),
		attained:   make([]float64, m.p),
		moved:      make([]bool, m.p),
	}
}

func (x *explored) reset() {
	x.optima = x.optima[:0]
	x.isNew = false
	x.patient = len(x.signed) > 0 // optima that differ in a sign can be very alike
	clear(x.attained)
}

// record notes the descent that has just ended.
func (f *Fitter) record() {
	x, o := &f.explored, &f.current
	if f.observe != nil {
		f.observe()
	}
	if o.status != Converged && o.status != worseOptimum {
		return
	}
	if w := &f.newton; !f.thorough && !x.patient {
		w.setOmega()
		w.incumbent.known.add(&w.ram, w.theta)
	}
	f.recordExplained()
	x.optima = withRival(x.optima, o.f, f.best.f, f.newton.sample.n)
}

// withRival adds an optimum's F to those of optima if it is new and near the best, given
// n observations, and if their capacity allows.
func withRival(optima []float64, f, best, n float64) []float64 {
	same := func(known float64) bool { return math.Abs(f-known) <= 2*worseGain*f }
	serious := f < 1.5*best+20/n // a rival far behind says little about the best
	if serious && len(optima) < cap(optima) && !slices.ContainsFunc(optima, same) {
		return append(optima, f)
	}
	return optima
}

// recordExplained notes which variables the optimum just reached explains. With several
// factors only the best optimum counts, since another may explain a cluster and yet have the
// other factors in worse places.
func (f *Fitter) recordExplained() {
	attained := f.explored.attained
	if len(f.model.latents) > 1 {
		if !f.current.beats(&f.best, f.newton.sample.n) {
			return
		}
		clear(attained)
	}
	for i, v := range attained {
		attained[i] = max(v, f.newton.precision.matrix.At(i, i))
	}
}

// search looks for a better optimum than the first descents found. It alternates moves
// from the best optimum with automatic starts, of which it tries more the more optima it
// meets. A fit that is well determined has its optima far apart, and needs fewer of both.
// The automatic starts before the number first must have been tried.
func (f *Fitter) search(first int, determined bool) {
	if f.best.status == Converged && f.model.hasOnlyVariances() {
		return
	}
	least := 10 // automatic starts
	each := 8   // more for each further optimum
	if determined {
		least, each = 3, 4
	}
	// The optima of a spare factor are too alike for the rules that stop descents early.
	if !determined && f.model.sharesIndicators() {
		least = 20
		f.explored.patient = true
		f.newton.incumbent.f = math.Inf(1)
		f.newton.incumbent.known.reset(f.newton.sample)
		if !f.thorough && !f.isPerfect() && f.model.suitsProfile() && f.searchUnrestricted() {
			return
		}
	}
	f.setAttainable()
	number := first
	for range mostRounds {
		for ; number < least+each*max(len(f.explored.optima)-1, 0) && !f.isPerfect(); number++ {
			f.descendAligned(number)
			if number > 0 && (!determined || len(f.explored.signed) > 0) {
				f.descendScrambled(number)
			}
		}
		if f.isPerfect() || !f.explored.isNew {
			return
		}
		f.explored.isNew = false
		f.reverseFactors()
		f.moveFactors(f.model.p > largeModel || determined && f.model.p > smallModel)
	}
}

// hasOnlyVariances reports whether m is a model of independent variables. It has one optimum,
// because F is then a sum over the parameters of functions that each have one minimum.
func (m *Model) hasOnlyVariances() bool {
	return len(m.latents) == 0 && !slices.ContainsFunc(m.entries, func(e entry) bool { return !e.isVariance() })
}

// isPerfect reports whether the best optimum has a chi-square of zero, which nothing beats.
func (f *Fitter) isPerfect() bool {
	return f.best.status == Converged && f.best.f < max(10*gainTolerance/f.newton.sample.n, correctBelow)
}

// setAttainable computes the diagonal of the inverse of C, less its bias, and with it
// EM's least variances.
func (f *Fitter) setAttainable() {
	w := &f.newton
	w.factor.Transpose(&w.sample.root)
	w.whiten.InvertT(&w.factor)
	w.work.Gram(&w.whiten)
	f.atBest = false
	for i := range f.explored.attainable {
		f.explored.attainable[i] = w.work.At(i, i) * (1 - float64(f.model.p)/w.sample.n)
		f.em.least[i] = emLeastShare / w.work.At(i, i)
	}
}

// moveFactors descends from the best optimum so far with its factors moved onto each variable
// in turn. If byCluster is set, it takes one variable of each cluster that is not explained.
func (f *Fitter) moveFactors(byCluster bool) {
	m, x := f.model, &f.explored
	clear(x.moved)
	for i := range m.entries {
		e := &m.entries[i]
		if !e.isVariance() || e.param < 0 || !m.hasLatentParent(e.row) {
			continue
		}
		if byCluster && e.row < m.p {
			if x.moved[e.row] || x.attained[e.row] > explainedAbove*x.attainable[e.row] {
				continue
			}
			markCluster(x.moved, &f.newton.sample.cov, e.row)
		}
		f.descendAnchored(e)
	}
}

func (m *Model) hasLatentParent(v int) bool {
	return slices.ContainsFunc(m.parents[v], func(i int) bool { return m.entries[i].col >= m.p })
}

// markCluster marks the variables that are nearly as correlated with v as with any other.
func markCluster(marked []bool, cov *dense.Mat, v int) {
	const nearly = 0.7 // a ratio of squared correlations
	for i := range marked {
		row := cov.Row(i)
		var most float64
		for j, c := range row {
			if j != i {
				most = max(most, c*c/cov.At(j, j))
			}
		}
		marked[i] = marked[i] || row[v]*row[v]/cov.At(v, v) > nearly*most
	}
}

// descendAnchored descends from a start at which the variable whose residual variance is
// given has almost none. It holds that variance while a few steps turn the factors toward
// the variable.
func (f *Fitter) descendAnchored(variance *entry) {
	m, w := f.model, &f.newton
	copy(w.theta, f.explored.best)
	w.holdStrongest()
	v := variance.row
	share := w.residualShare(variance)
	set := func(e *entry, value float64) {
		w.theta[e.param] = min(max(value, m.lower[e.param]), m.upper[e.param])
	}
	for i := range m.entries {
		switch e := &m.entries[i]; {
		case e.param < 0:
		case e.isVariance():
			set(e, max(w.theta[e.param], releasedShare*w.totalVariance(e.row)))
		case e.isPath() && e.row == v: // the variable keeps its variance
			set(e, w.theta[e.param]/math.Sqrt(max(1-share, 1e-6)))
		case !e.isPath() && (e.row == v || e.col == v):
			set(e, 0)
		}
	}
	set(variance, anchorShare*w.totalVariance(v))
	if f.usesEM() {
		f.em.turn(&w.sample.cov, w.theta, variance.param)
		f.descendAfterEM()
		return
	}
	w.holdStrongest()
	w.held[variance.param] = true
	f.descendRoughly()
	f.descend(nil)
}

// signedLatents returns the latents whose change of sign would break a fixed value,
// an equality or a bound. Each sign then has its own optima.
func (m *Model) signedLatents() []int {
	uses := make([]int, len(m.lower))
	for _, t := range m.terms {
		uses[t.param]++
	}
	signed := make([]bool, len(m.variables))
	for _, e := range m.entries {
		if i := e.param; !e.isVariance() && (i < 0 || uses[i] > 1 || m.lower[i] != -m.upper[i]) {
			signed[e.row], signed[e.col] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(m.latents), func(v int) bool { return !signed[v] })
}

// reverse changes the sign of latent v in theta, as far as the model allows.
func (m *Model) reverse(theta []float64, v int) {
	last := -1 // the terms are ordered by parameter, and a shared one changes once
	for _, t := range m.terms {
		if i := t.param; i != last && (t.row == m.source[v]) != (t.col == m.source[v]) {
			theta[i] = min(max(-theta[i], m.lower[i]), m.upper[i])
			last = i
		}
	}
}

// reverseFactors descends from the best optimum with each sign that matters changed.
func (f *Fitter) reverseFactors() {
	if math.IsInf(f.best.f, 1) {
		return
	}
	for _, v := range f.explored.signed {
		copy(f.newton.theta, f.explored.best)
		f.model.reverse(f.newton.theta, v)
		f.makeFeasible()
		f.newton.holdStrongest()
		f.descend(nil)
	}
}

// descendScrambled descends from a start whose loadings and signs owe nothing to the data.
func (f *Fitter) descendScrambled(number int) {
	w := &f.newton
	f.starter.start(w.sample, -number, w.theta, w.held)
	for _, v := range f.explored.signed {
		if uniform(&f.starter.stream) < 0.5 {
			f.model.reverse(w.theta, v)
		}
	}
	if f.usesEM() {
		f.descendAfterEM()
		return
	}
	f.makeFeasible()
	f.descendRoughly()
	f.descend(nil)
}

// descendAligned descends from a start that puts each factor on one of its indicators.
// EM keeps away from optima at which the latents' correlations are singular, so where
// there can be any, these starts go straight to Newton's method.
func (f *Fitter) descendAligned(number int) {
	if !f.usesEM() || len(f.em.covariances) > 0 {
		f.descendCold(number)
		return
	}
	w := &f.newton
	f.starter.start(w.sample, number, w.theta, w.held)
	f.descendAfterEM()
}

// usesEM reports whether EM prepares the search's descents. Like the rules that stop
// descents early, it is left out where optima can be much alike, or all are wanted.
func (f *Fitter) usesEM() bool { return f.em.applies && !f.thorough && !f.explored.patient }

// descendAfterEM takes EM's steps from newton.theta, and then descends unless they have
// led to a known optimum.
func (f *Fitter) descendAfterEM() {
	w := &f.newton
	f.atBest = false
	if f.em.improve(&w.sample.cov, w.theta) {
		return
	}
	f.makeFeasible()
	w.holdStrongest()
	f.descend(nil)
}

// descendRoughly takes a few steps, and then holds the loadings that have become the strongest.
func (f *Fitter) descendRoughly() {
	w := &f.newton
	w.incumbent.rough = true
	w.minimize(nil)
	w.incumbent.rough = false
	w.holdStrongest()
}

// sharesIndicators reports whether some latent has at most one indicator to itself.
func (m *Model) sharesIndicators() bool {
	return slices.ContainsFunc(m.latents, func(v int) bool {
		own := 0
		for _, i := range m.children[v] {
			if len(m.parents[m.entries[i].row]) == 1 {
				own++
			}
		}
		return own < 2
	})
}
