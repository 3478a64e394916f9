package jumpsem

import (
	"fmt"
	"iter"
	"slices"

	"mcstudy/fit/covest"
	"mcstudy/internal/suggest"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/internal/factor"
	"mcstudy/study/internal/semconfig"
)

// maxSteps is the largest n.
const maxSteps = 1e12

// axes is a study's grid, with the index of each axis that it always has.
type axes struct {
	study.Grid
	n, T, D, rho int
	factors      factor.Factors
}

// decodeAxes adds the axes of [design] to a plan that has its criteria.
func decodeAxes(p *study.Plan, v study.Value) axes {
	v.Required().Only(semconfig.DesignKeys...)
	var a axes
	a.n = p.AddAxis("n", v.Get("n"), study.CountLevel(1, maxSteps))
	a.T = p.AddAxis("T", v.Get("T"), study.PositiveLevel(1))
	a.D = p.AddAxis("D", v.Get("D"), study.PositiveLevel(0))
	a.rho = p.AddAxis("rho", v.Get("rho"), semconfig.Rho)
	p.Grid[a.D].Tuning = true
	p.Grid[a.rho].Tuning = true
	p.Grid[a.rho].Math = `\rho`
	p.MainAxis = a.n
	a.factors = factor.Add(p, v.Get("factors"), func(name string) bool {
		return semconfig.IsColumn(name) || slices.Contains(p.Criteria, name)
	})
	a.Grid = p.Grid

	var outside []string
	for _, l := range a.Grid[a.rho].Levels {
		if !rhoInTheory(l.Number) {
			outside = append(outside, l.String())
		}
	}
	if len(outside) > 0 {
		p.Remarks = append(p.Remarks, fmt.Sprintf(
			"rho = %s is outside [1/3, 1/2), the range that the paper's theory covers, so no limits apply there.",
			suggest.List(outside)))
	}
	return a
}

// rhoInTheory reports whether the paper's theorems cover an exponent.
func rhoInTheory(rho float64) bool { return 1.0/3 <= rho && rho < 0.5 }

// anyInTheory reports whether the paper's theorems cover any of the design's exponents.
func (a axes) anyInTheory() bool {
	return slices.ContainsFunc(a.Grid[a.rho].Levels, func(l study.Level) bool { return rhoInTheory(l.Number) })
}

// timeGrid returns the steps of a path at a point.
func (a axes) timeGrid(p study.Point) simulate.Grid {
	return simulate.Grid{N: int64(a.At(p, a.n).Number), T: a.At(p, a.T).Number}
}

func (a axes) threshold(p study.Point) covest.Threshold {
	return covest.Threshold{D: a.At(p, a.D).Number, Rho: a.At(p, a.rho).Number}
}

func (a axes) cutoff(p study.Point) float64 { return a.threshold(p).Cutoff(a.timeGrid(p).Step()) }

// maxEstimators bounds the cells that share one pass over a path, and so its memory.
const maxEstimators = 256

// sharingPaths yields the points at one setting of the factors, in groups that
// differ only in their estimators.
func (a axes) sharingPaths(setting study.Point) iter.Seq[[]study.Point] {
	return func(yield func([]study.Point) bool) {
		for path := range (study.Grid{a.Grid[a.n], a.Grid[a.T]}).Points() {
			var points []study.Point
			for estimator := range (study.Grid{a.Grid[a.D], a.Grid[a.rho]}).Points() {
				points = append(points, slices.Concat(path, estimator, setting))
			}
			for group := range slices.Chunk(points, maxEstimators) {
				if !yield(group) {
					return
				}
			}
		}
	}
}
