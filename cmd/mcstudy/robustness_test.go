package main

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

// robustnessReplicates is the size of the stored NumPy study, and of ours.
const robustnessReplicates = 300

// A meanOf is a mean over replicates, with its Monte Carlo standard error.
type meanOf struct{ mean, se, replicates float64 }

// An outcomeKey names a measure of something in a cell of the robustness study.
type outcomeKey struct{ cell, measure, of string }

func cellOf(t *testing.T, row map[string]string) string {
	t.Helper()
	on := []string{row["estimator"]}
	for _, factor := range []string{"vol", "noise", "trades"} {
		if number(t, row[factor]) != 0 {
			on = append(on, factor)
		}
	}
	return strings.Join(on, " ")
}

// robustnessOutcomes reads a results folder under the names that robustness_numpy.py uses.
func robustnessOutcomes(t *testing.T, dir string, replicates float64) map[outcomeKey]meanOf {
	t.Helper()
	all := map[outcomeKey]meanOf{}
	add := func(row map[string]string, measure, of, mean, se string) {
		if row[mean] != "" {
			all[outcomeKey{cellOf(t, row), measure, of}] = meanOf{number(t, row[mean]), number(t, row[se]), replicates}
		}
	}
	for _, row := range rows(t, read(t, dir, "selection.csv")) {
		add(row, row["criterion"], row["model"], "share", "mcse")
	}
	for _, row := range rows(t, read(t, dir, "fits.csv")) {
		for _, measure := range []string{"chisq_mean", "rejection", "rejection_scaled"} {
			add(row, measure, row["model"], measure, measure+"_mcse")
		}
	}
	for _, row := range rows(t, read(t, dir, "estimates.csv")) {
		if row["model"] == "True" {
			add(row, "bias", row["parameter"], "bias", "bias_mcse")
			add(row, "coverage", row["parameter"], "coverage", "coverage_mcse")
		}
	}
	return all
}

// standardErrorsApart compares two independent means. Shares have their pooled variance.
func standardErrorsApart(a, b meanOf, shares bool) float64 {
	if a.mean == b.mean {
		return 0
	}
	se := math.Hypot(a.se, b.se)
	if shares {
		p := (a.mean*a.replicates + b.mean*b.replicates) / (a.replicates + b.replicates)
		se = math.Sqrt(p * (1 - p) * (1/a.replicates + 1/b.replicates))
	}
	return math.Abs(a.mean-b.mean) / se
}

// The peer has its own paths, observation, estimators and fits. Of its 500 or so results, one would be
// over 4.5 standard errors away by chance in about 1 study in 300.
func TestRobustnessAgreesWithNumPy(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	must(t, "-config", builtIn(t, "robustness"), "-out", dir, "-replicates", strconv.Itoa(robustnessReplicates))
	ours := robustnessOutcomes(t, dir, robustnessReplicates)
	peer := rows(t, read(t, "..", "..", "bench", "peers", "robustness_numpy.csv"))
	compared, largest := 0, 0.0
	for _, row := range peer {
		key := outcomeKey{cellOf(t, row), row["measure"], row["of"]}
		replicates := number(t, row["replicates"])
		want := meanOf{number(t, row["mean"]), number(t, row["sd"]) / math.Sqrt(replicates), replicates}
		got, ok := ours[key]
		if !ok {
			t.Errorf("the study lacks %v", key)
			continue
		}
		share := key.measure != "bias" && key.measure != "chisq_mean"
		if replicates < robustnessReplicates {
			// The peer's simple fitter fails on some covariances that hold jumps. The replicates
			// that it lacks could have moved a mean anywhere, and a share within these bounds.
			if !share {
				continue
			}
			least := want.mean * replicates / robustnessReplicates
			most := least + 1 - replicates/robustnessReplicates
			want = meanOf{mean: min(max(got.mean, least), most), replicates: robustnessReplicates}
		}
		compared++
		z := standardErrorsApart(got, want, share)
		if !(z <= 4.5) {
			t.Errorf("%v is %.4g, and %.4g in NumPy: %.1f standard errors apart", key, got.mean, want.mean, z)
		}
		largest = max(largest, z)
	}
	t.Logf("%d results are at most %.2f standard errors apart", compared, largest)
}
