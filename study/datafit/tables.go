package datafit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"mcstudy/fit/selection"
	"mcstudy/study/design"
	"mcstudy/study/report"
)

// shownModifications is how many modification indices a table lists.
const shownModifications = 5

// Document returns the ranking as headlines and tables.
func (r *Ranking) Document() *report.Document {
	d := &report.Document{Title: r.Title, Notes: report.Paragraphs(r.Note), Method: []string{r.method()}}
	d.Findings = []string{fmt.Sprintf("The covariance is of %s.", report.Plural(r.Kept, "observation"))}
	robust := r.Data != nil
	if robust {
		d.Findings = r.Data.headlines(r.N, r.Kept)
		d.Alerts = r.Data.alerts(r.N, r.Kept)
	}
	criteria := mainFirst(r.Criteria)
	d.Findings = append(d.Findings, r.describeSelection(criteria))
	models := r.sortedBy(criteria[0])
	d.Tables = []report.Table{criteriaTable(models, criteria), measuresTable(models, robust)}
	if r.Thresholds != nil {
		d.Tables = append(d.Tables, thresholdsTable(r.Thresholds, criteria))
	}
	for _, m := range models {
		for _, remark := range m.remarks() {
			d.Findings = append(d.Findings, m.Name+": "+remark)
		}
		if m.Err != nil {
			d.Alerts = append(d.Alerts, fmt.Sprintf("%s could not be fitted: %s.", m.Name, m.Status))
			continue
		}
		d.Tables = append(d.Tables, m.estimatesTable(robust))
		if len(m.Analysis.Modifications) > 0 {
			d.Tables = append(d.Tables, m.modificationsTable())
		}
	}
	if robust && len(r.Data.Jumps) > 0 {
		d.Tables = append(d.Tables, r.Data.jumpsTable(r.N-r.Kept))
	}
	return d
}

// describeSelection says in a sentence what each criterion selects.
func (r *Ranking) describeSelection(criteria []*selection.Criterion) string {
	if r.Err() != nil {
		return "No model is selected, because not every candidate could be fitted."
	}
	var clauses []string
	var described []string // models
	for _, c := range criteria {
		model := r.Selected(c)
		if slices.Contains(described, model) {
			continue
		}
		described = append(described, model)
		agreeing := slices.DeleteFunc(slices.Clone(criteria), func(c *selection.Criterion) bool {
			return r.Selected(c) != model
		})
		verb := [...]string{"selects", "both select", "all select"}[min(len(agreeing), 3)-1]
		if model == design.Undecided {
			verb = [...]string{"is", "are"}[min(len(agreeing), 2)-1]
			model = "undecided: " + r.whyUndecided(agreeing)
		}
		clauses = append(clauses, fmt.Sprintf("%s %s %s", joinWithAnd(selection.Names(agreeing), " "), verb, model))
	}
	return joinWithAnd(clauses, ", ") + "."
}

func (r *Ranking) whyUndecided(criteria []*selection.Criterion) string {
	for _, c := range criteria {
		if i := slices.IndexFunc(r.Models, func(m Model) bool { return math.IsNaN(m.Value(c)) }); i >= 0 {
			return fmt.Sprintf("%s is not a number for %s", c.Name, r.Models[i].Name)
		}
	}
	return "the best candidates tie, as equivalent models do"
}

// joinWithAnd lists items as "a, b and c". beforeAnd precedes the "and".
func joinWithAnd(items []string, beforeAnd string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + beforeAnd + "and " + items[last]
}

func criteriaTable(models []Model, criteria []*selection.Criterion) report.Table {
	head := report.Texts("", "status", "q", "H")
	rows := make([]report.Row, len(models))
	for i, m := range models {
		rows[i] = append(report.Texts(m.Name, m.Status.String()), report.Int(m.Model.Q()), report.Fixed(m.Inputs.H, 2))
	}
	for _, c := range criteria {
		head = append(head, report.Texts(c.Name, "above best")...)
		least := math.Inf(1)
		for _, m := range models {
			if value := m.Value(c); value < least {
				least = value
			}
		}
		for i, m := range models {
			rows[i] = append(rows[i], report.Fixed(m.Value(c), 2), report.Fixed(m.Value(c)-least, 2))
		}
	}
	caption := fmt.Sprintf("The candidates, ranked by %s.", criteria[0].Name)
	return report.Table{Caption: caption, Head: head, Stubs: 2, Groups: [][]report.Row{rows}}
}

func measuresTable(models []Model, robust bool) report.Table {
	var rows []report.Row
	for _, m := range models {
		a := m.Analysis
		if a == nil {
			continue
		}
		row := report.Row{
			report.Text(m.Name), report.Fixed(m.Inputs.ChiSq, 2), report.Int(a.DF), report.PValue(a.PValue),
			report.Fixed(a.CFI, 3), report.Fixed(a.TLI, 3), report.Fixed(a.RMSEA, 3), report.Fixed(a.SRMR, 3),
		}
		if robust {
			row = slices.Insert(row, 2, report.Fixed(a.ScaledChiSq, 2))
		}
		rows = append(rows, row)
	}
	t := report.Table{
		Caption: "Measures of fit.",
		Head:    report.Texts("", "chi-square", "df", "p-value", "CFI", "TLI", "RMSEA", "SRMR"),
		Stubs:   1,
		Groups:  [][]report.Row{rows},
	}
	if robust {
		t.Head = slices.Insert(t.Head, 2, report.Text("scaled"))
		t.Notes = []string{"The p-value is that of the scaled statistic, which allows for volatility that is not " +
			"constant. The criteria and the modification indices do not, so they overstate differences by about the " +
			"ratio of the two statistics."}
	}
	return t
}

// An estimate is a row of a successful fit's parameter table, or one of its definitions.
type estimate struct {
	name, label                      string
	value, se, plainSE, standardised float64
	fixed, onBound                   bool
}

func (m *Model) estimates() []estimate {
	var all []estimate
	_, parameters := m.shown()
	for _, p := range parameters {
		all = append(all,
			estimate{p.Name(), p.Label, p.Estimate, p.SE, p.PlainSE, p.Standardized, p.Free == 0, isOnBound(p)})
	}
	for _, d := range m.Analysis.Defined {
		all = append(all, estimate{d.Name, "", d.Estimate, d.SE, d.PlainSE, d.Standardized, false, false})
	}
	for i, e := range all {
		if math.IsNaN(e.plainSE) { // The analysis is not a robust one.
			all[i].plainSE = e.se
		}
	}
	return all
}

func (m *Model) estimatesTable(robust bool) report.Table {
	heading := "SE"
	if robust {
		heading = "sandwich SE"
	}
	var rows []report.Row
	for _, e := range m.estimates() {
		se := report.Number(e.se, 3)
		switch {
		case e.fixed:
			se.Text = "fixed"
		case se.Text == "" && e.onBound:
			se.Text = "on bound"
		case se.Text == "":
			se.Text = "none"
		}
		rows = append(rows, report.Row{
			report.Text(e.name), report.Number(e.value, 4), se,
			report.Fixed(e.value/e.se, 2), report.Fixed(e.standardised, 3),
		})
	}
	caption := fmt.Sprintf("The estimates of %s.", m.Name)
	if m.Analysis.Rotation != nil {
		caption = fmt.Sprintf("The estimates of %s, rotated by oblique geomin.", m.Name)
	}
	return report.Table{
		Caption: caption,
		Head:    report.Texts("", "estimate", heading, "z", "standardised"),
		Stubs:   1,
		Groups:  [][]report.Row{rows},
	}
}

func (m *Model) modificationsTable() report.Table {
	var rows []report.Row
	all := m.Analysis.Modifications
	for _, mod := range all[:min(len(all), shownModifications)] {
		rows = append(rows,
			report.Row{report.Text(mod.Name()), report.Fixed(mod.Index, 2), report.Number(mod.Change, 3)})
	}
	return report.Table{
		Caption: fmt.Sprintf("The largest modification indices of %s.", m.Name),
		Head:    report.Texts("", "fall in chi-square", "expected change"),
		Stubs:   1,
		Groups:  [][]report.Row{rows},
	}
}

func thresholdsTable(results []ThresholdResult, criteria []*selection.Criterion) report.Table {
	head := report.Texts("D", "rho")
	for _, c := range criteria {
		head = append(head, report.Text(c.Name+" selects"))
	}
	var rows []report.Row
	for _, t := range results {
		row := report.Row{report.Number(t.Rule.D, 4), report.Level(t.Rule.Rho)}
		for _, c := range criteria {
			row = append(row, report.Text(t.selected(c)))
		}
		rows = append(rows, append(row, report.Fixed(t.lead(criteria[0]), 2), report.Fixed(t.Dropped, 0)))
	}
	return report.Table{
		Caption: "The selection under each threshold. The other tables are for the first.",
		Head:    append(head, report.Texts(criteria[0].Name+"'s lead", "dropped")...),
		Stubs:   2 + len(criteria),
		Groups:  [][]report.Row{rows},
		Notes: []string{
			"A selection is undecided where a fit failed, the best models tied, or too few increments were kept.",
		},
	}
}
