package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"
)

func TestConclude(t *testing.T) {
	crash := errors.New("crash")
	changedTo := func(v versions) outcome {
		return outcome{compared: true, difference: "H differs", versions: [2]versions{firstVersions, v}}
	}
	for _, c := range []struct {
		trial  trial
		passed bool
		says   string
	}{
		{trial{results: outcome{compared: true}}, true, "same results: 1"},
		{trial{errs: [2]error{crash, nil}}, true, "skipped W: the old"},
		{trial{errs: [2]error{crash, crash}}, true, "skipped W: the old"},
		{trial{errs: [2]error{nil, crash}}, false, "FAIL W: the new revision cannot run it: crash"},
		{trial{findings: [numMetrics]finding{memory: {verdict: worse}}}, false, "FAIL W: peak memory grew"},
		{trial{findings: [numMetrics]finding{cpuTime: {verdict: inconclusive}}}, true, "unsettled W: CPU time"},
		{trial{results: changedTo(firstVersions)}, false, "(version 1 of every part): H differs"},
		{trial{results: changedTo("stream 2")}, true, "to stream 2"},
		{trial{results: changedTo("fitter 2")}, true, "to fitter 2"},
	} {
		var text strings.Builder
		c.trial.name = "W"
		passed := conclude(&text, []*trial{{}, &c.trial})
		if passed != c.passed || !strings.Contains(text.String(), c.says) {
			t.Errorf("got %v, want %v and %q in:%s", passed, c.passed, c.says, &text)
		}
	}
	if conclude(io.Discard, []*trial{{errs: [2]error{crash, nil}}}) {
		t.Error("a comparison of nothing passed")
	}
}

func TestSamplesReadBack(t *testing.T) {
	dir := t.TempDir()
	trials := []*trial{{workload: workload{name: "W"}, pairs: [][2]usage{{{1}, {4}}, {{2}, {3}}}}}
	if err := saveSamples(dir, [2]revision{{label: "a"}, {label: "b"}}, trials); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(filepath.Join(dir, "new.txt"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var got []float64
	for r := benchfmt.NewReader(f, f.Name()); r.Scan(); {
		result, ok := r.Result().(*benchfmt.Result)
		if !ok || string(result.Name) != "W" {
			t.Fatalf("read %v", r.Result())
		}
		seconds, _ := result.Value("cpu-sec/op")
		got = append(got, seconds)
	}
	if want := []float64{4, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
