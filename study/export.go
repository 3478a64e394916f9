package study

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"mcstudy/study/report"
	"mcstudy/study/store"
)

// A MissingError says which replicates a results folder lacks.
type MissingError struct {
	Dir            string
	Missing, Total int      // over all cells
	Cells          []string // for each incomplete cell, its name and what it lacks
}

func (e *MissingError) Error() string {
	const most = 12
	if e.Missing == e.Total {
		return fmt.Sprintf("all %s of this study are missing from %s", report.Plural(e.Total, "replicate"), e.Dir)
	}
	lines := slices.Clone(e.Cells[:min(len(e.Cells), most)])
	if len(e.Cells) > most {
		lines = append(lines, "and some in "+report.Plural(len(e.Cells)-most, "more cell"))
	}
	return fmt.Sprintf("%s of %s are missing from %s:\n  %s",
		report.Count(e.Missing), report.Plural(e.Total, "replicate"), e.Dir, strings.Join(lines, "\n  "))
}

// missing returns a *MissingError, or nil if every replicate is stored.
func (a *archive) missing() error {
	p, e := a.plan, &MissingError{Dir: a.dir}
	for _, c := range p.Cells() {
		e.Total += p.Replicates
		if gaps := a.held(c).Missing(store.Span{First: 1, Last: p.Replicates}); len(gaps) > 0 {
			e.Missing += gaps.Len()
			e.Cells = append(e.Cells, fmt.Sprintf("%s: replicates %v", p.Grid.Describe(c.Point), gaps))
		}
	}
	if e.Missing == 0 {
		return nil
	}
	return e
}

// Export writes the plan's stored fits as CSV, with a row for each cell,
// replicate and model in that order. If any are missing it writes the rest, and
// then returns a *[MissingError].
func Export(ctx context.Context, w io.Writer, p *Plan, o Options) error {
	r, err := newRunner(ctx, p, o, whole)
	if err != nil {
		return err
	}
	cells := p.Cells()
	e := newExporter(w, p, cells[0].Models)
	size := max(jobNumbers/(p.recordSize(cells[0])+1), 1)
	for _, c := range cells {
		for first, last := 1, r.last(c); first <= last && e.out.Err() == nil; first += size {
			span := store.Span{First: first, Last: min(first+size-1, last)}
			records := p.newRecords(c, span.Last-first+1)
			if err := cmp.Or(ctx.Err(), r.load(c, span, records)); err != nil {
				return err
			}
			for i := range records {
				e.write(c, first+i, &records[i])
			}
		}
	}
	return cmp.Or(e.out.Flush(), r.missing())
}

// An exporter gives each parameter of any model a column of estimates and one
// of standard errors.
type exporter struct {
	out     *report.CSV
	grid    Grid
	columns [][]int // of each model's parameters
	width   int
	numbers []float64
}

func newExporter(w io.Writer, p *Plan, models []Model) *exporter {
	e := &exporter{out: report.NewCSV(w), grid: p.Grid, columns: make([][]int, len(models))}
	column := map[string]int{}
	header := append([]string{"replicate", "model", "status"}, p.valueNames()...)
	for m, model := range models {
		for _, parameter := range model.Parameters {
			if _, ok := column[parameter.Name]; !ok {
				column[parameter.Name] = e.width
				header, e.width = append(header, "estimate:"+parameter.Name, "se:"+parameter.Name), e.width+2
			}
			e.columns[m] = append(e.columns[m], column[parameter.Name])
		}
	}
	p.Grid.header(e.out, header)
	e.out.End()
	return e
}

func (e *exporter) write(c *Cell, replicate int, r *Record) {
	for m, f := range r.Fits {
		if f.Status == "" {
			continue
		}
		e.numbers = r.appendValues(e.numbers[:0], m)
		values := len(e.numbers)
		for range e.width {
			e.numbers = append(e.numbers, math.NaN())
		}
		for j, column := range e.columns[m] {
			e.numbers[values+column], e.numbers[values+column+1] = f.Estimates[j], f.SE[j]
		}
		e.grid.levels(e.out, c.Point)
		e.out.Int(replicate)
		e.out.Text(c.Models[m].Name, string(f.Status))
		e.out.Float(e.numbers...)
		e.out.End()
	}
}
