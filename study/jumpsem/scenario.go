package jumpsem

import (
	"math"
	"time"

	"mcstudy/fit/covest"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/design"
	"mcstudy/study/internal/semconfig"
)

// A covariance is stored if simulating it again would take more than this many
// nanoseconds for each of its numbers. That is about 100 times the cost of reading
// one, and 40 times that of writing it, so storing adds little to a run.
const worthStoring = 1000

// A scenario is the cells that share their draws: one setting, n, T and sampler,
// under several estimators.
type scenario struct {
	study   *Study
	setting *setting
	grid    simulate.Grid
	sampler sampler

	cells      []*study.Cell
	estimators []covest.Estimator // by cell
	cutoffs    []float64          // by cell

	samplingWork float64 // rough nanoseconds for a replicate's draws
}

func (s *Study) addScenarios() error {
	p := s.plan
	p.Kind = semconfig.Kind
	p.Statistics = semconfig.Statistics
	p.Measures = measures
	p.Evaluate = s.evaluator()
	p.Equivalent = equivalent
	p.Tags = []string{"sampler"}
	p.Method = s.method()
	p.Figures = s.figures

	var refused []refusal
	for _, set := range s.settings {
		truth := set.truth.Definition
		for points := range s.axes.sharingPaths(set.point) {
			feasible, err := s.collapsible(set, points, s.sampler)
			if err != nil {
				return s.truth.Value.Errorf("%v%s", err, set.where)
			}
			grid := s.axes.timeGrid(points[0])
			byEuler := &scenario{study: s, setting: set, grid: grid, sampler: euler, samplingWork: s.eulerWork(grid)}
			byCollapsed := &scenario{study: s, setting: set, grid: grid, sampler: collapsed}
			for i, point := range points {
				if feasible[i].OK {
					byCollapsed.samplingWork = max(byCollapsed.samplingWork, feasible[i].Work)
					byCollapsed.addCell(point, truth)
					continue
				}
				byEuler.addCell(point, truth)
				if s.sampler == collapsed {
					refused = append(refused, refusal{point, feasible[i].Reason})
				}
			}
			for _, sc := range []*scenario{byEuler, byCollapsed} {
				if sc.cells != nil {
					p.Scenarios = append(p.Scenarios, sc.forPlan())
				}
			}
		}
	}
	if s.sampler == collapsed {
		p.Remarks = append(p.Remarks, s.describeSamplers(refused))
	}
	return nil
}

func (sc *scenario) addCell(point study.Point, truth string) {
	threshold := sc.study.axes.threshold(point)
	cell := &study.Cell{
		Point:      point,
		Models:     sc.setting.modelsWithoutLimits,
		Tags:       []string{sc.sampler.String()},
		Definition: []string{truth, sc.study.defineCell(point, sc.sampler)},
		Versions: []design.Version{
			{Name: "stream", Number: simulate.StreamVersion},
			{Name: threshold.Name(), Number: threshold.Version()},
		},
	}
	if rhoInTheory(threshold.Rho) {
		cell.Models = sc.setting.models
	}
	sc.cells = append(sc.cells, cell)
	sc.estimators = append(sc.estimators, threshold)
	sc.cutoffs = append(sc.cutoffs, threshold.Cutoff(sc.grid.Step()))
}

func (sc *scenario) forPlan() study.Scenario {
	s := study.Scenario{
		Cells:     sc.cells,
		Width:     simulate.Lanes,
		NewWorker: sc.newWorker,
		Cost:      time.Duration(min(sc.samplingWork+sc.study.fitWork(len(sc.cells)), 1e18)),
	}
	if size := dataSize(sc.study.observed()); sc.samplingWork > worthStoring*float64(size*len(sc.cells)) {
		s.DataSize = size
	}
	return s
}

// observed returns the number of observed variables.
func (s *Study) observed() int { return len(s.truth.Syntax.Observed) }

// eulerWork returns rough nanoseconds for a replicate's steps.
func (s *Study) eulerWork(g simulate.Grid) float64 {
	p := float64(s.observed())
	return float64(g.N) * (1.1*p + 0.03*p*p)
}

// fitWork returns rough nanoseconds for fitting all candidates under some
// thresholds, which often share their fits.
func (s *Study) fitWork(thresholds int) float64 {
	p := float64(s.observed())
	work := 0.0
	for _, c := range s.set.Candidates {
		q := float64(c.Model.Q())
		work += 5000 + 30*q*q + (p*p*p+q*q*q)/8
	}
	return work * math.Sqrt(float64(thresholds))
}
