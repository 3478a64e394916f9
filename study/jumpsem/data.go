package jumpsem

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"mcstudy/fit/covest"
	"mcstudy/fit/prices"
	"mcstudy/study"
)

// A Reading says how a file became the covariance of a Ranking.
type Reading struct {
	Values prices.Values
	prices.Summary
	*covest.Result
	Rule         Rule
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

// maxJumps is the most jumps that a Reading lists.
const maxJumps = 100_000

// A Jump is an increment that was dropped.
type Jump struct {
	Time   string  // of its end, or its line in a file without times
	Size   float64 // its norm over the cutoff
	Series string  // the one that moved most, in its own volatilities
}

// A Trial is the selection under one of several thresholds.
type Trial struct {
	Rule    Rule
	Dropped float64  // NaN if it keeps too few increments for a covariance
	Ranking *Ranking // only the first has analyses; nil if the covariance is singular
}

// FitData fits the candidates to a file of prices or levels, which is read as
// the config's [data] says. Messages call the file name. If the config's
// [design] lists several thresholds, the first gives the ranking and each gives
// a trial. Its errors are faults of the config or of the file.
func (c *Candidates) FitData(ctx context.Context, name string, file io.Reader) (*Ranking, error) {
	options, rules := decodeData(c.config.Root().Get("data")), decodeRules(c.config.Root().Get("design"))
	if err := c.config.Err(); err != nil {
		return nil, err
	}
	data, err := prices.Read(ctx, name, file, c.lineup.variables, options)
	if err != nil {
		return nil, err
	}
	b, n := c.lineup.newBench(), int64(data.Len())
	t, err := rules[0].apply(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r, err := c.rank(b, t.Cov, t.Kept, n)
	if err != nil {
		return nil, fmt.Errorf("%s, with %d of %d increments kept: %w", name, t.Kept, n, err)
	}
	first := *r // as a trial, it has no reading and no trials of its own
	r.Reading = &Reading{Values: options.Values, Summary: data.Summary, Result: t, Rule: rules[0]}
	if rules[0].D == 0 {
		r.Reading.Standardised = true
		r.Reading.Rule.D = covest.Bipower{}.Threshold(len(data.Names())).D
	}
	for _, d := range t.Largest(maxJumps) {
		r.Reading.Jumps = append(r.Reading.Jumps, Jump{data.Time(d.Row), d.Size, t.MovedMost(d.Row)})
	}
	c.analyze(b, t.Cov, r, t.Observations)
	if len(rules) == 1 {
		return r, nil
	}

	r.Trials = []Trial{{r.Reading.Rule, float64(n - t.Kept), &first}}
	for _, rule := range rules[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		trial := Trial{Rule: rule, Dropped: math.NaN()}
		trial.Rule.D = cmp.Or(rule.D, r.Reading.Rule.D)
		if t, err := rule.apply(data); err == nil {
			trial.Dropped = float64(n - t.Kept)
			trial.Ranking, _ = c.rank(b, t.Cov, t.Kept, n) // A singular trial is shown as undecided.
		}
		r.Trials = append(r.Trials, trial)
	}
	return r, nil
}

func decodeData(v study.Value) prices.Options {
	v.Only("values", "time", "symbol", "price", "every", "gap", "dates")
	o := prices.Options{
		Values: study.DecodeChoice(v.Get("values"), prices.Levels, prices.Prices, prices.Increments),
		Dates:  study.DecodeChoice(v.Get("dates"), prices.UnknownOrder, prices.DayFirst, prices.MonthFirst),
		Symbol: v.Get("symbol").Text(""), Price: v.Get("price").Text(""),
		Every: decodeDuration(v.Get("every")), Gap: decodeDuration(v.Get("gap")),
	}
	for _, column := range v.Get("time").List() {
		o.Time = append(o.Time, column.Text(""))
	}
	return o
}

// decodeDuration decodes text such as "5m". A bare number is refused, as it
// could be seconds or minutes.
func decodeDuration(v study.Value) time.Duration {
	if !v.Present() {
		return 0
	}
	text := ""
	if v.IsString() {
		text = durationUnits.Replace(strings.ToLower(v.Text("")))
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		_ = v.Errorf(`must be a length of time with its unit, such as "30s", "5m" or "1h"`)
	}
	return d
}

// durationUnits shortens the spellings of pandas and of people.
var durationUnits = strings.NewReplacer(" ", "", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"seconds", "s", "second", "s", "secs", "s", "sec", "s", "hours", "h", "hour", "h")

// decodeRules returns the thresholds of a design. A D of zero is the default rule.
func decodeRules(v study.Value) []Rule {
	v.Only(designKeys...)
	var p study.Plan
	p.AddAxis("D", v.Get("D"), func(v study.Value) study.Level {
		if !v.Present() {
			return study.Level{}
		}
		return study.PositiveLevel(0)(v)
	})
	p.AddAxis("rho", v.Get("rho"), study.PositiveLevel(defaultRho))
	T := 1.0
	if list := v.Get("T").List(); len(list) > 0 && v.Get("D").Present() {
		T = study.PositiveLevel(0)(list[0]).Number
	}
	var rules []Rule
	for point := range p.Grid.Points() {
		rules = append(rules, Rule{D: p.Grid.At(point, 0).Number, Rho: p.Grid.At(point, 1).Number, T: T})
	}
	return rules
}
