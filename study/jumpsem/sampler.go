package jumpsem

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/report"
)

// A sampler is a way to draw a replicate's truncated covariances.
type sampler int

const (
	euler sampler = iota
	collapsed
)

func (s sampler) String() string { return [...]string{"euler", "collapsed"}[s] }

// A source draws the replicates of one truth and grid.
type source interface {
	Run(context.Context, simulate.Batch, func(i int, byCutoff []simulate.Truncated)) error
}

func (s sampler) new(m *simulate.Model, g simulate.Grid, k simulate.Kernel) (source, error) {
	if s == collapsed {
		return simulate.NewCollapsed(m, g, k)
	}
	return simulate.NewEuler(m, g, k)
}

// verdicts says which of some points that share their paths would be collapsed
// if the given sampler were asked for.
func (s *Study) verdicts(set *setting, points []study.Point, asked sampler) ([]simulate.Feasibility, error) {
	if asked == euler {
		return make([]simulate.Feasibility, len(points)), nil
	}
	cutoffs := make([]float64, len(points))
	for i, p := range points {
		cutoffs[i] = s.cutoffAt(p)
	}
	return set.truth.Collapse(s.gridAt(points[0]), cutoffs)
}

// eulerWork returns rough nanoseconds for a replicate's steps.
func (s *Study) eulerWork(g simulate.Grid) float64 {
	p := float64(len(s.lineup.variables))
	return float64(g.N) * (1.1*p + 0.03*p*p)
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
	var reasons, cells []string
	for _, r := range refused {
		if !slices.Contains(reasons, r.reason) {
			reasons = append(reasons, r.reason)
		}
		if len(cells) < 6 {
			cells = append(cells, s.plan.Grid.Describe(r.point))
		}
	}
	if len(refused) > len(cells) {
		cells = append(cells, "and more, which the column sampler of the CSV files marks")
	}
	return fmt.Sprintf("The Euler scheme replaces the collapsed sampler in %s of %s, because %s: %s.", report.Count(len(refused)),
		report.Plural(int(s.plan.Grid.Size()), "cell"), strings.Join(reasons, " or "), strings.Join(cells, "; "))
}

// adviseOnSampler returns a sentence if the collapsed sampler would at least
// halve the work of an Euler study.
func (s *Study) adviseOnSampler() []string {
	if s.sampler == collapsed {
		return nil
	}
	var now, then float64
	served := 0
	for _, set := range s.settings {
		for points := range s.sharingPaths(set) {
			verdicts, err := s.verdicts(set, points, collapsed)
			if err != nil {
				return nil
			}
			var stepping, collapsing float64
			for _, v := range verdicts {
				if v.OK {
					served, collapsing = served+1, max(collapsing, v.Work)
				} else {
					stepping = s.eulerWork(s.gridAt(points[0]))
				}
			}
			now += s.fitWork(len(points)) + s.eulerWork(s.gridAt(points[0]))
			then += s.fitWork(len(points)) + stepping + collapsing
		}
	}
	if now < 2*then {
		return nil
	}
	return []string{fmt.Sprintf("With -sampler collapsed the run would be roughly %s times as fast. It can serve %s of %s.",
		report.Number(now/then, 2), report.Count(served), report.Plural(int(s.plan.Grid.Size()), "cell"))}
}

// method describes the study for its report.
func (s *Study) method() string {
	text := "Each replicate is one path of the latent processes, which are Ornstein-Uhlenbeck processes with compound Poisson jumps, " +
		"simulated by the Euler scheme in n steps of length h = T/n and mapped linearly to the observables. " +
		"An increment is kept if its Euclidean norm is at most D h^rho. With N the number kept and C the sum of their outer products divided by N h, " +
		fitMethod + "Standard errors come from the expected information, and true values from each candidate's fit to the true covariance."
	if s.sampler == collapsed {
		text += " The collapsed sampler draws N and C without the path: it simulates the steps that hold a jump, the totals of blocks of other steps, " +
			"and one Wishart matrix for the variation within the blocks."
	}
	return text
}

const fitMethod = "each candidate maximises the quasi-log-likelihood H = -N/2 (log det Sigma + tr(Sigma^-1 C)) over its q parameters. " +
	"The criteria are QAIC = -2H + 2q and QBIC = -2H + q log n (Kusano and Uchida, arXiv 2604.12093). "
