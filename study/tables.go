package study

import (
	"fmt"
	"slices"
	"strings"

	"mcstudy/study/report"
)

// Document returns the summary as findings and tables.
func (s *Summary) Document() *report.Document {
	comparisons := s.Compare()
	d := &report.Document{Title: s.Plan.Title, Findings: s.findings(comparisons), Alerts: s.alerts()}
	if s.Partial() {
		d.Tables = append(d.Tables, s.labelledTable("The replicates that are stored.", "", []string{"replicates"},
			func(c *CellSummary, _ int) report.Cell { return report.Int(c.Replicates) }))
	}
	for k := range s.Plan.Criteria {
		d.Tables = append(d.Tables, s.selectionTable(k, comparisons))
	}
	if t, ok := s.fitTable(); ok {
		d.Tables = append(d.Tables, t)
	}
	if len(s.Plan.Measures.Names) > 0 {
		d.Tables = append(d.Tables, s.measureTable())
	}
	names, members := s.estimandGroups()
	for _, name := range names {
		d.Tables = append(d.Tables, s.estimatorTable(name, members[name], len(s.Plan.Criteria) > 0))
	}

	// Numbered last, the tables that a terminal omits leave no gaps there.
	slices.SortStableFunc(d.Tables, func(a, b report.Table) int { return int(indicator(a.Detail) - indicator(b.Detail)) })
	d.Notes = slices.Concat(s.Plan.Remarks, report.Paragraphs(s.Plan.Note))
	return d
}

func (s *Summary) any(f func(*CellSummary) bool) bool { return slices.ContainsFunc(s.Cells, f) }

func percent(s Share) report.Cell {
	if se := s.MCSE(); se > 0 {
		return report.Estimate(100*s.Value(), 100*se)
	}
	return report.Fixed(100*s.Value(), 0)
}

func mean(m Mean) report.Cell { return report.Estimate(m.Value(), m.MCSE()) }

// fitTable shows the test of fit, and the fits that did not simply converge.
// It reports false if there is nothing to show.
func (s *Summary) fitTable() (report.Table, bool) {
	type statistic struct {
		model int
		label string
		value func(*ModelSummary) report.Cell
	}
	var stats []statistic
	for m, model := range s.Cells[0].Models {
		if model.Tested && model.DF > 0 {
			stats = append(stats,
				statistic{m, fmt.Sprintf("mean chi-square (df %d)", model.DF), func(f *ModelSummary) report.Cell { return mean(f.ChiSq) }},
				statistic{m, "% rejected at 5%", func(f *ModelSummary) report.Cell { return percent(f.Rejection) }})
		}
		if s.any(func(c *CellSummary) bool { return c.Fits[m].Boundary > 0 }) {
			stats = append(stats, statistic{m, "fits on a bound", func(f *ModelSummary) report.Cell { return report.Int(f.Boundary) }})
		}
		if s.any(func(c *CellSummary) bool { return c.Fits[m].Failed > 0 }) {
			stats = append(stats, statistic{m, "failed fits", func(f *ModelSummary) report.Cell { return report.Int(f.Failed) }})
		}
	}
	p := s.pivot(true)
	t := report.Table{
		Caption: "How the fits ended.",
		Head:    append(report.Texts("", ""), p.columns("value")...),
		Stubs:   2,
	}
	if s.Cells[0].Models[0].Tested {
		t.Caption = "The test of fit, over the successful fits."
		t.Notes = []string{"The rejection rate is the test's size for a correct model, and its power for a misspecified one."}
	}
	return p.table(t, "fits.csv", func(band []*CellSummary) []report.Row {
		rows := make([]report.Row, len(stats))
		for i, st := range stats {
			name := ""
			if i == 0 || stats[i-1].model != st.model {
				name = band[0].Models[st.model].Name
			}
			rows[i] = line(report.Texts(name, st.label), band, func(c *CellSummary) report.Cell { return st.value(&c.Fits[st.model]) })
		}
		return rows
	}), len(stats) > 0
}

func (s *Summary) measureTable() report.Table {
	m := s.Plan.Measures
	labels := make([]string, len(m.Names))
	for i, name := range m.Names {
		labels[i] = strings.ReplaceAll(name, "_", " ")
	}
	return s.labelledTable(m.Caption, m.File+".csv", labels, func(c *CellSummary, i int) report.Cell { return mean(c.Means[i]) })
}

// An estimand is one parameter of one model, by their indices.
type estimand struct{ model, parameter int }

// estimandGroups makes a group of each candidate in a study that selects among
// them. Otherwise the models are rival estimators, and a group for each
// parameter sets them side by side.
func (s *Summary) estimandGroups() (names []string, members map[string][]estimand) {
	members = map[string][]estimand{}
	for m, model := range s.Cells[0].Models {
		for j, parameter := range model.Parameters {
			name := parameter.Name
			if len(s.Plan.Criteria) > 0 {
				name = model.Name
			}
			if members[name] == nil {
				names = append(names, name)
			}
			members[name] = append(members[name], estimand{m, j})
		}
	}
	return names, members
}

// modelSE shows the mean standard error, which is often known far better than
// the empirical one. It then gets just the digits that the comparison needs.
func modelSE(p *Performance) report.Cell {
	_, mcse := p.EmpSE()
	if !(p.SE.MCSE() < mcse/10) {
		return mean(p.SE)
	}
	c := report.Estimate(p.SE.Value(), mcse)
	c.SE = ""
	return c
}

func (s *Summary) estimatorTable(name string, estimands []estimand, selects bool) report.Table {
	t := report.Table{
		Caption: fmt.Sprintf("The estimators of %s.", name),
		Head:    report.Texts("", "truth", "bias", "empirical SE", "model SE", "RMSE", "% coverage"),
		Stubs:   1,
		Detail:  selects,
	}
	note := "Monte Carlo standard errors are in parentheses, where they are not negligible. Coverage is that of 95% Wald intervals."
	anyEstimand := func(f func(*CellSummary, estimand) bool) bool {
		return s.any(func(c *CellSummary) bool {
			return slices.ContainsFunc(estimands, func(e estimand) bool { return f(c, e) })
		})
	}
	if anyEstimand(func(c *CellSummary, e estimand) bool { return c.Models[e.model].Misspecified }) {
		note += " An asterisk marks a pseudo-true value: the limit of a misspecified model's estimates."
	}
	failures := anyEstimand(func(c *CellSummary, e estimand) bool {
		return c.Fits[e.model].Parameters[e.parameter].Bias.N < c.Replicates
	})
	if failures {
		t.Head = append(t.Head, report.Text("fits"))
		note += " Each row covers its successful fits."
	}
	withoutSE := anyEstimand(func(c *CellSummary, e estimand) bool {
		p := &c.Fits[e.model].Parameters[e.parameter]
		return p.Coverage.N < p.Bias.N
	})
	if withoutSE {
		t.Head = append(t.Head, report.Text("with SE"))
		note += " The model SE and the coverage cover the fits with a standard error."
	}
	t.Notes = []string{note}
	return s.pivot(false).table(t, "estimates.csv", func(band []*CellSummary) []report.Row {
		rows := make([]report.Row, len(estimands))
		for i, e := range estimands {
			model, p := &band[0].Models[e.model], &band[0].Fits[e.model].Parameters[e.parameter]
			label, truth := model.Name, report.Number(model.Parameters[e.parameter].Truth, 4)
			if selects {
				label = model.Parameters[e.parameter].Name
			}
			truth.Star = model.Misspecified
			rows[i] = report.Row{
				report.Text(label), truth, mean(p.Bias),
				report.Estimate(p.EmpSE()), modelSE(p), report.Estimate(p.RMSE()), percent(p.Coverage),
			}
			if failures {
				rows[i] = append(rows[i], report.Int(p.Bias.N))
			}
			if withoutSE {
				rows[i] = append(rows[i], report.Int(p.Coverage.N))
			}
		}
		return rows
	})
}
