package main

import (
	"slices"
	"testing"
)

// However a study with formulas, observation and every estimator is split up, it gives the bytes of one run.
func TestWorldsInPieces(t *testing.T) {
	skipIfShort(t)
	config := builtIn(t, "robustness",
		"n = 4680", "n = 900",
		"replicates = 1000", "replicates = 21",
		"trades = [0, 3000]", "trades = 600",
		`trades = "trades"`, "trades = \"trades\"\ntick = 0.005",
		`drift = ["0",`, `drift = ["-f^3",`,
		"rate = 0.5, sd = 1", `rate = "1 + abs(v)", sd = 1, size = "z*(1 + 0.5*tanh(self))"`)
	flags := []string{"-config", config}
	results := func(dir string) string {
		return csvFiles(t, dir) + must(t, in(dir, "report", flags)...) + must(t, in(dir, "export", flags)...)
	}

	whole := t.TempDir()
	must(t, in(whole, "run", flags, "-workers", "1")...)
	written := csvFiles(t, whole)
	want := results(whole)
	if csvFiles(t, whole) != written {
		t.Error("report changes the files that the run wrote")
	}
	var estimators []string
	for _, row := range rows(t, must(t, in(whole, "export", flags)...)) {
		estimators = append(estimators, row["estimator"])
	}
	slices.Sort(estimators)
	if got := slices.Compact(estimators); !slices.Equal(got, []string{"adaptive", "realised", "threshold"}) {
		t.Errorf("export has the estimators %q", got)
	}

	resumed := t.TempDir() // There are 12 cells.
	must(t, in(resumed, "run", flags, "-replicates", "5", "-kernel", "portable")...)
	wantExit(t, 0, "reused 60 replicates and computed 192", in(resumed, "run", flags, "-workers", "3")...)
	if results(resumed) != want {
		t.Error("a resumed study differs from one run")
	}

	sharded := t.TempDir()
	for _, shard := range []string{"3/3", "1/3", "2/3"} {
		must(t, in(sharded, "run", flags, "-shard", shard)...)
	}
	must(t, in(sharded, "report", flags)...)
	if results(sharded) != want {
		t.Error("a study in shards differs from one run")
	}
}
