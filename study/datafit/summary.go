package datafit

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"mcstudy/fit/prices"
	"mcstudy/study/report"
)

// shownJumps is how many detected jumps a table lists.
const shownJumps = 20

// headlines says how the file was read, and which increments were kept of n.
func (r *DataSummary) headlines(n, kept int64) []string {
	read := "Read " + report.Plural(r.Rows, "row")
	if r.Long {
		read += " in long form"
	}
	if r.Reversed {
		read += ", newest first"
	}
	if r.First == "" {
		read += ", without times, as equally spaced."
	} else {
		read += fmt.Sprintf(", from %s to %s (%s), at a step of %s.", r.First, r.Last, r.TimeColumn, r.Step)
	}
	read += [...]string{
		prices.Levels:     " The values are levels, differenced as they are.",
		prices.Prices:     " The values are prices, so the increments are log returns.",
		prices.Increments: " The values are increments already.",
	}[r.Values]
	read += fmt.Sprintf(" Left out: %s across gaps, %s with a missing value, and %s where the whole market "+
		"was flat.",
		report.Plural(r.Gaps, "increment"), report.Count(r.Missing), report.Count(r.Padded))

	rule := fmt.Sprintf("The threshold is D h^rho = %s, with D = %s, rho = %s and h = %s/n",
		report.Number(r.Cutoff, 4), report.Number(r.Rule.D, 4),
		report.Number(r.Rule.Rho, -1), report.Number(r.Rule.T, -1))
	if r.Standardised {
		rule += ", on series divided by their bipower volatilities"
	}
	used := fmt.Sprintf("Used n = %s, of which %s were dropped as jumps and %s kept. %s.",
		report.Plural(n, "increment"), report.Count(n-kept), report.Count(kept), rule)
	return append([]string{read, used}, r.Remarks...)
}

// alerts warns of a threshold that cuts into ordinary increments.
func (r *DataSummary) alerts(n, kept int64) []string {
	if share := 1 - float64(kept)/float64(n); share > 0.05 {
		return []string{fmt.Sprintf("The threshold drops %.0f%% of the increments, far more than jumps "+
			"explain, so the variances are biased down. D has the units of the data; without a D, "+
			"the threshold is free of units.", 100*share)}
	}
	return nil
}

// jumpsTable lists the largest jumps in the order of their times.
func (r *DataSummary) jumpsTable(dropped int64) report.Table {
	t := report.Table{
		Caption: "The detected jumps.",
		Head:    report.Texts("time", "moved most", "length over threshold"),
		Stubs:   2,
	}
	order := make([]int, len(r.Jumps))
	for i := range order {
		order[i] = i
	}
	if len(order) > shownJumps {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Jumps[b].Size, r.Jumps[a].Size) })
		order = slices.Sorted(slices.Values(order[:shownJumps]))
		t.Caption = fmt.Sprintf("The %d largest of the %s detected jumps. -json and -out list up to %s.",
			shownJumps, report.Count(dropped), report.Count(maxJumps))
	}
	var rows []report.Row
	for _, i := range order {
		j := r.Jumps[i]
		rows = append(rows, append(report.Texts(j.Time, j.Series), report.Fixed(j.Size, 2)))
	}
	t.Groups = [][]report.Row{rows}
	return t
}

// writeJumps writes the detected jumps as CSV.
func (r *DataSummary) writeJumps(w io.Writer) error {
	out := report.NewCSV(w)
	out.Text("time", "series", "size")
	for _, j := range r.Jumps {
		out.End()
		out.Text(j.Time, j.Series)
		out.Float(j.Size)
	}
	out.End()
	return out.Flush()
}
