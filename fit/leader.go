package fit

import (
	"math"

	"mcstudy/fit/internal/dense"
)

// The ends of a descent that was cut short. They never reach a Result.
const (
	joined Status = Infeasible + 1 + iota // it was on its way to the leader
	beaten                                // it was settling on a worse optimum
)

const (
	// joinBelow is the excess of F over the leader's below which a descent can
	// be seen to join it.
	joinBelow = 0.25
	// joinError is the share of that excess by which the predicted gain may miss it.
	joinError = 0.5
	// joinDistance is the most that the discrepancy from the leader's Sigma may
	// be, in units of that excess. On the leader's own slope the two are alike.
	joinDistance = 2.0
	// joinShare is the most by which the share of a variable's variance that is
	// residual may differ from the leader's. Optima with much the same Sigma can
	// differ in which variable has no residual.
	joinShare = 0.1
	// settledBelow is the predicted gain, as a share of the excess, at which a
	// descent that converges quickly is settling above the leader.
	settledBelow = 1e-3
	// paceSteps is the number of steps over which a descent's pace is measured.
	paceSteps = 10
	// paceMargin is how much faster than that pace a descent may yet become.
	paceMargin = 3.0
)

// leader is the best optimum of a fit so far. Most later descents end there or
// higher, and most of their steps come after that has become plain.
type leader struct {
	f      float64   // +Inf if there is none, and then no descent is cut short
	root   dense.Mat // the lower Cholesky factor of its Sigma
	shares []float64 // residualShare of each entry that is a variance

	recent [paceSteps]float64 // the descent's last values of F
}

func newLeader(m *Model) leader {
	return leader{f: math.Inf(1), root: dense.New(m.p, m.p), shares: make([]float64, len(m.entries))}
}

// lead makes theta the leader, after value and setOmega.
func (w *newton) lead() {
	w.leader.f = w.f
	for i := range w.factor.Rows {
		for j, v := range w.factor.Row(i)[i:] {
			w.leader.root.Set(i+j, i, v)
		}
	}
	for i := range w.model.entries {
		if e := &w.model.entries[i]; e.isVariance() {
			w.leader.shares[i] = w.residualShare(e)
		}
	}
}

// residualShare returns the variance e as a share of its variable's, which no
// factor's unit or sign changes. It follows setOmega.
func (w *newton) residualShare(e *entry) float64 {
	if s := w.model.source[e.row]; s >= 0 {
		return e.at(w.theta) / w.omega.At(s, s)
	}
	return e.at(w.theta) / w.sigma.At(e.row, e.row)
}

// joins reports whether theta, where F exceeds the leader's by excess, is on the
// slope that leads down to it.
func (w *newton) joins(excess, gain float64) bool {
	l := &w.leader
	if !(excess < joinBelow && math.Abs(gain-excess) < joinError*excess) {
		return false
	}
	w.setOmega()
	for i := range w.model.entries {
		if e := &w.model.entries[i]; e.isVariance() {
			// Optima close together differ in their bounds, so those must be reached.
			if share, want := w.residualShare(e), l.shares[i]; !(math.Abs(share-want) < joinShare) || (share == 0) != (want == 0) {
				return false
			}
		}
	}
	return w.discrepancy(&w.whiten, &l.root) < joinDistance*excess
}

// cutShort reports whether the descent plainly will not beat the leader, and how
// it would end. The next step predicts gain, and the one before predicted last.
func (w *newton) cutShort(iteration int, gain, last, damping float64) (Status, bool) {
	l := &w.leader
	earlier := l.recent[iteration%paceSteps]
	l.recent[iteration%paceSteps] = w.f
	switch excess := w.f - l.f; {
	case !(excess > 0):
	case w.joins(excess, gain):
		return joined, true
	case iteration > 0 && damping == 0 && gain < settledBelow*excess && gain < fastProgress*last:
		return beaten, true
	case iteration >= paceSteps && paceMargin*(earlier-w.f)*float64(maxIterations-iteration) < paceSteps*excess:
		return IterationLimit, true // it creeps, as when an estimate runs off to infinity
	}
	return NotFitted, false
}
