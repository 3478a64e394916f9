package jumpsem

import (
	"fmt"
	"slices"
	"strings"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/report"
)

// A sampler is a way to draw a replicate's covariances.
type sampler int

const (
	euler sampler = iota
	collapsed
)

func (s sampler) String() string { return [...]string{"euler", "collapsed"}[s] }

// collapsible says which of some points on the scenario's paths would be collapsed
// if the given sampler were asked for.
func (sc *scenario) collapsible(points []study.Point, asked sampler) ([]simulate.Feasibility, error) {
	all := make([]simulate.Feasibility, len(points))
	if asked == euler {
		return all, nil
	}
	var places []int // of the points that only their cutoffs can rule out
	var cutoffs []float64
	for i, p := range points {
		switch a := sc.study.analysisAt(p); {
		case sc.setting.truth.Linear == nil:
			all[i].Reason = "the truth is not linear and exactly observed"
		case sc.scheme.Substeps > 1:
			all[i].Reason = "the scheme needs substeps"
		case !sc.study.axes.isThreshold(p):
			all[i].Reason = "the estimator is not a threshold"
		case a.robust:
			all[i].Reason = "a criterion needs the increments"
		default:
			places = append(places, i)
			cutoffs = append(cutoffs, a.cutoff)
		}
	}
	if places == nil {
		return all, nil
	}
	byCutoff, err := sc.setting.truth.Linear.Collapse(sc.grid, cutoffs)
	for k, f := range byCutoff {
		all[places[k]] = f
	}
	return all, err
}

// describeSubsteps returns a sentence if any of the scenarios takes substeps that the
// design did not ask for.
func (s *Study) describeSubsteps(scenarios []*scenario) []string {
	cells, most := 0, 0
	for _, sc := range scenarios {
		if sc.scheme.Substeps > 1 && s.axes.substepsAt(sc.cells[0].Point) == 0 {
			cells += len(sc.cells)
			most = max(most, sc.scheme.Substeps)
		}
	}
	if cells == 0 {
		return nil
	}
	return []string{fmt.Sprintf("In %s of %s the Euler scheme takes up to %s substeps in each observed step, so that "+
		"it changes no variance by more than about 2%%. substeps = 1 in [design] gives the plain scheme.",
		report.Count(cells), report.Plural(s.axes.CellCount(), "cell"), report.Count(most))}
}

// A refusal is a cell that could not be collapsed.
type refusal struct {
	point  study.Point
	reason string
}

func (s *Study) describeSamplers(refused []refusal) string {
	if len(refused) == 0 {
		return "Every cell comes from the collapsed sampler, which draws the truncated covariance without a path."
	}
	const maxNamed = 6
	var reasons, cells []string
	for _, r := range refused {
		if !slices.Contains(reasons, r.reason) {
			reasons = append(reasons, r.reason)
		}
		if len(cells) < maxNamed {
			cells = append(cells, s.axes.Describe(r.point))
		}
	}
	if len(refused) > len(cells) {
		cells = append(cells, "and more, which the column sampler of the CSV files marks")
	}
	return fmt.Sprintf("The Euler scheme replaces the collapsed sampler in %s of %s, because %s: %s.",
		report.Count(len(refused)), report.Plural(s.axes.CellCount(), "cell"),
		strings.Join(reasons, " or "), strings.Join(cells, "; "))
}

// adviseOnSampler returns a sentence if the collapsed sampler would at least
// halve the work of an Euler study.
func (s *Study) adviseOnSampler() []string {
	if s.sampler == collapsed {
		return nil
	}
	var withEuler, withCollapsed float64 // rough nanoseconds
	cells := 0                           // that can be collapsed
	for _, points := range s.axes.sharingPaths() {
		sc, err := s.newScenario(points[0])
		if err != nil {
			return nil
		}
		feasible, err := sc.collapsible(points, collapsed)
		if err != nil {
			return nil
		}
		var stepping, collapsing float64
		for _, f := range feasible {
			if f.OK {
				cells++
				collapsing = max(collapsing, f.Work)
			} else {
				stepping = sc.scheme.Work
			}
		}
		withEuler += s.fitWork(len(points)) + sc.scheme.Work
		withCollapsed += s.fitWork(len(points)) + stepping + collapsing
	}
	if withEuler < 2*withCollapsed {
		return nil
	}
	return []string{fmt.Sprintf(
		"With -sampler collapsed the run would be roughly %s times as fast. It can serve %s of %s.",
		report.Number(withEuler/withCollapsed, 2), report.Count(cells), report.Plural(s.axes.CellCount(), "cell"))}
}
