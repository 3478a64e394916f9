package study

import (
	"io"
	"math"
	"slices"

	"mcstudy/study/report"
	"mcstudy/study/store"
)

// Undecided stands in place of a model's name where none is selected.
const Undecided = "(undecided)"

var (
	selectionColumns = []string{"criterion", "model", "count", "replicates", "share", "mcse", "optimal", "limit", "published"}
	estimateColumns  = []string{
		"model", "parameter", "truth", "replicates", "bias", "bias_mcse", "emp_se", "mod_se", "rmse", "coverage", "coverage_mcse",
		"coverage_replicates", "emp_se_mcse", "mod_se_mcse", "rmse_mcse", "rms_se", "pseudo_true",
	}
	fitColumns = []string{"model", "converged", "boundary", "failed", "df", "chisq_mean", "rejection", "chisq_mean_mcse", "rejection_mcse"}
)

// IsColumn reports whether a result file has a column of this name, which an
// axis therefore cannot have.
func IsColumn(name string) bool {
	return store.IsColumn(name) || slices.Contains(slices.Concat(selectionColumns, estimateColumns, fitColumns, (&Plan{}).valueNames()), name)
}

// A rowWriter calls begin and then adds the further fields, once for each of a
// cell's rows.
type rowWriter func(c *CellSummary, out *report.CSV, begin func())

// writeCSV writes a file whose rows start with the design columns and end with
// the tags.
func (s *Summary) writeCSV(w io.Writer, columns []string, rows rowWriter) error {
	return s.writeRows(w, slices.Concat(columns, s.Plan.Tags), len(s.Plan.Tags), rows)
}

func (s *Summary) writeRows(w io.Writer, columns []string, tags int, rows rowWriter) error {
	out := report.NewCSV(w)
	s.Plan.Grid.header(out, columns)
	var ending []string // of the row in hand
	end := func() {
		out.Text(ending...)
		out.End()
	}
	for _, c := range s.Cells {
		rows(c, out, func() {
			end()
			ending = c.Tags[:tags]
			s.Plan.Grid.levels(out, c.Point)
		})
	}
	end()
	return out.Flush()
}

func (g Grid) header(out *report.CSV, columns []string) {
	for _, a := range g {
		out.Text(a.Name)
	}
	out.Text(columns...)
}

func (g Grid) levels(out *report.CSV, p Point) {
	for a := range g {
		if l := g.At(p, a); l.Word != "" {
			out.Text(l.Word)
		} else {
			out.Float(l.Number)
		}
	}
}

// WriteSelection writes selection.csv: how often each criterion chose each model.
func (s *Summary) WriteSelection(w io.Writer) error {
	return s.writeCSV(w, selectionColumns, func(c *CellSummary, out *report.CSV, begin func()) {
		for k, sel := range c.Selections {
			row := func(name string, count int) {
				share := Share{count, c.Replicates}
				begin()
				out.Text(s.Plan.Criteria[k], name)
				out.Int(share.Count, share.N)
				out.Float(share.Value(), share.MCSE())
			}
			for m, model := range c.Models {
				row(model.Name, sel.Counts[m])
				out.Float(indicator(model.Optimal), model.limit(k), c.published(k, m).Value())
			}
			row(Undecided, sel.Undecided)
			out.Text("", "", "")
		}
	})
}

// WriteEstimates writes estimates.csv: how well each parameter is estimated.
func (s *Summary) WriteEstimates(w io.Writer) error {
	return s.writeCSV(w, estimateColumns, func(c *CellSummary, out *report.CSV, begin func()) {
		for m, model := range c.Models {
			for j, parameter := range model.Parameters {
				p := &c.Fits[m].Parameters[j]
				emp, empMCSE := p.EmpSE()
				rmse, rmseMCSE := p.RMSE()
				begin()
				out.Text(model.Name, parameter.Name)
				out.Float(parameter.Truth)
				out.Int(p.Bias.N)
				out.Float(p.Bias.Value(), p.Bias.MCSE(), emp, p.SE.Value(), rmse, p.Coverage.Value(), p.Coverage.MCSE())
				out.Int(p.Coverage.N)
				out.Float(empMCSE, p.SE.MCSE(), rmseMCSE, p.RMSSE(), indicator(model.Misspecified))
			}
		}
	})
}

// WriteFits writes fits.csv: how the fits ended, and the test of fit.
func (s *Summary) WriteFits(w io.Writer) error {
	return s.writeCSV(w, fitColumns, func(c *CellSummary, out *report.CSV, begin func()) {
		for m, model := range c.Models {
			f, df := &c.Fits[m], math.NaN()
			if model.Tested {
				df = float64(model.DF)
			}
			begin()
			out.Text(model.Name)
			out.Int(f.Converged, f.Boundary, f.Failed)
			out.Float(df, f.ChiSq.Value(), f.Rejection.Value(), f.ChiSq.MCSE(), f.Rejection.MCSE())
		}
	})
}

// WriteMeasures writes the means of the plan's measures, then their Monte
// Carlo standard errors.
func (s *Summary) WriteMeasures(w io.Writer) error {
	columns := slices.Clone(s.Plan.Measures.Names)
	for _, name := range s.Plan.Measures.Names {
		columns = append(columns, name+"_mcse")
	}
	return s.writeCSV(w, columns, func(c *CellSummary, out *report.CSV, begin func()) {
		begin()
		for _, m := range c.Means {
			out.Float(m.Value())
		}
		for _, m := range c.Means {
			out.Float(m.MCSE())
		}
	})
}

// writeKeys writes keys.csv, which picks this study's rows out of the store.
func (s *Summary) writeKeys(w io.Writer) error {
	return s.writeRows(w, []string{"model", "replicates", "key"}, 0, func(c *CellSummary, out *report.CSV, begin func()) {
		for _, series := range s.series[c.Cell] {
			begin()
			out.Text(series.Model)
			out.Int(s.Plan.Replicates)
			out.Text(series.Key)
		}
	})
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// limit returns the model's limiting selection rate by criterion k, or NaN.
func (m *Model) limit(k int) float64 {
	if k >= len(m.Limit) {
		return math.NaN()
	}
	return m.Limit[k]
}

// published returns the published count for criterion k and model m. Where
// there is none, its N is zero.
func (c *Cell) published(k, m int) Share {
	for _, p := range c.Published {
		if p.Criterion == k && p.Model == m {
			return Share{p.Count, p.Replicates}
		}
	}
	return Share{}
}
