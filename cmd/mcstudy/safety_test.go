package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAUsersFileIsRefusedBeforeComputing(t *testing.T) {
	config := builtIn(t, "quick")
	for _, name := range []string{"tables.tex", "jumps.csv", "figures/path.pdf", "figures/selection.svg"} {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, "figures"), 0o777); err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(dir, name), "mine")
		wantExit(t, exitUsage, name, "-config", config, "-out", dir)
		if _, err := os.Stat(filepath.Join(dir, "replicates")); err == nil || read(t, dir, name) != "mine" {
			t.Errorf("with %s in the way, the run went ahead", name)
		}
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "estimates.csv"), "mine")
	wantExit(t, exitUsage, "estimates.csv", "fit", "-config", config, "-data", "absent.csv", "-out", dir)
}

func TestUnusedFlagsAreErrors(t *testing.T) {
	quick := builtIn(t, "quick")
	wantExit(t, exitUsage, "-replicates", "simulate", "-config", quick, "-replicates", "3")
	wantExit(t, exitUsage, "-D", "simulate", "-config", quick, "-D", "3")
	wantExit(t, exitUsage, "not the path", "simulate", "-config", quick, "-set", "rho=0.45")
	wantExit(t, exitUsage, "-kernel", "export", "-config", quick, "-kernel", "portable")
	wantExit(t, exitUsage, "-window: window is not used", "check", "-config", quick, "-window", "2")
	wantExit(t, exitUsage, "-D: D is not used", "check", "-config", quick, "-D", "2", "-estimator", "realised")
	wantExit(t, exitUsage, "-kernel", "check", "-config", builtIn(t, "current-status"), "-kernel", "portable")
}
