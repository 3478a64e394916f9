package jumpsem

import (
	"mcstudy/fit/covest"
	"mcstudy/fit/selection"
	"mcstudy/study"
	"mcstudy/study/design"
	"mcstudy/study/internal/semconfig"
)

// An analysis is how one cell turns a path into what the candidates are fitted to.
type analysis struct {
	estimator covest.Estimator
	version   design.Version
	cutoff    float64 // of a threshold, or else NaN

	// robust says that the fits get the effective number of parameters and the scaled
	// test, which need the increments. sandwich says that their standard errors are
	// robust too.
	robust, sandwich bool
}

// analysisAt returns the analysis of the cell at a point. A new estimator needs a
// case here, and its name in package semconfig.
//
// The paper's estimator keeps the paper's standard errors, whatever the criteria.
func (s *Study) analysisAt(p study.Point) analysis {
	a := analysis{cutoff: s.axes.cutoff(p), robust: selection.AnyNeeds(s.criteria, selection.Effective)}
	switch s.axes.estimatorName(p) {
	case semconfig.Adaptive:
		window := s.axes.window.at(s.axes.Grid, p)
		a.estimator = covest.Adaptive{Window: int(window.Number), FixedWindow: !window.Absent}
		a.robust, a.sandwich = true, true
	case semconfig.Realised:
		a.estimator = covest.Realised{}
	default:
		a.estimator = covest.ThresholdWithRows{Threshold: s.axes.threshold(p)}
	}
	a.version = design.Version{Name: a.estimator.Name(), Number: a.estimator.Version()}
	if !a.robust {
		a.estimator = s.axes.threshold(p) // It holds no increments, and runs inside the simulator's loops.
	}
	return a
}
