// Package truth decodes a config's [truth] table into the process to simulate.
package truth

import (
	"slices"

	"mcstudy/fit/syntax"
	"mcstudy/internal/suggest"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/internal/factor"
	"mcstudy/study/internal/semconfig"
)

// A Table is the [truth] table, decoded as far as it can be without the
// values of the design's factors.
type Table struct {
	Value  study.Value   // its place in the config
	Syntax *syntax.Model // the paths

	number map[string]int // of each variable, which is that of its process
	names  []string       // by number
}

// Decode reads the truth's structure, and gives each variable a process. If it
// returns nil, the config has an error.
func Decode(table study.Value) *Table {
	table.Required().Only("model", "process")
	text := table.Get("model")
	t := &Table{Value: table, Syntax: semconfig.ParseModel(text, syntax.ParseTyped), number: map[string]int{}}
	if t.Syntax == nil {
		return nil
	}
	variables := slices.Concat(t.Syntax.Latent, t.Syntax.Observed)
	for _, block := range table.Get("process").Required().List() {
		block.Only("of", "kappa", "mean", "start", "sigma", "jumps")
		for _, v := range block.Get("of").Required().List() {
			name := v.Text("")
			if _, twice := t.number[name]; twice {
				v.Failf("%s has a process already; each variable has exactly one", name)
			} else if !slices.Contains(variables, name) {
				v.Failf("truth.model has no variable %q%s", name, suggest.Hint(name, variables))
				return nil
			}
			t.number[name] = len(t.names)
			t.names = append(t.names, name)
		}
	}
	for _, p := range t.Syntax.Params {
		for _, name := range []string{p.Lhs, p.Rhs} {
			if _, ok := t.number[name]; !ok {
				_ = text.ErrorAt(p.Offset, "%s has no process; add it to the \"of\" of a [[truth.process]]", name)
			}
		}
		if p.Op == syntax.Covariance {
			_ = text.ErrorAt(p.Offset, "%s: a truth's variances and covariances come from sigma in "+
				"[[truth.process]], which may be a matrix", p.Name())
		}
	}
	for _, d := range t.Syntax.Defined {
		_ = text.ErrorAt(d.Offset, "%s: definitions with := belong in a candidate", d.Name)
	}
	return t
}

// Resolve returns the process for one setting of the factors. Errors go to the
// config, and the process is of no use if there are any.
func (t *Table) Resolve(values *factor.Values) *Process {
	m := t.linear(values)
	p := &Process{Linear: m, ConstantVolatility: true, table: t, where: values.Where(), linear: m}
	if !slices.ContainsFunc(m.Blocks, func(b simulate.Block) bool { return b.Diffusion == nil }) {
		p.Definition = t.define(m)
	}
	return p
}

func (t *Table) linear(values *factor.Values) *simulate.Model {
	m := &simulate.Model{}
	for _, block := range t.Value.Get("process").List() {
		m.Blocks = append(m.Blocks, decoder{values}.block(block))
	}
	text := t.Value.Get("model")
	for _, p := range t.Syntax.Params {
		path := simulate.Path{To: t.number[p.Lhs], From: t.number[p.Rhs], Weight: p.Value}
		if p.Op == syntax.Loading {
			path.To, path.From = path.From, path.To
		}
		if p.Free > 0 {
			var ok bool
			path.Weight, ok = values.Lookup(p.Label)
			if !ok && p.Label != "" {
				_ = text.ErrorAt(p.Offset, "%s: %q is not a number, nor a name in [design.factors]%s",
					p.Name(), p.Label, suggest.Hint(p.Label, values.Names()))
			} else if !ok {
				_ = text.ErrorAt(p.Offset, "%s needs its true value, as in 0.5*%s", p.Name(), p.Rhs)
			}
		}
		m.Paths = append(m.Paths, path)
	}
	for _, name := range t.Syntax.Observed {
		m.Observed = append(m.Observed, t.number[name])
	}
	return m
}
