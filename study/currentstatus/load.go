package currentstatus

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/fit/propodds"
	"mcstudy/simulate/survival"
	"mcstudy/study"
	"mcstudy/study/config"
	"mcstudy/study/report"
)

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
	decodeHeading(c)
	s := &Study{plan: c.NewPlan(keys...)}
	root := c.Root()
	design := root.Get("design").Required().Only(designKeys...)
	s.plan.AddAxis("n", design.Get("n"), study.CountLevel(2, maxSubjects))
	s.plan.AddAxis("sigma2", design.Get("sigma2"), func(v study.Value) study.Level {
		return study.Level{Number: v.Required().FloatBetween(0, 0, math.Inf(1))}
	})
	s.plan.AddAxis("x", design.Get("x"), func(v study.Value) study.Level {
		return study.Level{Word: config.Choose(v, lawsOfX...).String()}
	})
	s.decodeTruth(root.Get("truth"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	s.decodeAnalysis(root.Get("analysis"))
	if root.Get("data").Present() {
		decodeLayout(root.Get("data")) // Only a fit uses it, but a mistake should show early.
	}
	s.checkSize(design.Get("n"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	s.addScenarios()
	return s, nil
}

// The keys of a config, besides those that all kinds share, and of its [design].
var (
	keys       = []string{"design", "truth", "analysis", "data"}
	designKeys = []string{"n", "sigma2", "x"}
)

var lawsOfX = []survival.Law{survival.Normal, survival.Skew, survival.Uniform}

// decodeHeading checks the kind and the top-level keys, and returns the title.
func decodeHeading(c *study.Config) string {
	c.Root().Get("kind").Required()
	c.Kind(kindName)
	title, _ := c.Heading(keys...)
	return title
}

// columns decodes a list that gives a column of the data for each item.
func columns(v study.Value) []study.Value {
	items := v.List()
	if len(items) > maxColumns {
		v.Failf("has %d items; the limit is %d", len(items), maxColumns)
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
			Slope:     margin.Get("slope").FloatBetween(1, 0, math.Inf(1)),
			Missing:   margin.Get("missing").FloatBetween(0, 0, 0.99),
		})
	}
	x := v.Get("x").Required().Only("effect", "mean", "variance")
	m.X = decodeVariable(x, survival.Normal)
	s.decodeEffect(x.Get("effect"))
	for _, z := range columns(v.Get("covariate")) {
		z.Only("name", "law", "mean", "variance", "effect", "shift")
		name := z.Get("name").Name(s.covariates)
		if slices.Contains(s.columnNames(maxColumns), name) {
			z.Get("name").Failf("names such as x, w1, time1 and status1 are kept for the other columns of a sample")
		}
		s.covariates = append(s.covariates, name)
		law := config.Choose(z.Get("law"), slices.Concat(lawsOfX, []survival.Law{survival.Bernoulli})...)
		covariate := survival.Covariate{Variable: decodeVariable(z, law), Shift: z.Get("shift").Float(0)}
		m.Covariates = append(m.Covariates, covariate)
		s.decodeEffect(z.Get("effect"))
	}
	m.Clayton = v.Get("clayton").FloatBetween(0, 0, 1000)

	e := v.Get("examination").Required().Only("from", "to", "visits", "separate")
	m.Examination = survival.Examination{
		From:     e.Get("from").Required().FloatBetween(0, 0, math.Inf(1)),
		To:       e.Get("to").Required().Float(0),
		Visits:   int(e.Get("visits").IntBetween(0, 0, maxSubjects)),
		Separate: e.Get("separate").Bool(false),
	}
	if m.Examination.To <= m.Examination.From {
		e.Get("to").Failf("must be later than from")
	}
	for _, count := range columns(v.Get("measurements").Required()) {
		m.Measurements = append(m.Measurements, int(count.IntBetween(1, 1, maxColumns)))
	}
}

func decodeVariable(v study.Value, law survival.Law) survival.Variable {
	if law == survival.Bernoulli {
		if v.Get("variance").Present() {
			v.Get("variance").Failf("follows from the mean, which is the chance of a 1")
		}
		return survival.Variable{Law: law, Mean: v.Get("mean").FloatBetween(0.5, 0.001, 0.999)}
	}
	return survival.Variable{Law: law, Mean: v.Get("mean").Float(0), SD: math.Sqrt(v.Get("variance").Positive(1))}
}

// decodeEffect appends one effect for all margins, or a list's for each.
func (s *Study) decodeEffect(v study.Value) {
	items, margins := v.Required().List(), s.truth.Margins
	if len(items) == 0 || v.IsList() && len(items) != len(margins) {
		v.Failf("has %d values, but needs one for each of the %d margins, or a single number for all",
			len(items), len(margins))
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
	differs := func(m survival.Margin) bool { return !slices.Equal(m.Effects, margins[0].Effects) }
	if slices.ContainsFunc(margins, differs) {
		if v.Get("effects").Present() && !s.options.Specific {
			v.Get("effects").Failf("the true effects differ between the margins, so shared ones have no true value")
		}
		s.options.Specific = true
	}
	if !s.options.KnownVariance && slices.Max(s.truth.Measurements) == 1 {
		v.Get("known_sigma2").Failf("must be true, since one measurement a subject cannot estimate the error variance")
	}
}

// decodeOptions decodes the keys that a study and a fit to data share.
func decodeOptions(v study.Value) propodds.Options {
	return propodds.Options{
		Specific: v.Get("effects").Choice("shared", "shared", "specific") == "specific",
		Baseline: config.Choose(v.Get("algorithm"), propodds.PAVA, propodds.SelfConsistency),
	}
}

func (s *Study) checkSize(n study.Value) {
	if q := len(s.parameters()); q > maxCoefficients {
		n.Failf("the model has %d coefficients; the limit is %d", q, maxCoefficients)
	}
	perSubject := len(s.truth.Margins)*(3+len(s.covariates)) + slices.Max(s.truth.Measurements) + len(s.parameters())
	for _, l := range s.plan.Grid[axisN].Levels {
		if int(l.Number)*perSubject > maxNumbers {
			n.Failf("%v subjects need over %s numbers in memory with this truth", l, report.Count(maxNumbers))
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
