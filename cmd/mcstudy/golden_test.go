package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/golden from this build's output")

// goldenPath returns the path of an input or an expected output of the golden tests.
func goldenPath(name ...string) string {
	return filepath.Join("testdata", "golden", filepath.Join(name...))
}

// wantGolden compares text with the file testdata/golden/dir/name.
func wantGolden(t *testing.T, dir, name, got string) {
	t.Helper()
	path := goldenPath(dir, name)
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		write(t, path, got)
	}
	if difference := firstDifference(got, read(t, path)); difference != "" {
		t.Errorf("%s: %s\nIf the change is intended, run: go test -run Golden -update", path, difference)
	}
}

// wantGoldenFolder compares the CSV, Markdown and LaTeX files of a results folder with those in testdata/golden/dir.
func wantGoldenFolder(t *testing.T, dir, results string) {
	t.Helper()
	compared := 0
	for _, pattern := range []string{"*.csv", "*.md", "*.tex"} {
		written, _ := filepath.Glob(filepath.Join(results, pattern))
		for _, path := range written {
			wantGolden(t, filepath.Join(dir, "results"), filepath.Base(path), read(t, path))
			compared++
		}
	}
	if expected, err := os.ReadDir(goldenPath(dir, "results")); err != nil || compared != len(expected) {
		t.Errorf("%s: the results folder has %d of the files %v (%v)", dir, compared, expected, err)
	}
}

// firstDifference describes the first line in which two texts differ, or returns "" if they agree.
func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if !sameLine(gotLines[i], wantLines[i]) {
			return fmt.Sprintf("line %d is\n%s\nwant\n%s", i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		return fmt.Sprintf("%d lines, want %d", len(gotLines), len(wantLines))
	}
	return ""
}

var numeral = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)

// tolerance returns the relative error allowed in a number printed at full precision. The expected files come from
// the default amd64 build. Other builds round differently, and the fitter promises only to stop within about 1e-5
// standard errors of the optimum.
var tolerance = sync.OnceValue(func() float64 {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "GOAMD64", Value: "v1"}) {
		return 1e-9
	}
	return 1e-5
})

// sameLine reports whether two lines are equal, except in the last digits of numbers printed at full precision.
func sameLine(got, want string) bool {
	if got == want {
		return true
	}
	if numeral.ReplaceAllString(got, "0") != numeral.ReplaceAllString(want, "0") {
		return false
	}
	const fullPrecision = 14 // characters; no rounded number of a table is this long
	wantNumbers := numeral.FindAllString(want, -1)
	for i, g := range numeral.FindAllString(got, -1) {
		w := wantNumbers[i]
		if g == w {
			continue
		}
		x, _ := strconv.ParseFloat(g, 64)
		y, _ := strconv.ParseFloat(w, 64)
		if max(len(g), len(w)) < fullPrecision || math.Abs(x-y) > tolerance()*max(1, math.Abs(y)) {
			return false
		}
	}
	return true
}

func TestSameLine(t *testing.T) {
	const line = "Simple,0.250,1.2345678901234567"
	for other, want := range map[string]bool{
		"Simple,0.250,1.2345678901234569":  true,
		"Simple,0.250,1.2346678901234567":  false,
		"Simple,0.25,1.2345678901234567":   false,
		"Simple,0.250,-1.2345678901234567": false,
		"Simple,0.250, 1.2345678901234567": false,
		"Simple,0.250,":                    false,
	} {
		if sameLine(other, line) != want {
			t.Errorf("sameLine(%q, %q) is not %v", other, line, want)
		}
	}
}

// timing matches the sentence in which check forecasts the time of a run.
var timing = regexp.MustCompile(`(?s)A run from the start.*?processor\s+time\.\n\n`)

func TestGoldenStudies(t *testing.T) {
	for _, name := range []string{"published", "sweep", "collapsed", "current-status"} {
		t.Run(name, func(t *testing.T) {
			config, dir := goldenPath(name+".toml"), t.TempDir()
			wantGolden(t, name, "run.txt", must(t, "run", "-config", config, "-out", dir))
			wantGoldenFolder(t, name, dir)
			wantGolden(t, name, "export.csv", must(t, "export", "-config", config, "-out", dir, "-replicates", "3"))
			wantGolden(t, name, "check.txt", timing.ReplaceAllString(must(t, "check", "-config", config), ""))
		})
	}
}

func TestGoldenFits(t *testing.T) {
	simulated := func(config string, flags ...string) string {
		return must(t, append([]string{"simulate", "-config", goldenPath(config)}, flags...)...)
	}
	levels := simulated("published.toml", "-n", "2000")
	subjects := simulated("current-status.toml", "-n", "120")
	prices := simulated("market.toml", "-n", "1500")
	for _, c := range []struct {
		name, config, input string
		flags               []string
	}{
		{"fit-cov", "sweep.toml", read(t, goldenPath("covariance.csv")), []string{"-cov", "-", "-nobs", "500"}},
		{"fit-prices", "prices.toml", prices, []string{"-data", "-"}},
		{"fit-thresholds", "prices.toml", prices, []string{"-data", "-", "-D", "0.1,1,1e-9", "-rho", "0.4,0.45"}},
		{"fit-levels", "published.toml", levels, []string{"-data", "-"}},
		{"fit-current-status", "current-status.toml", subjects, []string{"-data", "-"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			fit := func(flags ...string) string {
				o := call(c.input, slices.Concat([]string{"fit", "-config", goldenPath(c.config)}, c.flags, flags)...)
				if o.status != 0 {
					t.Fatalf("exit %d: %s", o.status, o.err)
				}
				return o.out
			}
			dir := t.TempDir()
			wantGolden(t, c.name, "fit.txt", fit("-out", dir))
			wantGoldenFolder(t, c.name, dir)
			wantGolden(t, c.name, "fit.json", fit("-json"))
		})
	}
}
