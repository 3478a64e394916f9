package currentstatus

import (
	"errors"
	"io"
	"math"
	"slices"

	"mcstudy/fit/propodds"
	"mcstudy/internal/datafile"
	"mcstudy/study"
)

// A layout is the [data] table: which columns hold what, and how to fit them.
type layout struct {
	times, statuses, measurements, covariates []string
	options                                   propodds.Options
}

func decodeLayout(v study.Value) *layout {
	v.Required().Only("times", "statuses", "measurements", "covariates", "effects", "algorithm", "sigma2")
	l := &layout{options: decodeOptions(v)}
	var taken []string
	names := func(key string) []string {
		list := v.Get(key)
		if list.IsEmpty() {
			return nil
		}
		first := len(taken)
		for _, item := range columns(list) {
			taken = append(taken, item.Name(taken))
		}
		return slices.Clone(taken[first:])
	}
	v.Get("statuses").Required().List()
	l.statuses = names("statuses")
	l.measurements = names("measurements")
	l.covariates = names("covariates")
	for _, item := range columns(v.Get("times").Required()) {
		l.times = append(l.times, item.Name(taken)) // Margins may share a time.
	}
	if len(l.times) == 1 && len(l.statuses) > 0 {
		l.times = slices.Repeat(l.times, len(l.statuses))
	} else if len(l.times) != len(l.statuses) {
		v.Get("times").Failf("names %d columns, but needs one for each of the %d statuses, or one for all",
			len(l.times), len(l.statuses))
	}
	if len(l.measurements) > 0 && slices.Contains(l.covariates, xName) {
		v.Get("covariates").Failf("%q names the coefficient of the measurements; rename that column", xName)
	}
	if sigma2 := v.Get("sigma2"); sigma2.Present() {
		l.options.KnownVariance, l.options.Sigma2 = true, sigma2.FloatBetween(0, 0, math.Inf(1))
		if len(l.measurements) == 0 {
			sigma2.Failf("applies only with measurements")
		}
	}
	return l
}

// names returns the name of each column in use, once.
func (l *layout) names() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.times, l.statuses, l.measurements,
		l.covariates))))
}

// FitData applies the estimators to a CSV file with a row for each subject,
// whose columns the config's [data] table names. name is used in error messages.
// Its errors are faults of the config or of the file.
func FitData(c *study.Config, name string, file io.Reader) (*Analysis, error) {
	title := decodeHeading(c)
	c.Root().Get("design").Only(designKeys...)
	l := decodeLayout(c.Root().Get("data"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	r, err := datafile.NewReader(name, file, l.names()...)
	if err != nil {
		return nil, err
	}
	read, table, err := l.readColumns(r)
	if err != nil {
		return nil, err
	}
	pick := func(names []string) (columns [][]float64) {
		for _, name := range names {
			columns = append(columns, read[name].values)
		}
		return columns
	}
	data := &propodds.Data{
		Times:        pick(l.times),
		Statuses:     pick(l.statuses),
		Measurements: pick(l.measurements),
	}
	var categories []Category
	var terms []string // the names of data.Covariates
	for _, name := range l.covariates {
		z := read[name]
		if z.levels == nil {
			terms = append(terms, name)
			data.Covariates = append(data.Covariates, z.values)
			continue
		}
		category := z.category(name)
		if len(category.Levels) == 1 {
			return nil, table.Errorf(0, name, "every subject has the level %q, so it has no effect to estimate",
				category.Reference)
		}
		categories = append(categories, category)
		for _, level := range category.Levels[1:] {
			terms = append(terms, name+"="+level)
			data.Covariates = append(data.Covariates, z.indicator(level))
		}
	}
	l.covariates = terms
	var fitter propodds.Fitter
	if err := fitter.Set(data, l.options); err != nil {
		return nil, l.locate(table, err)
	}
	a := l.analyse(&fitter, data, table)
	a.Title, a.Categories = title, categories
	return a, nil
}

// locate gives an error about a value its line and column in the file.
func (l *layout) locate(table *datafile.Table, err error) error {
	e, ok := errors.AsType[*propodds.DataError](err)
	if !ok || e.Subject < 0 || e.Column < 0 {
		return err
	}
	var names []string
	switch e.Field {
	case "Times":
		names = l.times
	case "Statuses":
		names = l.statuses
	case "Measurements":
		names = l.measurements
	default:
		names = l.covariates
	}
	return table.Errorf(e.Subject, names[e.Column], "%s", e.Msg)
}
