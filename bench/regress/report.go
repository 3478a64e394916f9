package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"
)

var verdictWords = [...]string{acceptable: "ok", inconclusive: "unsettled", worse: "WORSE"}

// printTables prints a table for each metric, in the style of benchstat.
func printTables(w io.Writer, trials []*trial) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for m := range numMetrics {
		heading := fmt.Sprintf("\n%s\told\tnew\tchange\t%.0f%% interval\tpairs\tverdict\n",
			metricUnits[m], 100*confidence)
		for _, t := range trials {
			if !t.runs() || !slices.Contains(t.metrics(), m) {
				continue
			}
			f := t.findings[m]
			fmt.Fprintf(table, "%s%s\t%s\t%s\t%+.1f%%\t%+.1f%% to %+.1f%%\t%d\t%s\n", heading, t.name,
				t.median(oldSide, m), t.median(newSide, m), f.change.Center, f.change.Lo, f.change.Hi,
				len(t.pairs), verdictWords[f.verdict])
			heading = ""
		}
	}
	return table.Flush()
}

// median formats one revision's median and its uncertainty.
func (t *trial) median(side int, m metric) string {
	values := make([]float64, len(t.pairs))
	for i, p := range t.pairs {
		values[i] = p[side][m]
	}
	s := summarize(values, confidence)
	return benchunit.Scale(s.Center, benchunit.ClassOf(metricUnits[m])) + " ± " + s.PctRangeString()
}

// conclude prints what needs attention, and reports whether the new revision passed.
func conclude(w io.Writer, trials []*trial) (passed bool) {
	var failures, ran, same, unsettled int
	fmt.Fprintln(w)
	for _, t := range trials {
		say := func(word, format string, args ...any) {
			fmt.Fprintf(w, "%s %s: %s\n", word, t.name, fmt.Sprintf(format, args...))
		}
		fail := func(format string, args ...any) {
			failures++
			say("FAIL", format, args...)
		}
		if err := t.errs[oldSide]; err != nil {
			say("skipped", "the old revision cannot run it: %v", err)
			continue
		}
		ran++
		if err := t.errs[newSide]; err != nil {
			fail("the new revision cannot run it: %v", err)
			continue
		}
		for m, f := range t.findings {
			switch f.verdict {
			case worse:
				fail("%s grew by %.1f%%", metricNames[m], f.change.Center)
			case inconclusive:
				unsettled++
				say("unsettled", "%s may have grown by up to %.1f%%", metricNames[m], f.change.Hi)
			}
		}
		r := t.results
		switch {
		case !r.compared:
		case r.difference == "":
			same++
		case r.versions[oldSide] == r.versions[newSide]:
			fail("the results changed without a new version (%v): %s", r.versions[newSide], r.difference)
		default:
			say("note", "the results changed with the versions, from %v to %v",
				r.versions[oldSide], r.versions[newSide])
		}
	}
	passed = failures == 0 && ran > 0
	word := "FAIL"
	if passed {
		word = "PASS"
	}
	fmt.Fprintf(w, "%s: %d of %d workloads compared; studies with the same results: %d; failures: %d; unsettled: %d\n",
		word, ran, len(trials), same, failures, unsettled)
	return passed
}

// saveSamples writes old.txt and new.txt, which benchstat reads.
func saveSamples(dir string, revisions [2]revision, trials []*trial) error {
	for side, r := range revisions {
		result := benchfmt.Result{Iters: 1, Config: []benchfmt.Config{
			{Key: "goos", Value: []byte(runtime.GOOS), File: true},
			{Key: "goarch", Value: []byte(runtime.GOARCH), File: true},
		}}
		// As a configuration key, the label would split benchstat's table in two.
		text := bytes.NewBufferString("# " + r.label + "\n")
		w := benchfmt.NewWriter(text)
		for _, t := range trials {
			for _, p := range t.pairs {
				result.Name = benchfmt.Name(t.name)
				result.Values = nil
				for _, m := range t.metrics() {
					result.Values = append(result.Values, benchfmt.Value{Value: p[side][m], Unit: metricUnits[m]})
				}
				if err := w.Write(&result); err != nil {
					return err
				}
			}
		}
		if err := os.WriteFile(filepath.Join(dir, sideNames[side]+".txt"), text.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}
