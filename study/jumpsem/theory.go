package jumpsem

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"mcstudy/fit"
	"mcstudy/study"
)

// The criteria, in the order of a record.
const (
	qaic = iota
	qbic
)

var criteria = []string{qaic: "QAIC", qbic: "QBIC"}

// A theory is what follows for the candidates from one true covariance.
type theory struct {
	cov         *mat.SymDense
	populations []*fit.Population // by candidate
	errs        []error           // by candidate, where it has no population

	// The candidates as the study sees them, with and without their limits.
	models, unlimited []study.Model
}

// describe fills in the models, once every candidate has its population.
func (t *theory) describe(l *lineup) {
	optimal := t.optimal(l)
	for m, c := range l.candidates {
		pop := t.populations[m]
		model := study.Model{Name: c.name, DF: c.model.DF(), Tested: true, Misspecified: !pop.Correct, Optimal: m == optimal}
		model.NestsOptimal = optimal >= 0 && m != optimal && pop.Correct && !math.IsNaN(t.overfit(l, optimal, m))
		model.Definition = l.definitions[m]
		for j, name := range c.model.Names() {
			model.Parameters = append(model.Parameters, study.Parameter{Name: name, Truth: pop.Theta[j]})
		}
		for j, name := range c.model.Defined() {
			model.Parameters = append(model.Parameters, study.Parameter{Name: name, Truth: pop.Defined[j]})
		}
		t.unlimited = append(t.unlimited, model)
		model.Limit = t.limit(l, m, optimal)
		t.models = append(t.models, model)
	}
}

// correct lists the correct candidates from small to large.
func (t *theory) correct(l *lineup) []int {
	return slices.DeleteFunc(slices.Clone(l.order), func(m int) bool { return !t.populations[m].Correct })
}

// optimal returns the correct candidate with the fewest parameters, or -1 if
// there is none or no single one.
func (t *theory) optimal(l *lineup) int {
	correct := t.correct(l)
	if len(correct) == 0 || len(correct) > 1 && l.q(correct[0]) == l.q(correct[1]) {
		return -1
	}
	return correct[0]
}

// limit returns candidate m's limiting selection rate by each criterion, with
// NaN where the paper's Theorems 2 to 4 do not give it.
func (t *theory) limit(l *lineup, m, optimal int) []float64 {
	correct := t.correct(l)
	switch {
	case len(correct) > 0 && !t.populations[m].Correct:
		return []float64{0, 0}
	case optimal < 0:
		return nil
	}
	limit := []float64{qaic: math.NaN(), qbic: 0}
	if m == optimal {
		limit[qbic] = 1
	}
	if len(correct) == 1 {
		limit[qaic] = 1
	} else if len(correct) == 2 {
		if limit[qaic] = t.overfit(l, optimal, correct[1]); m == optimal {
			limit[qaic] = 1 - limit[qaic]
		}
	}
	return limit
}

// overfit returns the limiting chance that QAIC prefers a larger correct
// candidate to the optimal one (Theorem 3). It is NaN unless they are nested
// and the truth is inside the bounds, for only then is the limit chi-square.
func (t *theory) overfit(l *lineup, optimal, larger int) float64 {
	if !l.nested(optimal, larger) || t.populations[optimal].Boundary || t.populations[larger].Boundary {
		return math.NaN()
	}
	spare := float64(l.q(larger) - l.q(optimal))
	return distuv.ChiSquared{K: spare}.Survival(2 * spare)
}

// inTheory reports whether the paper's theorems cover an exponent rho.
func inTheory(rho float64) bool { return 1.0/3 <= rho && rho < 0.5 }
