package jumpsem

import (
	"errors"
	"slices"
	"strings"

	"mcstudy/fit/syntax"
	"mcstudy/internal/suggest"
	"mcstudy/simulate"
	"mcstudy/study"
)

// A truthSource is the [truth] table, decoded as far as it can be without the
// values of the design's factors.
type truthSource struct {
	table  study.Value
	model  *syntax.Model
	number map[string]int // of each variable, which is that of its process
	names  []string       // by number
}

// parseModel parses the lavaan syntax in v. If it returns nil, the config has
// an error.
func parseModel(v study.Value, parse func(string) (*syntax.Model, error)) *syntax.Model {
	m, err := parse(v.Required().Text(""))
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		_ = v.ErrorAt(e.Offset, "%s", e.Msg)
	} else if err != nil {
		_ = v.Errorf("%v", err)
	}
	return m
}

// decodeTruth reads the truth's structure, and gives each variable a process.
func decodeTruth(table study.Value) *truthSource {
	table.Required().Only("model", "process")
	text := table.Get("model")
	t := &truthSource{table: table, model: parseModel(text, syntax.ParseTyped), number: map[string]int{}}
	if t.model == nil {
		return nil
	}
	variables := slices.Concat(t.model.Latent, t.model.Observed)
	for _, block := range table.Get("process").Required().List() {
		block.Only("of", "kappa", "mean", "start", "sigma", "jumps")
		for _, v := range block.Get("of").Required().List() {
			name := v.Text("")
			if _, twice := t.number[name]; twice {
				_ = v.Errorf("%s has a process already; each variable has exactly one", name)
			} else if !slices.Contains(variables, name) {
				_ = v.Errorf("truth.model has no variable %q%s", name, suggest.Hint(name, variables))
				return nil
			}
			t.number[name] = len(t.names)
			t.names = append(t.names, name)
		}
	}
	for _, p := range t.model.Params {
		for _, name := range []string{p.Lhs, p.Rhs} {
			if _, ok := t.number[name]; !ok {
				_ = text.ErrorAt(p.Offset, "%s has no process; add it to the \"of\" of a [[truth.process]]", name)
			}
		}
		if p.Op == syntax.Covariance {
			_ = text.ErrorAt(p.Offset, "%s: a truth's variances and covariances come from sigma in [[truth.process]], which may be a matrix", p.Name())
		}
	}
	for _, d := range t.model.Defined {
		_ = text.ErrorAt(d.Offset, "%s: definitions with := belong in a candidate", d.Name)
	}
	return t
}

// resolve returns the model to simulate for one setting of the factors.
func (t *truthSource) resolve(f *factors) *simulate.Model {
	m := &simulate.Model{}
	for _, block := range t.table.Get("process").List() {
		m.Blocks = append(m.Blocks, f.block(block))
	}
	text := t.table.Get("model")
	for _, p := range t.model.Params {
		path := simulate.Path{To: t.number[p.Lhs], From: t.number[p.Rhs], Weight: p.Value}
		if p.Op == syntax.Loading {
			path.To, path.From = path.From, path.To
		}
		if p.Free > 0 {
			var ok bool
			if path.Weight, ok = f.lookup(p.Label); !ok && p.Label != "" {
				_ = text.ErrorAt(p.Offset, "%s: %q is not a number, nor a name in [design.factors]%s", p.Name(), p.Label, suggest.Hint(p.Label, f.names))
			} else if !ok {
				_ = text.ErrorAt(p.Offset, "%s needs its true value, as in 0.5*%s", p.Name(), p.Rhs)
			}
		}
		m.Paths = append(m.Paths, path)
	}
	for _, name := range t.model.Observed {
		m.Observed = append(m.Observed, t.number[name])
	}
	return m
}

// list joins names for a message, and cuts a long list short.
func list(names []string) string {
	const most = 12
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", ..."
	}
	return strings.Join(names, ", ")
}
