package jumpsem

import (
	"fmt"
	"slices"
	"strings"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/internal/semconfig"
	"mcstudy/study/report"
)

// A sampler is a way to draw a replicate's covariances.
type sampler int

const (
	euler sampler = iota
	collapsed
)

func (s sampler) String() string { return [...]string{"euler", "collapsed"}[s] }

// collapsible says which of some points that share their paths would be collapsed
// if the given sampler were asked for.
func (s *Study) collapsible(set *setting, points []study.Point, asked sampler) ([]simulate.Feasibility, error) {
	if asked == euler {
		return make([]simulate.Feasibility, len(points)), nil
	}
	cutoffs := make([]float64, len(points))
	for i, p := range points {
		cutoffs[i] = s.axes.cutoff(p)
	}
	return set.truth.Linear.Collapse(s.axes.timeGrid(points[0]), cutoffs)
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
		report.Count(len(refused)), report.Plural(int(s.axes.Size()), "cell"),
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
	for _, set := range s.settings {
		for points := range s.axes.sharingPaths(set.point) {
			feasible, err := s.collapsible(set, points, collapsed)
			if err != nil {
				return nil
			}
			steps := s.eulerWork(s.axes.timeGrid(points[0]))
			var stepping, collapsing float64
			for _, f := range feasible {
				if f.OK {
					cells++
					collapsing = max(collapsing, f.Work)
				} else {
					stepping = steps
				}
			}
			withEuler += s.fitWork(len(points)) + steps
			withCollapsed += s.fitWork(len(points)) + stepping + collapsing
		}
	}
	if withEuler < 2*withCollapsed {
		return nil
	}
	return []string{fmt.Sprintf(
		"With -sampler collapsed the run would be roughly %s times as fast. It can serve %s of %s.",
		report.Number(withEuler/withCollapsed, 2), report.Count(cells), report.Plural(int(s.axes.Size()), "cell"))}
}

// method describes the study for its report.
func (s *Study) method() string {
	text := "Each replicate is one path of the latent processes, which are Ornstein-Uhlenbeck processes with " +
		"compound Poisson jumps, simulated by the Euler scheme in n steps of length h = T/n and mapped linearly to " +
		"the observables. An increment is kept if its Euclidean norm is at most D h^rho. With N the number kept " +
		"and C the sum of their outer products divided by N h, " + semconfig.Method(s.criteria) +
		"Standard errors come from the expected information, and true values from each candidate's fit to the " +
		"true covariance."
	if s.sampler == collapsed {
		text += " The collapsed sampler draws N and C without the path: it simulates the steps that hold a jump, " +
			"the totals of spans of other steps, and one Wishart matrix for the variation within the spans."
	}
	return text
}
