package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// versions names the parts of the code behind a study, such as the random stream and the fitter,
// whose version is above 1. Results may change only if it does.
type versions string

const firstVersions versions = "version 1 of every part"

// storedVersions is what a file of the store says about versions.
type storedVersions struct {
	Stream int `json:"stream_version"` // in format 1
	Fitter int `json:"fitter_version"` // likewise
	Lists  [][]struct {
		Name   string `json:"name"`
		Number int    `json:"number"`
	} `json:"versions"`
}

// raised returns the versions above 1.
func (s storedVersions) raised() (parts []string) {
	add := func(name string, number int) {
		if number > 1 {
			parts = append(parts, fmt.Sprint(name, " ", number))
		}
	}
	add("stream", s.Stream)
	add("fitter", s.Fitter)
	for _, v := range slices.Concat(s.Lists...) {
		add(v.Name, v.Number)
	}
	return parts
}

// An outcome says how the results of two revisions compare.
type outcome struct {
	compared   bool
	difference string // the first, if any
	versions   [2]versions
}

// checkResults compares the replicates that the warm-up stored.
func (r runner) checkResults(ctx context.Context, t *trial) {
	if t.job == fitting || !t.runs() {
		return
	}
	var exports [2]export
	for side := range exports {
		var text bytes.Buffer
		dir := r.warmUpDir(t.workload, side)
		cmd := r.command(ctx, t.workload, side, "export", dir)
		cmd.Stdout = &text
		err := execute(cmd)
		if err == nil {
			exports[side], err = parseExport(text.String())
		}
		if err == nil {
			t.results.versions[side], err = readVersions(filepath.Join(dir, storeFolder))
		}
		if err != nil {
			t.errs[side] = fmt.Errorf("reading its results: %w", err)
			return
		}
	}
	t.results.compared = true
	t.results.difference = firstDifference(exports[oldSide], exports[newSide])
}

// readVersions returns the versions in a store that one revision wrote.
func readVersions(dir string) (versions, error) {
	files, err := fs.Glob(os.DirFS(dir), "*.parquet")
	if err != nil || len(files) == 0 {
		return "", errors.Join(errors.New("no replicates were stored"), err)
	}
	var raised []string
	for _, name := range files {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return "", err
		}
		f, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return "", err
		}
		contents, _ := f.Lookup("mcstudy.contents")
		var stored storedVersions
		if err := json.Unmarshal([]byte(contents), &stored); err != nil {
			return "", err
		}
		raised = append(raised, stored.raised()...)
	}
	if len(raised) == 0 {
		return firstVersions, nil
	}
	slices.Sort(raised)
	return versions(strings.Join(slices.Compact(raised), ", ")), nil
}

// An export is the output of "mcstudy export".
type export struct {
	columns []string
	keys    int // the leading columns that identify a row: cell, replicate and model
	rows    [][]string
}

func parseExport(text string) (export, error) {
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return export{}, err
	}
	if len(records) < 2 || !slices.Contains(records[0], "model") {
		return export{}, errors.New("the export has no fits, or no model column")
	}
	return export{columns: records[0], keys: slices.Index(records[0], "model") + 1, rows: records[1:]}, nil
}

// name returns a row's values in the given columns, as text that identifies the row.
func (e export) name(row, columns []string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = c + "=" + canonical(row[slices.Index(e.columns, c)])
	}
	return strings.Join(parts, ", ")
}

// canonical formats a number in one standard way, at full precision. It returns other text unchanged.
func canonical(text string) string {
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return text
}

// firstDifference describes the first value that differs, in the columns that
// both exports have. It returns "" if there is none.
func firstDifference(before, after export) string {
	var keys []string
	var shared [][2]int
	for i, c := range before.columns {
		j := slices.Index(after.columns, c)
		switch {
		case j < 0:
		case i < before.keys:
			keys = append(keys, c)
		default:
			shared = append(shared, [2]int{i, j})
		}
	}
	if len(shared) == 0 {
		return "the exports have no results column in common"
	}
	rows := make(map[string][]string, len(after.rows))
	for _, row := range after.rows {
		rows[after.name(row, keys)] = row
	}
	for _, row := range before.rows {
		name := before.name(row, keys)
		other, ok := rows[name]
		if !ok {
			return "the fit at " + name + " is gone"
		}
		for _, c := range shared {
			was, is := row[c[oldSide]], other[c[newSide]]
			if was != is && canonical(was) != canonical(is) {
				return fmt.Sprintf("%s at %s was %q and is %q", before.columns[c[oldSide]], name, was, is)
			}
		}
	}
	if len(before.rows) != len(after.rows) {
		return fmt.Sprintf("there were %d fits and are %d", len(before.rows), len(after.rows))
	}
	return ""
}
