package jumpsem

import (
	"fmt"
	"slices"
	"strings"

	"mcstudy/fit/covest"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/report"
)

// Kind is the config's name for this study.
const Kind = "jump-sem"

const (
	maxSteps     = 1e12          // the largest n
	maxEstimates = 50_000_000    // cells times parameters; each takes about 100 bytes
	maxNumbers   = 1_000_000_000 // in the truths and their fits
)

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
	sampler  sampler // the one asked for
	source   *truthSource
	lineup   *lineup
	settings []*setting // in the order of the factors' grid
}

// Plan returns the study's work, for [study.Run].
func (s *Study) Plan() *study.Plan { return s.plan }

// Load decodes a config, and refuses a study that cannot give a meaningful
// table. Its errors are of type *[study.ConfigError].
func Load(c *study.Config, kernel simulate.Kernel) (*Study, error) {
	s, err := decode(c, kernel)
	if err == nil {
		err = s.prepare(c)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// decode reads the design and the truth's structure.
func decode(c *study.Config, kernel simulate.Kernel) (*Study, error) {
	s := &Study{plan: newPlan(c), kernel: kernel}
	root := c.Root()
	if !root.Get("truth").Present() && root.Get("candidate").Present() {
		_ = root.Get("truth").Errorf(`is missing, and a study needs one; "mcstudy fit" fits the candidates to data without it`)
	}
	s.sampler = study.DecodeChoice(root.Get("sampler"), euler, collapsed)
	decodeDesign(s.plan, root.Get("design"))
	s.source = decodeTruth(root.Get("truth"))
	decodeData(root.Get("data")) // Only a fit uses it, but a slip should show early.
	return s, c.Err()
}

// prepare adds the candidates and the plan's work. If it fails because a
// candidate cannot be estimated, the lineup is set and the theories say why.
func (s *Study) prepare(c *study.Config) error {
	candidates := decodeCandidates(c.Root().Get("candidate"))
	if err := c.Err(); err != nil {
		return err
	}
	if err := s.checkSize(c, candidates); err != nil {
		return err
	}
	if err := s.resolve(c, s.plan.Grid[axisFactors:].Points()); err != nil {
		return err
	}
	lineup, err := newLineup(candidates, s.source.model.Observed, "the truth")
	if err != nil {
		return err
	}
	if err := s.findCovariances(); err != nil {
		return err
	}
	s.lineup = lineup
	if err := s.fitTruths(); err != nil {
		return err
	}
	if err := s.addScenarios(); err != nil {
		return err
	}
	c.DecodePublished(s.plan, decodeDesign)
	return c.Err()
}

func newPlan(c *study.Config) *study.Plan {
	c.Kind(Kind)
	return c.NewPlan("sampler", "design", "truth", "candidate", "published", "data")
}

// checkSize refuses a study whose truths or summaries would not fit in memory.
func (s *Study) checkSize(c *study.Config, candidates []*candidate) error {
	p := len(s.source.model.Observed)
	parameters, numbers := 0, p*p // numbers are those kept for each setting of the factors
	for _, c := range candidates {
		parameters, numbers = parameters+c.parsed.Free, numbers+2*c.parsed.Free*c.parsed.Free
	}
	for _, block := range s.source.table.Get("process").List() {
		k := len(block.Get("of").List())
		numbers += 2 * k * k
	}
	if settings := int(s.plan.Grid[axisFactors:].Size()); settings > 1 && settings*numbers > maxNumbers {
		return c.Root().Get("design").Get("factors").Errorf("%s of models this large need over %d GB of memory; the limit here is %s",
			report.Plural(settings, "setting"), 8*maxNumbers/1_000_000_000, report.Count(max(maxNumbers/numbers, 1)))
	}
	if cells := int(s.plan.Grid.Size()); cells*parameters > maxEstimates {
		return c.Root().Get("design").Errorf("%s with %s in all make %s rows of estimates; the limit is %s",
			report.Plural(cells, "cell"), report.Plural(parameters, "parameter"), report.Count(cells*parameters), report.Count(maxEstimates))
	}
	return nil
}

var designKeys = []string{"n", "T", "D", "rho", "factors"}

func decodeDesign(p *study.Plan, v study.Value) {
	v.Required().Only(designKeys...)
	anyNumber := func(v study.Value) study.Level { return study.Level{Number: v.Float(0)} }
	p.AddAxis("n", v.Get("n"), study.CountLevel(1, maxSteps))
	p.AddAxis("T", v.Get("T"), study.PositiveLevel(1))
	p.AddAxis("D", v.Get("D"), study.PositiveLevel(0))
	p.AddAxis("rho", v.Get("rho"), func(v study.Value) study.Level { return study.Level{Number: v.Float(defaultRho)} })
	for _, name := range v.Get("factors").Keys() {
		factor := v.Get("factors").Get(name)
		taken := slices.ContainsFunc(p.Grid, func(a study.Axis) bool { return a.Name == name })
		if taken || name == "" || name == "sampler" || study.IsColumn(name) || slices.Contains(jumpMeasures.Names, strings.TrimSuffix(name, "_mcse")) || slices.Contains(criteria, name) {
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

const defaultRho = covest.DefaultRho
