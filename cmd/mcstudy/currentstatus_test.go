package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
)

func TestCurrentStatusAcrossWorkers(t *testing.T) {
	skipIfShort(t)
	config := builtIn(t, "current-status")
	run := func(workers string) string {
		return csvFiles(t, results(t, config, "-replicates", "25", "-n", "40,150", "-workers", workers))
	}
	one := run("1")
	if !strings.Contains(one, "n,sigma2,x,model,parameter,truth") || run("5") != one {
		t.Errorf("five workers changed the results, or they lack their header:\n%.200s", one)
	}
	if out := must(t, "check", "-config", config); !strings.Contains(out, "share of events in margin 3") {
		t.Errorf("check prints\n%s", out)
	}
	wantExit(t, exitUsage, "-D", "-config", config, "-D", "10")
}

func TestCurrentStatusSimulateIntoFit(t *testing.T) {
	config := builtIn(t, "current-status",
		"slope = 2", "slope = 2, missing = 0.3",
		"measurements = 2", "measurements = [1, 2]")
	o := call(must(t, "simulate", "-config", config), "fit", "-config", config, "-data", "-", "-json")
	f := parseFit(t, o.out)
	if f.N != 200 || len(f.Models) != 3 || !strings.Contains(o.out, `"baselines"`) {
		t.Fatalf("got %+v", f)
	}
	dir := results(t, config, "-replicates", "1", "-n", "200", "-set", "sigma2=0.5", "-set", "x=normal")
	compared := 0
	for _, row := range rows(t, read(t, dir, "estimates.csv")) {
		for _, m := range f.Models {
			if m.Name != row["model"] || row["parameter"] != "x" {
				continue
			}
			compared++
			estimate := m.Parameters[0].Estimate
			if math.Abs(estimate-1-number(t, row["bias"])) > 1e-12 {
				t.Errorf("%s gives %v on the printed data, but the study's error is %s", m.Name, estimate, row["bias"])
			}
		}
	}
	if compared != 3 {
		t.Errorf("compared %d estimators", compared)
	}
}

func TestCurrentStatusBadCells(t *testing.T) {
	config := write(t, filepath.Join(t.TempDir(), "c.toml"),
		"kind = 'current-status'\n[data]\ntimes = 't'\nstatuses = 'd'\nmeasurements = ['w']\ncovariates = ['z']\n")
	for row, want := range map[string]string{
		"2,2,1,0":   "line 4, column 2 (d)",
		"2,1,abc,0": "line 4, column 3 (w)",
		"2,1,1,NA":  "line 4, column 4 (z)",
		"2,1,,1":    "line 4 has no measurement",
		"2,0,1,1":   "needs the error variance as sigma2",
	} {
		o := call("t,d,w,z\n1,1,0.5,1\n\n"+row+"\n", "fit", "-config", config, "-data", "-")
		if o.status == 0 || !strings.Contains(o.err, want) {
			t.Errorf("%q: exit %d with %q, want %q", row, o.status, o.err, want)
		}
	}
}
