package datafit

import (
	"fmt"

	"mcstudy/study/internal/semconfig"
	"mcstudy/study/internal/semdiagram"
	"mcstudy/study/publish"
	"mcstudy/study/report"
)

// method describes the fit for its report.
func (r *Ranking) method() string {
	if r.Data == nil {
		return "With C the covariance and N = n its number of observations, " + semconfig.Method(r.Criteria) +
			"Standard errors come from the expected information."
	}
	return "An increment is kept if its Euclidean norm is at most the threshold. With N the number kept of n and C " +
		"the sum of their outer products divided by N h, " + semconfig.Method(r.Criteria) +
		"Standard errors are sandwich ones, from the kept increments' fourth moments, and the p-value is that of " +
		"Satorra and Bentler's scaled statistic."
}

// Attachments returns the fitted path diagrams, and a file of any detected jumps.
func (r *Ranking) Attachments() (figures []publish.Figure, files []publish.File) {
	for _, m := range r.sortedBy(mainFirst(r.Criteria)[0]) {
		if m.Analysis == nil || len(figures) == semdiagram.MaxCandidates {
			continue
		}
		caption := fmt.Sprintf(
			"%s, with its standardised estimates. %s Dashed paths were fixed to set a scale or by the model.",
			m.Name, semdiagram.Key)
		if m.Analysis.Rotation != nil {
			caption += " Exploratory factors are rotated by oblique geomin."
		}
		parsed, parameters := m.shown()
		label := func(i int) string { return report.Fixed(parameters[i].Standardized, 2).Text }
		figures = append(figures, semdiagram.Figure(fmt.Sprint("fitted-", len(figures)+1), caption, parsed, label))
	}
	if r.Data != nil {
		files = append(files, publish.File{Name: "detected-jumps.csv", Write: r.Data.writeJumps})
	}
	return figures, files
}
