package currentstatus

import (
	"math"
	"slices"

	"mcstudy/simulate/survival"
	"mcstudy/study"
	"mcstudy/study/config"
	"mcstudy/study/internal/factor"
	"mcstudy/study/report"
)

// A truthDecoder reads [truth] at one setting of the factors.
type truthDecoder struct {
	factors *factor.Values
	model   survival.Model
}

// addTruth appends the truth at one setting of the factors. It also sets the names
// and margins of the covariates, which are the same at every setting.
func (s *Study) addTruth(v study.Value, values *factor.Values) {
	v.Required().Only("x", "covariate", "margin", "clayton", "examination", "measurements")
	d := &truthDecoder{factors: values}
	m := &d.model
	var everyMargin []int
	for k, margin := range columns(v.Get("margin").Required()) {
		margin.Only("intercept", "slope", "missing")
		everyMargin = append(everyMargin, k)
		m.Margins = append(m.Margins, survival.Margin{
			Intercept: d.factors.Number(margin.Get("intercept"), 0),
			Slope:     d.between(margin.Get("slope"), 1, 0, math.Inf(1)),
			Missing:   d.between(margin.Get("missing"), 0, 0, 0.99),
		})
	}
	x := v.Get("x").Required().Only("effect", "mean", "variance", "delay")
	m.X = d.variable(x, survival.Normal)
	d.addEffect(x.Get("effect"), everyMargin)
	delays := []float64{d.factors.Number(x.Get("delay"), 0)}

	s.covariates = nil
	reserved := s.columnNames(len(m.Margins), maxColumns)
	byMargin := make([][]int, len(m.Margins))
	for j, z := range columns(v.Get("covariate")) {
		z.Only("name", "law", "mean", "variance", "effect", "shift", "delay", "margins")
		name := z.Get("name").Name(s.covariates)
		if slices.Contains(reserved, name) {
			z.Get("name").Failf("names such as x, w1, time1 and status1 are kept for the other columns of a sample")
		}
		s.covariates = append(s.covariates, name)
		law := config.Choose(z.Get("law"), slices.Concat(continuousLaws, []survival.Law{survival.Bernoulli})...)
		covariate := survival.Covariate{Variable: d.variable(z, law), Shift: d.factors.Number(z.Get("shift"), 0)}
		m.Covariates = append(m.Covariates, covariate)
		margins := decodeMargins(z.Get("margins"), everyMargin)
		for _, k := range margins {
			byMargin[k] = append(byMargin[k], j)
		}
		d.addEffect(z.Get("effect"), margins)
		delays = append(delays, d.factors.Number(z.Get("delay"), 0))
	}
	if slices.ContainsFunc(byMargin, func(list []int) bool { return len(list) < len(s.covariates) }) {
		s.options.Covariates = byMargin
	}
	m.Clayton = d.between(v.Get("clayton"), 0, 0, 1000)
	m.Examination = d.examination(v.Get("examination"))
	if slices.ContainsFunc(delays, func(delay float64) bool { return delay != 0 }) {
		m.Examination.Delays = delays
	}
	for _, count := range columns(v.Get("measurements").Required()) {
		m.Measurements = append(m.Measurements, d.count(count, 1, maxColumns))
	}
	values.RequireUsed()
	s.truths = append(s.truths, *m)
}

// decodeMargins returns the margins that have a covariate, from 0.
func decodeMargins(v study.Value, all []int) (margins []int) {
	if !v.Present() || len(all) == 0 {
		return all
	}
	for _, item := range columns(v) {
		k := int(item.IntBetween(1, 1, int64(len(all)))) - 1
		if slices.Contains(margins, k) {
			item.Failf("margin %d is listed twice", k+1)
		}
		margins = append(margins, k)
	}
	return margins
}

func (d *truthDecoder) examination(v study.Value) survival.Examination {
	v.Required().Only("from", "to", "visits", "separate")
	e := survival.Examination{
		From:     d.between(v.Get("from").Required(), 0, 0, math.Inf(1)),
		To:       d.factors.Number(v.Get("to").Required(), 0),
		Visits:   d.count(v.Get("visits"), 0, maxSubjects),
		Separate: v.Get("separate").Bool(false),
	}
	if e.To <= e.From {
		v.Get("to").Failf("must be later than from%s", d.factors.Where())
	}
	return e
}

func (d *truthDecoder) variable(v study.Value, law survival.Law) survival.Variable {
	if law == survival.Bernoulli {
		if v.Get("variance").Present() {
			v.Get("variance").Failf("follows from the mean, which is the chance of a 1")
		}
		return survival.Variable{Law: law, Mean: d.between(v.Get("mean"), 0.5, 0.001, 0.999)}
	}
	variance := d.factors.Number(v.Get("variance"), 1)
	if variance <= 0 {
		v.Get("variance").Failf("must be positive, not %v%s", variance, d.factors.Where())
	}
	return survival.Variable{Law: law, Mean: d.factors.Number(v.Get("mean"), 0), SD: math.Sqrt(variance)}
}

// addEffect gives every margin one more effect. The given margins take one number, or
// a list's in turn, and the others zero.
func (d *truthDecoder) addEffect(v study.Value, margins []int) {
	all := d.model.Margins
	for k := range all {
		all[k].Effects = append(all[k].Effects, 0)
	}
	items := v.Required().List()
	if len(items) == 0 || v.IsList() && len(items) != len(margins) {
		v.Failf("has %d values, but needs one for each of the %d margins, or a single number for all",
			len(items), len(margins))
		return
	}
	for i, k := range margins {
		all[k].Effects[len(all[k].Effects)-1] = d.factors.Number(items[i%len(items)], 0)
	}
}

// between decodes a number from lo to hi.
func (d *truthDecoder) between(v study.Value, def, lo, hi float64) float64 {
	x := d.factors.Number(v, def)
	v.CheckBetween(x, lo, hi)
	return x
}

// count decodes a whole number from lo, which is the default, to hi.
func (d *truthDecoder) count(v study.Value, lo, hi int64) int {
	if !v.IsString() {
		return int(v.IntBetween(lo, lo, hi))
	}
	x := d.factors.Number(v, float64(lo))
	if x != math.Trunc(x) || x < float64(lo) || x > float64(hi) {
		v.Failf("is %v%s, but must be a whole number from %d to %s", x, d.factors.Where(), lo, report.Count(hi))
		return int(lo)
	}
	return int(x)
}
