package jumpsem

import (
	"cmp"
	"fmt"
	"path/filepath"

	"mcstudy/internal/atomicfile"
	"mcstudy/study"
	"mcstudy/study/report"
)

const dataMethod = "An increment is kept if its Euclidean norm is at most the threshold. " +
	"With N the number kept of n and C the sum of their outer products divided by N h, " + fitMethod +
	"Standard errors are sandwich ones, from the kept increments' fourth moments, and the p-value is that of Satorra and Bentler's scaled statistic."

const covarianceMethod = "With C the covariance and N = n its number of observations, " + fitMethod +
	"Standard errors come from the expected information."

// WriteResults writes into dir the tables, a report with the fitted path
// diagrams, the JSON and any detected jumps. See [study.Publish].
func (r *Ranking) WriteResults(dir string, info study.RunInfo) (undrawn []string, err error) {
	d := r.Document()
	d.Method, d.Repeat = []string{covarianceMethod}, info.Listings()
	if r.Reading != nil {
		d.Method = []string{dataMethod}
	}
	var figures []study.Figure
	for _, m := range r.byQBIC() {
		if m.Analysis == nil || len(figures) == mostDiagrams {
			continue
		}
		caption := fmt.Sprintf("%s, with its standardised estimates. %s Dashed paths were fixed to set a scale or by the model.", m.Name, diagramKey)
		figures = append(figures, pathDiagram(fmt.Sprint("fitted-", len(figures)+1), caption, m.parsed, func(i int) string {
			return report.Fixed(m.Analysis.Parameters[i].Standardized, 2).Text
		}))
	}
	if undrawn, err = study.Publish(dir, d, figures); err == nil && r.Reading != nil {
		err = atomicfile.Write(filepath.Join(dir, "detected-jumps.csv"), r.Reading.WriteJumps)
	}
	return undrawn, cmp.Or(err, atomicfile.Write(filepath.Join(dir, "fit.json"), r.WriteJSON))
}
