package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// forBothKinds calls test with the flags of a small study of each kind.
func forBothKinds(t *testing.T, test func(t *testing.T, flags []string)) {
	for name, design := range map[string][]string{
		"quick":          {"-n", "300,3000", "-D", "3,10"},
		"current-status": {"-n", "30,60", "-set", "sigma2=1"},
	} {
		t.Run(name, func(t *testing.T) { test(t, append([]string{"-config", builtIn(t, name)}, design...)) })
	}
}

// in returns a command line that works in the folder dir.
func in(dir, command string, flags []string, more ...string) []string {
	return slices.Concat([]string{command, "-out", dir}, flags, more)
}

// wantAsOneRun compares a folder's CSV files with those of an uninterrupted run.
func wantAsOneRun(t *testing.T, dir string, flags []string, more ...string) {
	t.Helper()
	fresh := t.TempDir()
	must(t, in(fresh, "run", flags, more...)...)
	if csvFiles(t, dir) != csvFiles(t, fresh) {
		t.Error("the results differ from those of one uninterrupted run")
	}
}

// storeFiles returns the files that hold fits. Their names start with the year.
func storeFiles(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "replicates", "2*.parquet"))
	return paths
}

func TestExtend(t *testing.T) {
	// Each run uses the same folder. There are four cells.
	type run struct{ replicates, message string }
	runs := []run{
		{"100", "reused 0 replicates and computed 400"},
		{"1000", "reused 400 replicates and computed 3,600"},
		{"50", "reused 200 replicates and computed 0"},
	}
	if testing.Short() {
		runs = []run{{"10", "reused 0 replicates and computed 40"}, {"21", "reused 40 replicates and computed 44"}}
	}
	forBothKinds(t, func(t *testing.T, flags []string) {
		dir := t.TempDir()
		for i, r := range runs {
			wantExit(t, 0, r.message, in(dir, "run", flags, "-replicates", r.replicates)...)
			if i > 0 {
				wantAsOneRun(t, dir, flags, "-replicates", r.replicates)
			}
		}
	})
}

func TestShards(t *testing.T) {
	skipIfShort(t)
	forBothKinds(t, func(t *testing.T, flags []string) {
		flags = append(flags, "-replicates", "112")
		dir, elsewhere := t.TempDir(), t.TempDir()
		shard := func(dir string, i int) { must(t, in(dir, "run", flags, "-shard", strconv.Itoa(i)+"/7")...) }
		for _, i := range []int{1, 3, 3, 4, 7} {
			shard(dir, i)
		}
		wantExit(t, exitFailed, "replicates 17-32, 65-96", in(dir, "report", flags)...)
		wantExit(t, exitFailed, "192 of 448 replicates are missing", in(dir, "export", flags)...)
		out := must(t, in(dir, "report", flags, "-partial")...)
		if !strings.Contains(out, "PARTIAL RESULTS, from 256 of 448") {
			t.Errorf("a partial report prints\n%s", out)
		}
		f := rows(t, read(t, dir, "fits.csv"))[0]
		if number(t, f["converged"])+number(t, f["boundary"])+number(t, f["failed"]) != 64 {
			t.Errorf("a partial report counts %v", f)
		}

		// The rest comes from another machine, with one shard a second time.
		for _, i := range []int{2, 3, 5, 6} {
			shard(elsewhere, i)
		}
		// Both have the same columns file and recipe, which CopyFS would refuse to overwrite.
		columns, _ := filepath.Glob(filepath.Join(dir, "replicates", "0-columns-*"))
		err := errors.Join(os.Remove(columns[0]), os.Remove(filepath.Join(dir, recipeFile)),
			os.CopyFS(dir, os.DirFS(elsewhere)))
		if err != nil {
			t.Fatal(err)
		}
		must(t, in(dir, "report", flags)...)
		wantAsOneRun(t, dir, flags)
		fits := rows(t, must(t, in(dir, "export", flags)...))
		if len(fits) != 112*len(rows(t, read(t, dir, "fits.csv"))) {
			t.Errorf("export gives %d rows", len(fits))
		}
	})
	wantExit(t, exitUsage, "1 <= I <= N", "-shard", "0/3")
}

func TestReuseByMeaning(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	flags := []string{"-replicates", "10", "-n", "500"}
	const all, none = "reused 10 replicates and computed 0", "reused 0 replicates and computed 10"
	const simple = "[[candidate]]\nname = \"Simple\""
	const oneFactor = "[[candidate]]\nname = \"One factor\"\nmodel = \"f =~ x1 + x2 + x3 + y1 + y2 + y3\"\n"
	for _, c := range []struct {
		want   string
		oldNew []string
	}{
		{none, nil},
		{all, []string{"title = ", "# A comment.\ntitle = 'New' # ", "g ~ f", "g~f ! again"}},
		{all, []string{"kappa = 2\nmean = 1", "mean = 1.0\nstart = 1\nkappa = [2]", "Simple", "Plain"}},
		{all, []string{
			"rho = 0.4", "rho = 0.4\nfactors.b = 0.7",
			"0.7*f", "b*f",
			"rate = 2, variance = 5", "sd = 2.23606797749979, rate = 2",
		}},
		{all, []string{oneFactor, "", simple, oneFactor + simple}},
		{"reused 10 replicates and computed 10", []string{"rho = 0.4", "rho = [0.45, 0.4]"}},
		{none, []string{"rho = 0.4", "rho = 0.41"}},
		{none, []string{"seed = 1", "seed = 2"}},
		{none, []string{"0.7*f", "0.71*f"}},
		{none, []string{"rate = 2,", "rate = 2, law = 'laplace',"}},
		{none, []string{"y3 + x3", "y3 + x2"}},
		{none, []string{`name = "Simple"`, "name = 'Simple'\nnegative_variances = true"}},
		{all, nil},
	} {
		config := []string{"-config", builtIn(t, "quick", c.oldNew...)}
		wantExit(t, 0, c.want, in(dir, "run", config, flags...)...)
		wantAsOneRun(t, dir, config, flags...)
	}
}

func TestDamagedFileIsSetAsideAndRecomputed(t *testing.T) {
	dir, flags := t.TempDir(), []string{"-config", builtIn(t, "quick"), "-replicates", "16", "-n", "500"}
	must(t, in(dir, "run", flags, "-shard", "1/2")...)
	path := storeFiles(dir)[0]
	must(t, in(dir, "run", flags, "-shard", "2/2")...)
	data := []byte(read(t, path))
	data[len(data)/3]++
	write(t, path, string(data))
	o := call("", in(dir, "run", flags)...)
	named := strings.Contains(o.err, filepath.Base(path)+" is damaged")
	if o.status != 0 || !named || !strings.Contains(o.err, "computed 8") {
		t.Errorf("exit %d: %s", o.status, o.err)
	}
	if read(t, dir, "damaged", filepath.Base(path)) != string(data) {
		t.Error("the damaged file was not kept")
	}
	wantAsOneRun(t, dir, flags)
}

// needProgram skips a test that lacks an outside program, or fails it in CI. It also skips under -short.
func needProgram(t *testing.T, name string, probe ...string) {
	t.Helper()
	skipIfShort(t)
	_, err := exec.LookPath(name)
	if err == nil && len(probe) > 0 {
		err = exec.Command(name, probe...).Run()
	}
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s %q: %v", name, probe, err)
	} else if err != nil {
		t.Skipf("needs %s %q", name, probe)
	}
}

func TestPyarrowRecountsTheSelections(t *testing.T) {
	needProgram(t, "python3", "-c", "import pandas, pyarrow")
	dir, flags := t.TempDir(), []string{"-config", builtIn(t, "quick"), "-n", "25,2000", "-D", "4,10"}
	must(t, in(dir, "run", flags, "-replicates", "80", "-seed", "2")...) // rows of another study
	must(t, in(dir, "run", flags, "-replicates", "80")...)
	must(t, in(dir, "run", flags, "-replicates", "60")...)
	out, err := exec.Command("python3", filepath.Join("..", "..", "docs", "recount.py"), dir).Output()
	if e, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s", e.Stderr)
	}
	var want []string
	for _, r := range rows(t, read(t, dir, "selection.csv")) {
		if r["count"] != "0" && r["model"] != "(undecided)" {
			fields := []string{r["n"], r["T"], r["D"], r["rho"], r["criterion"], r["model"], r["count"]}
			want = append(want, strings.Join(fields, ",")+"\n")
		}
	}
	slices.Sort(want)
	if !slices.Equal(slices.Sorted(strings.Lines(string(out))), want) {
		t.Errorf("pyarrow counts\n%s\nwant\n%s", out, strings.Join(want, ""))
	}
}

func TestAFolderHoldsOneSetOfResults(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	dir, flags := t.TempDir(), []string{"-replicates", "2", "-n", "100"}
	quick := []string{"-config", builtIn(t, "quick")}
	must(t, in(dir, "run", quick, flags...)...)
	// A partial report reads only what is stored, however many replicates are asked for.
	must(t, in(dir, "report", quick, "-n", "100", "-replicates", "1e9", "-partial")...)
	wantExit(t, exitUsage, "holds the results of a study", in(dir, "fit", quick, "-data", "-")...)

	must(t, in(dir, "run", flags, "-config", builtIn(t, "current-status"))...)
	renamed := []string{"-config", builtIn(t, "current-status", "z1", "age")}
	wantExit(t, 0, "computed 0", in(dir, "run", renamed, flags...)...)
	wantAsOneRun(t, dir, renamed, flags...)
}
