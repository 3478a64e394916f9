package jumpsem

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/simulate"
	"mcstudy/study"
)

// Kind is the config's name for this study.
const Kind = "jump-sem"

// maxSteps is the largest n.
const maxSteps = 1e12

// The axes of the grid. The design's factors follow them.
const (
	axisN = iota
	axisT
	axisD
	axisRho
	axisFactors
)

// A Study is a checked design, with its truth and its candidates.
type Study struct {
	plan     *study.Plan
	kernel   simulate.Kernel
	lineup   *lineup
	settings []*setting // in the order of the factors' grid
}

// A setting is the truth at one combination of the design's factors.
type setting struct {
	point study.Point // of the factors' axes
	where string      // " at cross = 0.01", for messages; empty without factors
	truth *simulate.Model
	*theory
}

// Plan returns the study's work, for [study.Run].
func (s *Study) Plan() *study.Plan { return s.plan }

// Load decodes a config, and refuses a study that cannot give a meaningful
// table. Its errors are of type *[study.ConfigError].
func Load(c *study.Config, kernel simulate.Kernel) (*Study, error) {
	c.Kind(Kind)
	s := &Study{plan: c.NewPlan(sections...), kernel: kernel}
	root := c.Root()
	decodeDesign(s.plan, root.Get("design"))
	truth := decodeTruth(root.Get("truth"))
	candidates := decodeCandidates(root.Get("candidate"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	var err error
	if s.lineup, err = newLineup(candidates, truth.model.Observed, "the truth"); err != nil {
		return nil, err
	}
	if err := s.resolve(c, truth); err != nil {
		return nil, err
	}
	if err := s.fitTruths(); err != nil {
		return nil, err
	}
	s.addScenarios()
	c.DecodePublished(s.plan)
	if err := c.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// sections are the top-level keys of this kind.
var sections = []string{"design", "truth", "candidate", "published"}

func decodeDesign(p *study.Plan, v study.Value) {
	v.Required().Only("n", "T", "D", "rho", "factors")
	anyNumber := func(v study.Value) study.Level { return study.Level{Number: v.Float(0)} }
	p.AddAxis("n", v.Get("n"), study.CountLevel(1, maxSteps))
	p.AddAxis("T", v.Get("T"), study.PositiveLevel(1))
	p.AddAxis("D", v.Get("D"), study.PositiveLevel(0))
	p.AddAxis("rho", v.Get("rho"), rhoLevel)
	for _, name := range v.Get("factors").Keys() {
		factor := v.Get("factors").Get(name)
		taken := slices.ContainsFunc(p.Grid, func(a study.Axis) bool { return a.Name == name })
		if taken || name == "" || study.IsColumn(name) || slices.Contains(jumpMeasures.Names, name) || slices.Contains(criteria, name) {
			_ = factor.Errorf("the results have a column of this name already; give the factor another")
		}
		p.AddAxis(name, factor, anyNumber)
	}
	var outside []string
	for _, l := range p.Grid[axisRho].Levels {
		if !inTheory(l.Number) {
			outside = append(outside, l.String())
		}
	}
	if len(outside) > 0 {
		p.Remarks = append(p.Remarks, fmt.Sprintf("rho = %s is outside [1/3, 1/2), the range that the paper's theory covers.", list(outside)))
	}
}

func rhoLevel(v study.Value) study.Level { return study.Level{Number: v.Float(0.4)} }

// resolve builds the truth at each setting of the factors. Settings with the
// same covariance as the one before share its theory.
func (s *Study) resolve(c *study.Config, source *truthSource) error {
	grid := s.plan.Grid[axisFactors:]
	f := &factors{values: make([]float64, len(grid)), used: make([]bool, len(grid))}
	for _, a := range grid {
		f.names = append(f.names, a.Name)
	}
	var last *theory
	for point := range grid.Points() {
		var where []string
		for a := range grid {
			f.values[a] = grid.At(point, a).Number
			where = append(where, fmt.Sprintf("%s = %v", grid[a].Name, grid.At(point, a)))
		}
		set := &setting{point: point, truth: source.resolve(f)}
		if len(where) > 0 {
			set.where = " at " + strings.Join(where, ", ")
		}
		if i := slices.Index(f.used, false); i >= 0 {
			_ = c.Root().Get("design").Get("factors").Get(f.names[i]).Errorf("[truth] never uses this factor")
		}
		if err := c.Err(); err != nil {
			return err
		}
		cov, err := s.checkTruth(c, source, set)
		if err != nil {
			return err
		}
		if last == nil || !mat.Equal(cov, last.cov) {
			n := len(s.lineup.candidates)
			last = &theory{cov: cov, populations: make([]*fit.Population, n), errs: make([]error, n)}
		}
		set.theory = last
		s.settings = append(s.settings, set)
	}
	return nil
}

// checkTruth returns the true covariance of a setting that can be simulated.
func (s *Study) checkTruth(_ *study.Config, source *truthSource, set *setting) (*mat.SymDense, error) {
	cov, err := set.truth.Covariance()
	if err != nil {
		return nil, source.table.Get("model").Errorf("%v%s", err, set.where)
	}
	if err := fit.NewSample(s.lineup.variables).Set(cov, maxSteps); err != nil {
		return nil, source.table.Errorf("no model can be fitted to the true covariance%s: %v", set.where, err)
	}
	return cov, nil
}

// fitTruths fits each candidate to each true covariance.
func (s *Study) fitTruths() error {
	distinct := slices.CompactFunc(slices.Clone(s.settings), func(a, b *setting) bool { return a.theory == b.theory })
	candidates := s.lineup.candidates
	parallel(len(distinct)*len(candidates), func(i int) {
		t, m := distinct[i/len(candidates)], i%len(candidates)
		t.populations[m], t.errs[m] = candidates[m].model.Population(t.cov)
	})
	for _, set := range distinct {
		for m, c := range candidates {
			if set.errs[m] != nil {
				return c.text.Errorf("%q cannot be estimated%s: %v", c.name, set.where, set.errs[m])
			}
		}
	}
	first := distinct[0].populations
	s.lineup.findNesting(func(small, big int) bool { return first[big].Discrepancy <= first[small].Discrepancy+1e-8 })
	for _, set := range distinct {
		set.describe(s.lineup)
	}
	return nil
}
