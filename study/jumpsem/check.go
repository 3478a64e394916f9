package jumpsem

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mcstudy/fit"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/report"
)

// maxCheckedSettings bounds the settings of the factors that Check lists.
const maxCheckedSettings = 200

// Check is Load with an account of how the config was read. If the error is
// that candidates cannot be estimated, there is still an account, but no study.
func Check(c *study.Config, kernel simulate.Kernel) (*Study, *report.Document, error) {
	s, err := decode(c, kernel)
	if err != nil {
		return nil, nil, err
	}
	if err = s.prepare(c); s.lineup == nil {
		return nil, nil, err
	}
	d := &report.Document{
		Title:    s.plan.Title,
		Findings: []string{s.plan.Scope(), s.describeTruth()},
		Tables:   []report.Table{s.candidateTable(), s.truthTable()},
		Notes:    s.plan.Remarks,
	}
	if err == nil {
		d.Findings = append(d.Findings, s.describeOptimal()...)
		d.Findings = append(d.Findings, s.adviseOnSampler()...)
		d.Tables = append(d.Tables, s.thresholdTable())
	}
	for m := range s.lineup.candidates {
		d.Tables = append(d.Tables, s.parameterTable(m))
	}
	if err != nil {
		return nil, d, err
	}
	return s, d, nil
}

func (s *Study) describeTruth() string {
	m, set := s.source.model, s.settings[0]
	text := fmt.Sprintf("The truth has %s (%s)", report.Plural(len(m.Observed), "observed variable"), list(m.Observed))
	if len(m.Latent) > 0 {
		text += fmt.Sprintf(" and %s (%s)", report.Plural(len(m.Latent), "latent variable"), list(m.Latent))
	}
	rate := 0.0
	for _, b := range set.truth.Blocks {
		for i, r := range b.Jumps.Rate {
			if i == 0 || !b.Jumps.Together {
				rate += r
			}
		}
	}
	return fmt.Sprintf("%s. It jumps %s times in a unit of time on average%s.", text, report.Number(rate, 4), set.where)
}

// describeOptimal names the optimal model and the chances of overfitting, at
// the first setting of the factors.
func (s *Study) describeOptimal() []string {
	set, l := s.settings[0], s.lineup
	correct, optimal := set.correct(l), set.optimal(l)
	switch {
	case len(correct) == 0:
		return []string{fmt.Sprintf("No candidate is correct%s, so none is optimal.", set.where)}
	case optimal < 0:
		return []string{fmt.Sprintf("No candidate is optimal%s: %s and %s are both correct, with %s each.", set.where,
			l.candidates[correct[0]].name, l.candidates[correct[1]].name, report.Plural(l.q(correct[0]), "parameter"))}
	}
	text := fmt.Sprintf("The optimal model%s is %s.", set.where, l.candidates[optimal].name)
	for _, m := range correct[1:] {
		if p := set.overfit(l, optimal, m); !math.IsNaN(p) {
			text += fmt.Sprintf(" As n grows, QAIC prefers %s to it with probability %.4f.", l.candidates[m].name, p)
		}
	}
	return []string{text}
}

func (s *Study) candidateTable() report.Table {
	l := s.lineup
	var rows []report.Row
	for m, c := range l.candidates {
		var nested, equivalent []string
		for other, o := range l.candidates {
			if l.nested(m, other) && l.nested(other, m) {
				equivalent = append(equivalent, o.name)
			} else if l.nested(m, other) {
				nested = append(nested, o.name)
			}
		}
		var nesting []string
		if len(nested) > 0 {
			nesting = append(nesting, "nested in "+list(nested))
		}
		if len(equivalent) > 0 {
			nesting = append(nesting, "equivalent to "+list(equivalent))
		}
		rows = append(rows, report.Row{report.Text(c.name), report.Int(c.model.Q()), report.Int(c.model.DF()), report.Text(strings.Join(nesting, "; "))})
	}
	return report.Table{Caption: "The candidates.", Head: report.Texts("", "q", "df", "nesting"), Stubs: 4, Groups: [][]report.Row{rows}}
}

// truthTable says how each candidate fits the true covariance.
func (s *Study) truthTable() report.Table {
	factors := s.plan.Grid[axisFactors:]
	t := report.Table{
		Caption: "The candidates against the true covariance.",
		Stubs:   len(factors) + 3,
		Notes: []string{"The discrepancy is what each kept increment adds to the chi-square. " +
			"The limits are the selection rates as n grows, where theory gives them. An asterisk marks the optimal model."},
	}
	for _, a := range factors {
		t.Head = append(t.Head, report.Text(a.Name))
	}
	t.Head = append(t.Head, report.Texts("", "identified", "specification", "discrepancy", "RMSEA", "QAIC limit", "QBIC limit")...)
	for _, set := range s.settings[:min(len(s.settings), maxCheckedSettings)] {
		var rows []report.Row
		for m := range s.lineup.candidates {
			row := make(report.Row, len(factors), len(t.Head))
			for a := range factors {
				row[a].Text = factors.At(set.point, a).String()
			}
			rows = append(rows, append(row, s.verdict(set, m)...)[:len(t.Head)])
		}
		t.Groups = append(t.Groups, rows)
	}
	if len(s.settings) > maxCheckedSettings {
		t.Notes = append(t.Notes, fmt.Sprintf("The table stops after %d of %s settings; all were checked.", maxCheckedSettings, report.Count(len(s.settings))))
	}
	return t
}

// verdict returns the leading cells of a candidate's row in truthTable.
func (s *Study) verdict(set *setting, m int) report.Row {
	c, pop := s.lineup.candidates[m], set.populations[m]
	if pop == nil {
		if _, ok := errors.AsType[*fit.ConvergenceError](set.errs[m]); ok {
			return report.Texts(c.name, "unknown", "no best fit")
		}
		return report.Texts(c.name, "NO")
	}
	row := report.Texts(c.name, "yes", "correct", "0", "0")
	if !pop.Correct {
		row[2], row[3], row[4] = report.Text("misspecified"), report.Number(pop.Discrepancy, 7), report.Cell{}
		if df := c.model.DF(); df > 0 {
			row[4] = report.Number(math.Sqrt(pop.Discrepancy/float64(df)), 3)
		}
	}
	if pop.Boundary {
		row[2].Text += ", on a bound"
	}
	if set.models != nil {
		row[0].Star = set.models[m].Optimal
		for _, limit := range set.models[m].Limit {
			row = append(row, report.Fixed(limit, 4))
		}
	}
	return row
}

func (s *Study) thresholdTable() report.Table {
	spectra := map[*theory]*simulate.Spectrum{}
	t := s.plan.Table("The thresholds, and the share of jump-free increments that each would cut.",
		[]string{"threshold", "share cut"}, func(c *study.Cell, label int) report.Cell {
			cutoff := s.cutoffAt(c.Point)
			if label == 0 {
				return report.Number(cutoff, 4)
			}
			var shares []float64
			var err error
			theory := s.settingAt(c.Point).theory
			if spectra[theory] == nil {
				spectra[theory], err = simulate.NewSpectrum(theory.cov)
			}
			if err == nil {
				shares, err = spectra[theory].CutShares(s.gridAt(c.Point), []float64{cutoff})
			}
			if err != nil {
				return report.Text("unknown")
			}
			return report.Number(shares[0], 2)
		})
	t.Notes = append(t.Notes, "The share counts diffusion alone: the drift after a large jump can add false alarms.")
	return t
}

// settingAt returns the setting of the factors at a point of the grid.
func (s *Study) settingAt(p study.Point) *setting {
	i, _ := slices.BinarySearchFunc(s.settings, p[axisFactors:], func(set *setting, p study.Point) int { return slices.Compare(set.point, p) })
	return s.settings[i]
}

// parameterTable lists a candidate's free parameters, and the loadings that
// defaults fixed.
func (s *Study) parameterTable(m int) report.Table {
	c, set := s.lineup.candidates[m], s.settings[0]
	pop, names := set.populations[m], c.model.Names()
	var rows []report.Row
	for _, p := range c.parsed.Params {
		origin, value := "free, typed", p.Value
		switch {
		case p.Free > 0 && names[p.Free-1] != p.Name():
			origin = "equal to " + names[p.Free-1]
		case p.Free > 0 && p.Default:
			origin = "free, added by default"
		case p.Marker:
			origin = "fixed by default, as the marker"
		case p.Free == 0 && p.Default:
			origin = "fixed by default"
		case p.Free == 0:
			origin = "fixed, typed"
		}
		if p.Free > 0 {
			if value = math.NaN(); pop != nil {
				value = pop.Theta[p.Free-1]
			}
		}
		rows = append(rows, report.Row{report.Text(p.Name()), report.Text(origin), report.Number(value, 5)})
	}
	heading := "true value"
	if pop != nil && !pop.Correct {
		heading = "pseudo-true value"
	}
	t := report.Table{
		Caption: fmt.Sprintf("The parameters of %s%s.", c.name, set.where),
		Head:    report.Texts("", "", heading), Stubs: 2, Groups: [][]report.Row{rows},
	}
	if set.errs[m] != nil {
		t.Notes = []string{fmt.Sprintf("It cannot be estimated: %v.", set.errs[m])}
	}
	return t
}
