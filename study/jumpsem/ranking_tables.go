package jumpsem

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mcstudy/study"
	"mcstudy/study/report"
)

// shownModifications is how many modification indices a table lists.
const shownModifications = 5

// Document returns the ranking as findings and tables.
func (r *Ranking) Document() *report.Document {
	d := &report.Document{Title: r.Title, Notes: report.Paragraphs(r.Note)}
	d.Findings = []string{fmt.Sprintf("The covariance is of %s.", report.Plural(r.Kept, "observation"))}
	if r.Reading != nil {
		d.Findings, d.Alerts = r.Reading.findings(r.N), r.Reading.alerts(r.N)
	}
	d.Findings = append(d.Findings, r.verdict())
	models := r.byQBIC()
	d.Tables = []report.Table{criteriaTable(models), measuresTable(models, r.Reading != nil)}
	if r.Trials != nil {
		d.Tables = append(d.Tables, trialsTable(r.Trials))
	}
	for _, m := range models {
		if m.Err != nil {
			d.Alerts = append(d.Alerts, fmt.Sprintf("%s could not be fitted: %s.", m.Name, m.Status))
			continue
		}
		d.Tables = append(d.Tables, m.estimatesTable(r.Reading != nil))
		if len(m.Analysis.Modifications) > 0 {
			d.Tables = append(d.Tables, m.modificationsTable())
		}
	}
	if r.Reading != nil && len(r.Reading.Jumps) > 0 {
		d.Tables = append(d.Tables, r.Reading.jumpsTable(r.N))
	}
	return d
}

func (r *Ranking) verdict() string {
	byQAIC, byQBIC := r.Selected()
	switch {
	case r.Err() != nil:
		return "No model is selected, because not every candidate could be fitted."
	case byQAIC == study.Undecided || byQBIC == study.Undecided:
		return fmt.Sprintf("QBIC selects %s and QAIC %s: the best candidates tie, as equivalent models do.", byQBIC, byQAIC)
	case byQAIC == byQBIC:
		return fmt.Sprintf("QBIC and QAIC both select %s.", byQBIC)
	}
	return fmt.Sprintf("QBIC selects %s, and QAIC selects %s.", byQBIC, byQAIC)
}

// byQBIC returns the models from best to worst, with failures last.
func (r *Ranking) byQBIC() []Ranked {
	return slices.SortedStableFunc(slices.Values(r.Models), func(a, b Ranked) int {
		return cmp.Compare(-b.Criteria[qbic], -a.Criteria[qbic]) // NaN compares as least.
	})
}

func criteriaTable(models []Ranked) report.Table {
	least := []float64{math.Inf(1), math.Inf(1)}
	for _, m := range models {
		if m.Status.OK() {
			least[qaic], least[qbic] = min(least[qaic], m.Criteria[qaic]), min(least[qbic], m.Criteria[qbic])
		}
	}
	var rows []report.Row
	for _, m := range models {
		row := append(report.Texts(m.Name, string(m.Status)), report.Int(m.Q), report.Fixed(m.H, 2))
		for _, k := range []int{qbic, qaic} {
			row = append(row, report.Fixed(m.Criteria[k], 2), report.Fixed(m.Criteria[k]-least[k], 2))
		}
		rows = append(rows, row)
	}
	return report.Table{
		Caption: "The candidates, ranked by QBIC.", Stubs: 2, Groups: [][]report.Row{rows},
		Head: report.Texts("", "status", "q", "H", "QBIC", "above best", "QAIC", "above best"),
	}
}

func measuresTable(models []Ranked, robust bool) report.Table {
	t := report.Table{Caption: "Measures of fit.", Stubs: 1, Head: report.Texts("", "chi-square", "df", "p-value", "CFI", "TLI", "RMSEA", "SRMR")}
	var rows []report.Row
	for _, m := range models {
		a := m.Analysis
		if a == nil {
			continue
		}
		row := report.Row{
			report.Text(m.Name), report.Fixed(m.ChiSq, 2), report.Int(m.DF), report.PValue(a.PValue),
			report.Fixed(a.CFI, 3), report.Fixed(a.TLI, 3), report.Fixed(a.RMSEA, 3), report.Fixed(a.SRMR, 3),
		}
		if robust {
			row = slices.Insert(row, 2, report.Fixed(a.ScaledChiSq, 2))
		}
		rows = append(rows, row)
	}
	if t.Groups = [][]report.Row{rows}; robust {
		t.Head = slices.Insert(t.Head, 2, report.Text("scaled"))
		t.Notes = []string{"The p-value is that of the scaled statistic, which allows for volatility that is not constant. " +
			"The criteria and the modification indices do not, so they overstate differences by about the ratio of the two statistics."}
	}
	return t
}

func (m *Ranked) estimatesTable(robust bool) report.Table {
	heading := "SE"
	if robust {
		heading = "sandwich SE"
	}
	var rows []report.Row
	for _, p := range m.parameters() {
		se := report.Number(float64(p.SE), 3)
		if p.fixed {
			se.Text = "fixed"
		} else if se.Text == "" {
			se.Text = "on bound"
		}
		rows = append(rows, report.Row{
			report.Text(p.Name), report.Number(float64(p.Estimate), 4), se,
			report.Fixed(float64(p.Estimate/p.SE), 2), report.Fixed(float64(p.Standardized), 3),
		})
	}
	return report.Table{
		Caption: fmt.Sprintf("The estimates of %s.", m.Name), Stubs: 1, Groups: [][]report.Row{rows},
		Head: report.Texts("", "estimate", heading, "z", "standardised"),
	}
}

func (m *Ranked) modificationsTable() report.Table {
	var rows []report.Row
	all := m.Analysis.Modifications
	for _, mod := range all[:min(len(all), shownModifications)] {
		rows = append(rows, report.Row{report.Text(mod.Name()), report.Fixed(mod.Index, 2), report.Number(mod.Change, 3)})
	}
	return report.Table{
		Caption: fmt.Sprintf("The largest modification indices of %s.", m.Name), Stubs: 1, Groups: [][]report.Row{rows},
		Head: report.Texts("", "fall in chi-square", "expected change"),
	}
}
