package datafit

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"mcstudy/fit/covest"
	"mcstudy/fit/prices"
	"mcstudy/fit/selection"
	"mcstudy/study"
	"mcstudy/study/design"
	"mcstudy/study/internal/semconfig"
)

// A DataSummary says how a file became the covariance of a Ranking.
type DataSummary struct {
	Values prices.Values
	prices.Summary
	Rule         Rule
	Cutoff       float64
	Standardised bool   // the cutoff applies to the series over their volatilities
	Jumps        []Jump // the largest, in time order
}

// A Rule is a threshold and the time that the data cover. A D of zero is the bipower rule.
type Rule struct{ D, Rho, T float64 }

func (r Rule) apply(data *prices.Data) (*covest.Result, error) {
	if r.D == 0 {
		return covest.Apply(covest.Bipower{Rho: r.Rho}, data.Table, r.T)
	}
	return covest.Apply(covest.Threshold{D: r.D, Rho: r.Rho}, data.Table, r.T)
}

// maxJumps is the most jumps that a DataSummary lists.
const maxJumps = 100_000

// A Jump is an increment that was dropped.
type Jump struct {
	Time   string  // of its end, or its line in a file without times
	Size   float64 // its norm over the cutoff
	Series string  // the one that moved most, in its own volatilities
}

// A ThresholdResult is the selection under one of several thresholds.
type ThresholdResult struct {
	Rule    Rule
	Dropped float64  // NaN if it keeps too few increments for a covariance
	Ranking *Ranking // nil if the covariance is singular
}

// fitData fits the candidates to a file of prices or levels, which is read as the
// config's [data] says. If its [design] lists several thresholds, the first gives
// the ranking, and each gives a ThresholdResult.
func (f *fitter) fitData(ctx context.Context, c *study.Config, in study.Input) (*Ranking, error) {
	options := semconfig.Data(c.Root().Get("data"))
	rules := decodeRules(c.Root().Get("design"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	data, err := prices.Read(ctx, in.Name, in, f.set.Variables(), options)
	if err != nil {
		return nil, err
	}
	n := int64(data.Len())
	e, err := rules[0].apply(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	r, err := f.rank(e.Cov, e.Kept, n)
	if err != nil {
		return nil, fmt.Errorf("%s, with %d of %d increments kept: %w", in.Name, e.Kept, n, err)
	}
	f.analyze(r, e.Cov, e.Observations)
	first := *r // without a summary or thresholds of its own
	r.Data = summarise(data, options, rules[0], e)
	if len(rules) == 1 {
		return r, nil
	}

	r.Thresholds = []ThresholdResult{{r.Data.Rule, float64(n - e.Kept), &first}}
	for _, rule := range rules[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result := f.tryRule(data, rule)
		result.Rule.D = cmp.Or(rule.D, r.Data.Rule.D)
		r.Thresholds = append(r.Thresholds, result)
	}
	return r, nil
}

func summarise(data *prices.Data, o prices.Options, rule Rule, e *covest.Result) *DataSummary {
	s := &DataSummary{Values: o.Values, Summary: data.Summary, Rule: rule, Cutoff: e.Cutoff}
	if rule.D == 0 {
		s.Standardised = true
		s.Rule.D = covest.Bipower{}.Threshold(len(data.Names())).D
	}
	for _, d := range e.Largest(maxJumps) {
		s.Jumps = append(s.Jumps, Jump{data.Time(d.Row), d.Size, e.MovedMost(d.Row)})
	}
	return s
}

// tryRule selects under a further threshold. One that leaves no covariance to fit
// is shown as undecided.
func (f *fitter) tryRule(data *prices.Data, rule Rule) ThresholdResult {
	result := ThresholdResult{Rule: rule, Dropped: math.NaN()}
	e, err := rule.apply(data)
	if err != nil {
		return result
	}
	n := int64(data.Len())
	result.Dropped = float64(n - e.Kept)
	result.Ranking, err = f.rank(e.Cov, e.Kept, n)
	if err == nil && selection.AnyNeeds(f.criteria, selection.Effective) {
		w := f.workspace
		for m := range result.Ranking.Models {
			result.Ranking.Models[m].Inputs.Effective = w.Fitters[m].Effective(w.Sample, &w.Results[m], e.Observations)
		}
	}
	return result
}

// selected returns the name of the model that a criterion selects.
func (t *ThresholdResult) selected(c *selection.Criterion) string {
	if t.Ranking == nil {
		return design.Undecided
	}
	return t.Ranking.Selected(c)
}

// lead returns by how much the selected model's criterion is below the next.
func (t *ThresholdResult) lead(c *selection.Criterion) float64 {
	if t.selected(c) == design.Undecided || len(t.Ranking.Models) < 2 {
		return math.NaN()
	}
	models := t.Ranking.sortedBy(c)
	return models[1].Value(c) - models[0].Value(c)
}

// decodeRules returns the thresholds of a design. A D of zero is the default rule.
func decodeRules(v study.Value) []Rule {
	v.Only(semconfig.DesignKeys...)
	factors := []study.Level{{}}
	T := 1.0
	if v.Get("D").Present() {
		factors = study.DecodeLevels(v.Get("D"), study.PositiveLevel(0), 1)
		if list := v.Get("T").List(); len(list) > 0 {
			T = list[0].Positive(1)
		}
	}
	exponents := study.DecodeLevels(v.Get("rho"), study.PositiveLevel(covest.DefaultRho), float64(len(factors)))
	var rules []Rule
	for _, D := range factors {
		for _, rho := range exponents {
			rules = append(rules, Rule{D: D.Number, Rho: rho.Number, T: T})
		}
	}
	return rules
}
