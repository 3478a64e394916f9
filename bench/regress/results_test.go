package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestFirstDifference(t *testing.T) {
	const before = "n,replicate,model,H,se:a 100,1,A,0.1,NaN 100,2,A,0.2,"
	for _, c := range []struct{ name, after, want string }{
		{"same", before, ""},
		{"other columns", "n,T,replicate,model,new,H 100,1,1,A,7,0.1 100,1,2,A,7,0.2", ""},
		{"other order and spelling", "replicate,n,model,se:a,H 2,1e2,A,,2e-1 1,1e2,A,NaN,0.10", ""},
		{"last bit", "n,replicate,model,H,se:a 100,1,A,0.10000000000000002,NaN 100,2,A,0.3,",
			`H at n=100, replicate=1, model=A was "0.1" and is "0.10000000000000002"`},
		{"filled", before + "0", `se:a at n=100, replicate=2, model=A was "" and is "0"`},
		{"lost fit", "n,replicate,model,H 100,1,A,0.1", "the fit at n=100, replicate=2, model=A is gone"},
		{"extra fit", before + " 100,3,A,0.3,1", "there were 2 fits and are 3"},
		{"nothing shared", "n,replicate,model,F 100,1,A,1 100,2,A,1", "the exports have no results column in common"},
	} {
		var exports [2]export
		for side, text := range []string{before, c.after} {
			var err error
			if exports[side], err = parseExport(strings.ReplaceAll(text, " ", "\n")); err != nil {
				t.Fatal(c.name, err)
			}
		}
		if got := firstDifference(exports[oldSide], exports[newSide]); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEmptyExportIsRefused(t *testing.T) {
	for _, text := range []string{"", "n,model,H\n", "n,H\n1,2\n", "n,model\n1\n"} {
		if _, err := parseExport(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestReadVersions(t *testing.T) {
	got, err := readVersions("../../cmd/mcstudy/testdata/format1/current-status/replicates")
	if want := firstVersions; err != nil || got != want {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	if _, err := readVersions(t.TempDir()); err == nil {
		t.Error("an empty store has versions")
	}
}

// A store of format 2 begins with a file that has no versions.
func TestReadVersionsOfFormat2(t *testing.T) {
	dir := t.TempDir()
	for name, lists := range map[string]string{
		"0-columns.parquet": `null`,
		"fits.parquet":      `[[{"name": "stream", "number": 1}, {"name": "fitter", "number": 3}]]`,
	} {
		contents := parquet.KeyValueMetadata("mcstudy.contents", `{"versions": `+lists+`}`)
		if err := parquet.WriteFile(filepath.Join(dir, name), []struct{ X int }{{1}}, contents); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := readVersions(dir); err != nil || got != "fitter 3" {
		t.Errorf("got %q and %v, want fitter 3", got, err)
	}
}
