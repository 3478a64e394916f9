package study

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mcstudy/study/store"
)

// Define returns the JSON text of v, for a cell's or a model's Definition. It
// panics if v has none.
func Define[T any](v T) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// An archive joins a plan to the replicates stored in a results folder. The
// zero value holds none and keeps none.
type archive struct {
	plan   *Plan
	dir    string
	store  *store.Store
	series map[*Cell][]*store.Series // by model
}

// openArchive indexes the stored replicates of each scenario that lie within
// its span, and sets damaged files aside.
func openArchive(ctx context.Context, p *Plan, o Options, spans map[*Scenario]store.Span) (*archive, error) {
	a := &archive{plan: p, store: &store.Store{}}
	if o.Dir == "" {
		return a, nil
	}
	a.dir, a.series = filepath.Join(o.Dir, "replicates"), map[*Cell][]*store.Series{}
	wanted, names := map[string]store.Span{}, newKeyer(p)
	for s, span := range spans {
		for _, c := range s.Cells {
			if p.Kind == "" || len(c.Definition) == 0 {
				return nil, errors.New("study: to be stored, a plan needs a Kind and each cell a Definition")
			}
			a.series[c] = names.series(c)
			for _, series := range a.series[c] {
				wanted[series.Key] = span
			}
		}
	}
	var err error
	a.store, err = store.Open(ctx, a.dir, func(key string, s store.Span) bool {
		w, ok := wanted[key]
		return ok && s.First <= w.Last && w.First <= s.Last
	})
	if err != nil {
		return nil, err
	}
	for _, d := range a.store.Damaged {
		message := fmt.Sprintf("%s is damaged: %v. Its replicates count as missing", d.Path, d.Cause)
		if !o.readOnly {
			to, err := d.SetAside(filepath.Join(o.Dir, "damaged"))
			if err != nil {
				return nil, fmt.Errorf("%s, but it cannot be set aside: %w", message, err)
			}
			message += ", and it was moved to " + to
		}
		if o.Warn != nil {
			o.Warn(message)
		}
	}
	return a, nil
}

func (p *Plan) header() store.Header {
	h := store.Header{Kind: p.Kind, Stream: p.StreamVersion, Fitter: p.FitterVersion, Seed: p.Seed, Values: p.valueNames()}
	for _, axis := range p.Grid {
		h.Axes = append(h.Axes, axis.Name)
	}
	return h
}

// valueNames names what appendValues appends.
func (p *Plan) valueNames() []string {
	return slices.Concat([]string{"H", "chisq"}, p.Criteria, p.Measures.Names)
}

// appendValues appends a fit's numbers, other than those of its parameters.
func (r *Record) appendValues(dst []float64, model int) []float64 {
	f := &r.Fits[model]
	return append(append(append(dst, f.H, f.ChiSq), f.Criteria...), r.Measures...)
}

// set fills in one fit, and the measures, from a stored row.
func (r *Record) set(model int, row store.Row) {
	f := &r.Fits[model]
	f.Status, f.H, f.ChiSq = Status(row.Status), row.Numbers[0], row.Numbers[1]
	rest := row.Numbers[2:]
	for _, part := range [...][]float64{f.Criteria, r.Measures, f.Estimates, f.SE} {
		rest = rest[copy(part, rest):]
	}
}

// A keyer gives each series a key: a hash of everything that determines it.
type keyer struct {
	plan       *Plan
	common     string
	digests    map[string][sha256.Size]byte // Many cells share one long definition.
	parameters [][]string                   // by model
}

func newKeyer(p *Plan) *keyer {
	h := p.header()
	h.Axes = nil // A factor's name determines nothing.
	k := &keyer{plan: p, common: Define(h), digests: map[string][sha256.Size]byte{}}
	for _, m := range p.Scenarios[0].Cells[0].Models {
		names := []string{}
		for _, parameter := range m.Parameters {
			names = append(names, parameter.Name)
		}
		k.parameters = append(k.parameters, names)
	}
	return k
}

func (k *keyer) series(c *Cell) []*store.Series {
	levels := make([]store.Level, len(c.Point))
	for a := range levels {
		levels[a] = store.Level(k.plan.Grid.At(c.Point, a))
	}
	all := make([]*store.Series, len(c.Models))
	for m, model := range c.Models {
		s := &store.Series{Levels: levels, Model: model.Name, Parameters: k.parameters[m], Definition: slices.Concat(c.Definition, model.Definition)}
		if len(model.Definition) == 0 {
			s.Definition = append(s.Definition, Define(model.Name), Define(s.Parameters))
		}
		name := []byte(k.common)
		for _, d := range s.Definition {
			digest, ok := k.digests[d]
			if !ok {
				digest = sha256.Sum256([]byte(d))
				k.digests[d] = digest
			}
			name = append(name, digest[:]...)
		}
		hash := sha256.Sum256(name)
		s.Key, all[m] = hex.EncodeToString(hash[:16]), s
	}
	return all
}

// held returns the replicates for which all models of all the cells are stored.
func (a *archive) held(cells ...*Cell) store.Spans {
	if a.series == nil {
		return nil
	}
	held := store.Spans{{First: 1, Last: a.plan.Replicates}}
	for _, c := range cells {
		for _, s := range a.series[c] {
			held = held.Intersect(a.store.Spans(s.Key))
		}
	}
	return held
}

// last returns the highest replicate of the plan of which any fit of the cells
// is stored, or zero.
func (a *archive) last(cells ...*Cell) (last int) {
	for _, c := range cells {
		for _, s := range a.series[c] {
			if spans := a.store.Spans(s.Key); len(spans) > 0 {
				last = max(last, spans[len(spans)-1].Last)
			}
		}
	}
	return min(last, a.plan.Replicates)
}

// load fills in what is stored of a cell's records, which cover a span.
func (a *archive) load(c *Cell, span store.Span, records []Record) error {
	for m, s := range a.series[c] {
		err := a.store.Read(s.Key, span, func(row store.Row) { records[row.Replicate-span.First].set(m, row) })
		if err != nil {
			return err
		}
	}
	return nil
}

// save hands w the fits of a batch that the store lacks.
func (a *archive) save(w *store.Writer, s *Scenario, b *Batch) error {
	var numbers []float64
	for c, cell := range s.Cells {
		for m, series := range a.series[cell] {
			held := a.store.Spans(series.Key)
			for i, replicate := range b.Replicates {
				if held.Has(replicate) {
					continue
				}
				r := &b.Records[c][i]
				numbers = append(append(r.appendValues(numbers[:0], m), r.Fits[m].Estimates...), r.Fits[m].SE...)
				if err := w.Add(series, store.Row{Replicate: replicate, Status: string(r.Fits[m].Status), Numbers: numbers}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
