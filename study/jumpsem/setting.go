package jumpsem

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/simulate"
	"mcstudy/study"
)

// A setting is the truth at one combination of the design's factors.
type setting struct {
	point study.Point // of the factors' axes
	where string      // " at cross = 0.01", for messages; empty without factors
	truth *simulate.Model
	*theory
}

// resolve builds the truth at the given settings of the factors.
func (s *Study) resolve(c *study.Config, points iter.Seq[study.Point]) error {
	grid := s.plan.Grid[axisFactors:]
	f := &factors{values: make([]float64, len(grid)), used: make([]bool, len(grid))}
	var axes []int
	for a := range grid {
		f.names, axes = append(f.names, grid[a].Name), append(axes, a)
	}
	for point := range points {
		for a := range grid {
			f.values[a] = grid.At(point, a).Number
		}
		set := &setting{point: point, truth: s.source.resolve(f)}
		if len(grid) > 0 {
			set.where = " at " + grid.DescribeAxes(point, axes...)
		}
		if i := slices.Index(f.used, false); i >= 0 {
			_ = c.Root().Get("design").Get("factors").Get(f.names[i]).Errorf("[truth] never uses this factor")
		}
		if err := c.Err(); err != nil {
			return err
		}
		if err := s.checkSteps(set); err != nil {
			return err
		}
		s.settings = append(s.settings, set)
	}
	return nil
}

// checkSteps refuses a truth that the Euler scheme cannot follow. The fewest
// steps are the hardest.
func (s *Study) checkSteps(set *setting) error {
	byNumber := func(a, b study.Level) int { return cmp.Compare(a.Number, b.Number) }
	n := slices.MinFunc(s.plan.Grid[axisN].Levels, byNumber)
	for _, T := range s.plan.Grid[axisT].Levels {
		err := set.truth.CheckStep(simulate.Grid{N: int64(n.Number), T: T.Number})
		if err == nil {
			continue
		}
		place := s.source.table
		if e, ok := errors.AsType[*simulate.StepError](err); ok && e.Block >= 0 {
			place = place.Get("process").List()[e.Block]
		}
		return place.Errorf("with n = %v and T = %v%s: %v", n, T, set.where, err)
	}
	return nil
}

// findCovariances gives each setting a theory that holds its true covariance.
// Neighbours with the same covariance share one.
func (s *Study) findCovariances() error {
	sample := fit.NewSample(s.source.model.Observed)
	var last *theory
	for _, set := range s.settings {
		cov, err := set.truth.Covariance()
		if err != nil {
			return s.source.table.Get("model").Errorf("%v%s", err, set.where)
		}
		if last == nil || !mat.Equal(cov, last.cov) {
			if err := sample.Set(cov, maxSteps); err != nil {
				return s.source.table.Errorf("no model can be fitted to the true covariance%s: %v", set.where, err)
			}
			last = &theory{cov: cov}
		}
		set.theory = last
	}
	return nil
}

// fitTruths fits each candidate to each true covariance. Its error names every
// candidate that cannot be estimated.
func (s *Study) fitTruths() error {
	distinct := slices.CompactFunc(slices.Clone(s.settings), func(a, b *setting) bool { return a.theory == b.theory })
	candidates := s.lineup.candidates
	for _, set := range distinct {
		set.populations, set.errs = make([]*fit.Population, len(candidates)), make([]error, len(candidates))
	}
	parallel(len(distinct)*len(candidates), func(i int) {
		t, m := distinct[i/len(candidates)], i%len(candidates)
		t.populations[m], t.errs[m] = candidates[m].model.Population(t.cov)
	})
	s.lineup.findNesting(distinct[0].mayNest(s.lineup))

	var refusals []error
	for m, c := range candidates {
		if i := slices.IndexFunc(distinct, func(set *setting) bool { return set.errs[m] != nil }); i >= 0 {
			refusals = append(refusals, c.refuse(distinct[i].where, distinct[i].errs[m]))
		}
	}
	if len(refusals) > 0 {
		return errors.Join(refusals...)
	}
	for _, set := range distinct {
		set.describe(s.lineup)
	}
	return nil
}

// refuse places the reason why the candidate cannot be estimated.
func (c *candidate) refuse(where string, err error) error {
	message := fmt.Sprintf("%q cannot be estimated%s: %v", c.name, where, err)
	if e, ok := errors.AsType[*fit.MarkerError](err); ok {
		return c.errorAt(e.Marker, "%s", message)
	}
	return c.text.Errorf("%s", message)
}
