package main

import (
	"path/filepath"
	"strconv"
	"testing"
)

func optimumInput(name string) string { return filepath.Join("testdata", "optimum", name) }

// studyFits runs a study and returns its exported fits.
func studyFits(t *testing.T, config string, more ...string) []map[string]string {
	flags := append([]string{"-config", config}, more...)
	dir := t.TempDir()
	must(t, in(dir, "run", flags)...)
	return rows(t, must(t, in(dir, "export", flags)...))
}

// Kept jumps make the second factor the stronger, which the true covariance does not show.
func TestStudyFindsTheOptimumThatJumpsMake(t *testing.T) {
	config := optimumInput("jumps.toml")
	selected := selectionColumn(t, results(t, config), "QBIC", "count")
	if selected["5000 One"] != "100" {
		t.Errorf("QBIC selects %v, want One in all 100", selected)
	}
	path := must(t, "simulate", "-config", config, "-replicate", "1")
	cold := fitData(t, config, path).Models[0]
	fits := studyFits(t, config, "-replicates", "1")
	// lavaan gives a chi-square of 5448.002.
	if got := cold.ChiSq + 2*(cold.H-number(t, fits[0]["H"])); got < 5448.001 || got > 5448.003 {
		t.Errorf("the chi-square of replicate 1 is %.3f, want 5448.002", got)
	}
}

func TestStudyFitsAreAsGoodAsColdOnes(t *testing.T) {
	config, replicates := optimumInput("no-jumps.toml"), 50
	if testing.Short() {
		replicates = 2
	}
	for _, n := range []string{"200", "500", "2000"} {
		fits := studyFits(t, config, "-n", n, "-replicates", strconv.Itoa(replicates))
		for r := range replicates {
			path := must(t, "simulate", "-config", config, "-n", n, "-replicate", strconv.Itoa(r+1))
			for m, cold := range fitData(t, config, path).Models {
				if got := number(t, fits[3*r+m]["H"]); !(got > cold.H-1e-3) {
					t.Errorf("n = %s, replicate %d, %s: H = %.3f, but a cold fit has %.3f", n, r+1, cold.Name, got,
						cold.H)
				}
			}
		}
	}
}

// One factor for 60 series has an optimum near each of their 12 sectors.
func TestWideFitFindsTheBestSector(t *testing.T) {
	out := must(t, "fit", "-config", optimumInput("wide.toml"), "-cov", optimumInput("wide.csv"), "-nobs", "5000",
		"-json")
	if got := parseFit(t, out).Models[0].ChiSq; !(got < 99132.745) {
		t.Errorf("the chi-square is %.2f, want at most 99132.74", got)
	}
}
