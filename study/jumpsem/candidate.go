package jumpsem

import (
	"slices"

	"mcstudy/fit"
	"mcstudy/fit/syntax"
	"mcstudy/internal/suggest"
	"mcstudy/study"
)

// maxCandidates bounds the search for nesting, which looks at every pair.
const maxCandidates = 500

// A candidate is one model to fit.
type candidate struct {
	name              string
	text              study.Value // its place in the config
	parsed            *syntax.Model
	negativeVariances bool
	model             *fit.Model
}

// decodeCandidates reads and parses the [[candidate]] tables.
func decodeCandidates(v study.Value) []*candidate {
	tables := v.Required().List()
	if len(tables) > maxCandidates {
		_ = tables[maxCandidates].Errorf("there are %d candidates; the limit is %d", len(tables), maxCandidates)
		return nil
	}
	var all []*candidate
	var names []string
	for _, t := range tables {
		t.Only("name", "model", "negative_variances")
		c := &candidate{name: study.DecodeName(t.Get("name"), names), text: t.Get("model")}
		c.negativeVariances = t.Get("negative_variances").Bool(false)
		c.parsed = parseModel(c.text, syntax.Parse)
		all, names = append(all, c), append(names, c.name)
	}
	return all
}

// compile prepares the candidate for covariances of the given variables, which
// belong to owner.
func (c *candidate) compile(variables []string, owner string) error {
	for _, name := range c.parsed.Observed {
		if !slices.Contains(variables, name) {
			return c.errorAt(name, "%s has no observed variable %q%s", owner, name, suggest.Hint(name, variables))
		}
	}
	absent := slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return slices.Contains(c.parsed.Observed, name) })
	if len(absent) > 0 {
		return c.text.Errorf("%q leaves out %s, which %s observes. Criteria compare only models of the same variables; \"%[4]s ~~ %[4]s\" includes one with no paths",
			c.name, list(absent), owner, absent[0])
	}
	var err error
	if c.model, err = fit.Compile(c.parsed, fit.Options{Variables: variables, NegativeVariances: c.negativeVariances}); err != nil {
		return c.text.Errorf("%v", err)
	}
	return nil
}

// errorAt returns an error at the first term that names a variable.
func (c *candidate) errorAt(variable, format string, args ...any) error {
	i := slices.IndexFunc(c.parsed.Params, func(p syntax.Param) bool { return p.Lhs == variable || p.Rhs == variable })
	return c.text.ErrorAt(c.parsed.Params[max(i, 0)].Offset, format, args...)
}
