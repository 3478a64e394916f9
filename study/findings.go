package study

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcstudy/study/report"
)

// findings says in sentences what was run, what it shows, and how the counts
// compare with the published ones.
func (s *Summary) findings(comparisons []Comparison) []string {
	all := []string{s.Plan.Scope()}
	if rates := s.optimalRates(); rates != "" {
		all = append(all, rates)
	}
	if len(comparisons) > 0 {
		all = append(all, s.verdict(comparisons))
	}
	return all
}

// optimalRates says how often each criterion selected the optimal model.
func (s *Summary) optimalRates() string {
	var parts []string
	for k, criterion := range s.Plan.Criteria {
		var rates []float64
		for _, c := range s.Cells {
			if m := c.mainModel(); c.Models[m].Optimal && len(c.Models) > 1 && c.Replicates > 0 {
				rates = append(rates, 100*Share{c.Selections[k].Counts[m], c.Replicates}.Value())
			}
		}
		if rates == nil {
			return ""
		}
		percent := func(x float64) string {
			return report.Fixed(x, max(len(strconv.Itoa(s.Plan.Replicates-1))-2, 0)).Text + "%"
		}
		ends := slices.Compact([]string{percent(slices.Min(rates)), percent(slices.Max(rates))})
		parts = append(parts, fmt.Sprintf("by %s in %s", criterion, strings.Join(ends, " to ")))
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("The optimal model was selected %s of a cell's replicates.", strings.Join(parts, ", and "))
}

// alerts says what is missing or went wrong.
func (s *Summary) alerts() []string {
	var all []string
	if s.Partial() {
		all = append(all, fmt.Sprintf("PARTIAL RESULTS, from %s of %s. Each cell's figures cover the replicates that it has.",
			report.Count(s.Reused), report.Plural(s.Plan.Replicates*len(s.Cells), "replicate")))
	}
	all = append(all, s.failures()...)
	for k, name := range s.Plan.Criteria {
		tied := 0
		for _, c := range s.Cells {
			tied += c.Selections[k].Tied
		}
		if tied > 0 {
			all = append(all, fmt.Sprintf("In %s the best models tied on %s, as equivalent models do. These count as undecided.",
				report.Plural(tied, "replicate"), name))
		}
	}
	return all
}

// Scope gives in a sentence the size of the study and the settings that its cells share.
func (p *Plan) Scope() string {
	text := report.Plural(p.Replicates, "replicate")
	if cells := int(p.Grid.Size()); cells > 1 {
		text += " in each of " + report.Plural(cells, "cell")
	}
	var fixed []int
	for a, axis := range p.Grid {
		if len(axis.Levels) == 1 {
			fixed = append(fixed, a)
		}
	}
	if len(fixed) > 0 {
		text += ", with " + p.Grid.DescribeAxes(make(Point, len(p.Grid)), fixed...)
	}
	return fmt.Sprintf("%s. Seed %d.", text, p.Seed)
}

// failures has a sentence for each model with failed fits, which names a
// replicate to look at.
func (s *Summary) failures() []string {
	var sentences []string
	for m, model := range s.Cells[0].Models {
		var kinds []Failure
		var first string
		failed, total := 0, 0
		for _, c := range s.Cells {
			failed, total = failed+c.Fits[m].Failed, total+c.Replicates
			for _, f := range c.Fits[m].Failures {
				if first == "" {
					first = fmt.Sprintf("replicate %d at %s", f.First, s.Plan.Grid.Describe(c.Point))
				}
				if i := slices.IndexFunc(kinds, func(k Failure) bool { return k.Status == f.Status }); i >= 0 {
					kinds[i].Count += f.Count
				} else {
					kinds = append(kinds, f)
				}
			}
		}
		if failed == 0 {
			continue
		}
		causes := make([]string, len(kinds))
		for i, k := range kinds {
			causes[i] = fmt.Sprintf("%s %s", report.Count(k.Count), k.Status)
		}
		sentences = append(sentences, fmt.Sprintf("%s failed in %s of %s (%s), first in %s.",
			model.Name, report.Count(failed), report.Plural(total, "fit"), strings.Join(causes, ", "), first))
	}
	return sentences
}

func (s *Summary) verdict(comparisons []Comparison) string {
	worst := comparisons[0]
	verdict := "agree with the published ones within chance"
	if !worst.Agrees {
		verdict = "DISAGREE with the published ones beyond chance"
	}
	return fmt.Sprintf("The counts %s (%s, Holm's correction, 1%% level). The smallest p-value is %s, for %s by %s at %s.",
		verdict, report.Plural(len(comparisons), "exact test"), report.Number(worst.P, 2).Text,
		worst.Cell.Models[worst.Model].Name, s.Plan.Criteria[worst.Criterion], s.Plan.Grid.Describe(worst.Cell.Point))
}
