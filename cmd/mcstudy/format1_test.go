package main

import (
	"os"
	"path/filepath"
	"testing"
)

// Each folder of testdata/format1 holds a store that release 0.1.0 wrote, its config, and the CSV files that 0.1.0
// made from it. Every later release must give the same numbers. Never regenerate these files.
//
// Between them they cover both kinds, both samplers, factors, failed fits, nested candidates, defined parameters,
// and stores of two files, from shards and from an extended run.
func TestReportFromFormat1(t *testing.T) {
	for _, name := range []string{"jump-sem", "euler-sweep", "collapsed", "current-status", "current-status-shards"} {
		t.Run(name, func(t *testing.T) {
			fixture := filepath.Join("testdata", "format1", name)
			dir := t.TempDir()
			store := os.DirFS(filepath.Join(fixture, "replicates"))
			if err := os.CopyFS(filepath.Join(dir, "replicates"), store); err != nil {
				t.Fatal(err)
			}
			flags := []string{"-config", filepath.Join(fixture, "study.toml")}

			// Stored numbers keep every bit.
			identical := func(got, want string) bool { return got == want }
			export := must(t, in(dir, "export", flags)...)
			wantColumns(t, "export.csv", export, read(t, fixture, "export.csv"), identical)

			// Summaries also depend on the fit to the truth, which is computed again.
			must(t, in(dir, "report", flags)...)
			summaries := []string{"fits.csv", "estimates.csv"}
			if _, err := os.Stat(filepath.Join(fixture, "selection.csv")); err == nil {
				summaries = append(summaries, "selection.csv", "jumps.csv")
			}
			for _, file := range summaries {
				wantColumns(t, file, read(t, dir, file), read(t, fixture, file), sameLine)
			}
		})
	}
}

// wantColumns checks that the CSV text got has the rows and columns of want. It may have further columns.
func wantColumns(t *testing.T, name, got, want string, same func(got, want string) bool) {
	t.Helper()
	gotRows, wantRows := rows(t, got), rows(t, want)
	if len(gotRows) != len(wantRows) || len(wantRows) == 0 {
		t.Errorf("%s has %d rows, want %d", name, len(gotRows), len(wantRows))
		return
	}
	for i, row := range wantRows {
		for column, wantValue := range row {
			gotValue, ok := gotRows[i][column]
			if !ok || !same(gotValue, wantValue) {
				t.Errorf("%s, row %d: %s is %q (present: %t), want %q", name, i+1, column, gotValue, ok, wantValue)
				return
			}
		}
	}
}
