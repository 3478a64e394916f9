package currentstatus

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/fit/propodds"
	"mcstudy/simulate/survival"
	"mcstudy/study"
	"mcstudy/study/report"
)

// Kind is the config's name for this study.
const Kind = "current-status"

// Limits on a design.
const (
	maxSubjects     = 10_000_000
	maxColumns      = 200 // of margins, of covariates and of measurements
	maxCoefficients = 1000
	maxNumbers      = 500_000_000 // in one sample
)

// The axes of the grid.
const (
	axisN = iota
	axisSigma2
	axisX
)

// xName is the name of the mismeasured covariate's coefficient.
const xName = "x"

// A Study is a checked design, with its truth and its analysis.
type Study struct {
	plan       *study.Plan
	truth      survival.Model // without the design's error variance and law of X
	covariates []string
	options    propodds.Options
}

// Plan returns the study's work, for [study.Run].
func (s *Study) Plan() *study.Plan { return s.plan }

// Load decodes a config. Its errors are of type *[study.ConfigError].
func Load(c *study.Config) (*Study, error) {
	s := &Study{plan: newPlan(c)}
	root := c.Root()
	design := root.Get("design").Required().Only(designKeys...)
	s.plan.AddAxis("n", design.Get("n"), study.CountLevel(2, maxSubjects))
	s.plan.AddAxis("sigma2", design.Get("sigma2"), func(v study.Value) study.Level {
		return study.Level{Number: between(v.Required(), 0, 0, math.Inf(1))}
	})
	s.plan.AddAxis("x", design.Get("x"), func(v study.Value) study.Level {
		return study.Level{Word: study.DecodeChoice(v, lawsOfX...).String()}
	})
	if s.decodeTruth(root.Get("truth")); c.Err() != nil {
		return nil, c.Err()
	}
	s.decodeAnalysis(root.Get("analysis"))
	if root.Get("data").Present() {
		decodeLayout(root.Get("data")) // Only a fit uses it, but a slip should show early.
	}
	s.checkSize(design.Get("n"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	s.addScenarios()
	return s, nil
}

var designKeys = []string{"n", "sigma2", "x"}

var lawsOfX = []survival.Law{survival.Normal, survival.Skew, survival.Uniform}

func newPlan(c *study.Config) *study.Plan {
	c.Root().Get("kind").Required()
	c.Kind(Kind)
	return c.NewPlan("design", "truth", "analysis", "data")
}

// between decodes a number from lo to hi.
func between(v study.Value, def, lo, hi float64) float64 {
	x := v.Float(def)
	if x < lo {
		_ = v.Errorf("must be at least %v, not %v", lo, x)
	} else if x > hi {
		_ = v.Errorf("must be at most %v, not %v", hi, x)
	}
	return x
}

// columns decodes a list that gives a column of the data for each item.
func columns(v study.Value) []study.Value {
	items := v.List()
	if len(items) > maxColumns {
		_ = v.Errorf("has %d items; the limit is %d", len(items), maxColumns)
		return nil
	}
	return items
}

func (s *Study) decodeTruth(v study.Value) {
	v.Required().Only("x", "covariate", "margin", "clayton", "examination", "measurements")
	m := &s.truth
	for _, margin := range columns(v.Get("margin").Required()) {
		margin.Only("intercept", "slope", "missing")
		m.Margins = append(m.Margins, survival.Margin{
			Intercept: margin.Get("intercept").Float(0),
			Slope:     between(margin.Get("slope"), 1, 0, math.Inf(1)),
			Missing:   between(margin.Get("missing"), 0, 0, 0.99),
		})
	}
	x := v.Get("x").Required().Only("effect", "mean", "variance")
	m.X = decodeVariable(x, survival.Normal)
	s.decodeEffect(x.Get("effect"))
	for _, z := range columns(v.Get("covariate")) {
		z.Only("name", "law", "mean", "variance", "effect", "shift")
		name := study.DecodeName(z.Get("name"), s.covariates)
		if slices.Contains(s.columnNames(maxColumns), name) {
			_ = z.Get("name").Errorf("names such as x, w1, time1 and status1 are kept for the other columns of a sample")
		}
		s.covariates = append(s.covariates, name)
		law := study.DecodeChoice(z.Get("law"), slices.Concat(lawsOfX, []survival.Law{survival.Bernoulli})...)
		m.Covariates = append(m.Covariates, survival.Covariate{Variable: decodeVariable(z, law), Shift: z.Get("shift").Float(0)})
		s.decodeEffect(z.Get("effect"))
	}
	m.Clayton = between(v.Get("clayton"), 0, 0, 1000)

	e := v.Get("examination").Required().Only("from", "to", "visits", "separate")
	m.Examination = survival.Examination{
		From: between(e.Get("from").Required(), 0, 0, math.Inf(1)), To: e.Get("to").Required().Float(0),
		Visits: int(study.DecodeInt(e.Get("visits"), 0, 0, maxSubjects)), Separate: e.Get("separate").Bool(false),
	}
	if m.Examination.To <= m.Examination.From {
		_ = e.Get("to").Errorf("must be later than from")
	}
	for _, count := range columns(v.Get("measurements").Required()) {
		m.Measurements = append(m.Measurements, int(study.DecodeInt(count, 1, 1, maxColumns)))
	}
}

func decodeVariable(v study.Value, law survival.Law) survival.Variable {
	if law == survival.Bernoulli {
		if v.Get("variance").Present() {
			_ = v.Get("variance").Errorf("follows from the mean, which is the chance of a 1")
		}
		return survival.Variable{Law: law, Mean: between(v.Get("mean"), 0.5, 0.001, 0.999)}
	}
	return survival.Variable{Law: law, Mean: v.Get("mean").Float(0), SD: math.Sqrt(study.PositiveLevel(1)(v.Get("variance")).Number)}
}

// decodeEffect appends one effect for all margins, or a list's for each.
func (s *Study) decodeEffect(v study.Value) {
	items, margins := v.Required().List(), s.truth.Margins
	if len(items) == 0 || v.IsList() && len(items) != len(margins) {
		_ = v.Errorf("has %d values, but needs one for each of the %d margins, or a single number for all", len(items), len(margins))
		return
	}
	for k := range margins {
		margins[k].Effects = append(margins[k].Effects, items[k%len(items)].Float(0))
	}
}

func (s *Study) decodeAnalysis(v study.Value) {
	v.Only("effects", "algorithm", "known_sigma2")
	s.options = decodeOptions(v)
	s.options.KnownVariance = v.Get("known_sigma2").Bool(false)
	margins := s.truth.Margins
	if slices.ContainsFunc(margins, func(m survival.Margin) bool { return !slices.Equal(m.Effects, margins[0].Effects) }) {
		if v.Get("effects").Present() && !s.options.Specific {
			_ = v.Get("effects").Errorf("the true effects differ between the margins, so shared ones have no true value")
		}
		s.options.Specific = true
	}
	if !s.options.KnownVariance && slices.Max(s.truth.Measurements) == 1 {
		_ = v.Get("known_sigma2").Errorf("must be true, since one measurement a subject cannot estimate the error variance")
	}
}

// decodeOptions decodes the keys that a study and a fit to data share.
func decodeOptions(v study.Value) propodds.Options {
	return propodds.Options{
		Specific: v.Get("effects").Choice("shared", "shared", "specific") == "specific",
		Baseline: study.DecodeChoice(v.Get("algorithm"), propodds.PAVA, propodds.SelfConsistency),
	}
}

func (s *Study) checkSize(n study.Value) {
	if q := len(s.parameters()); q > maxCoefficients {
		_ = n.Errorf("the model has %d coefficients; the limit is %d", q, maxCoefficients)
	}
	perSubject := len(s.truth.Margins)*(3+len(s.covariates)) + slices.Max(s.truth.Measurements) + len(s.parameters())
	for _, l := range s.plan.Grid[axisN].Levels {
		if int(l.Number)*perSubject > maxNumbers {
			_ = n.Errorf("%v subjects need over %s numbers in memory with this truth", l, report.Count(maxNumbers))
		}
	}
}

// columnNames names the columns of a sample with the given number of
// measurements, in the order of sampleColumns.
func (s *Study) columnNames(measurements int) []string {
	var names []string
	for k := range s.truth.Margins {
		names = append(names, fmt.Sprint("time", k+1), fmt.Sprint("status", k+1))
	}
	for j := range measurements {
		names = append(names, fmt.Sprint("w", j+1))
	}
	return append(append(names, s.covariates...), xName)
}

// coefficientNames gives margin-specific names the margin's number: "x:2".
func coefficientNames(names []string, margins int, specific bool) []string {
	if !specific {
		return names
	}
	var all []string
	for k := range margins {
		for _, name := range names {
			all = append(all, fmt.Sprintf("%s:%d", name, k+1))
		}
	}
	return all
}
