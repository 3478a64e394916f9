package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// The generated part of the page stands between these.
const (
	beginMarker = "<!-- begin: written by go run ./bench/compare -write -->"
	endMarker   = "<!-- end: written by go run ./bench/compare -write -->"
)

const notRun = "not run"

// rewritten returns the text of a page with the tables between its markers.
func rewritten(path, tables string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	page := string(data)
	before, rest, _ := strings.Cut(page, beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found || strings.Count(page, beginMarker) != 1 || strings.Count(page, endMarker) != 1 {
		return "", fmt.Errorf("%s must hold %s and then %s, once each", path, beginMarker, endMarker)
	}
	return before + beginMarker + "\n\n" + strings.TrimSpace(tables) + "\n\n" + endMarker + after, nil
}

// A table is Markdown, with labels in its first column and numbers in the rest.
type table struct{ strings.Builder }

func newTable(header ...string) *table {
	t := new(table)
	t.WriteString("\n")
	t.row(header...)
	t.WriteString("|---|" + strings.Repeat("--:|", len(header)-1) + "\n")
	return t
}

func (t *table) row(cells ...string) { t.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

// number gives three significant digits. Zero, and a ratio with zero, mean that
// a program was not run.
func number(x float64) string {
	if !(x > 0) || math.IsInf(x, 0) {
		return notRun
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64) // It is a number.
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)+1e-9))), 64)
}

// ratio gives a's time over b's.
func ratio(a, b timing) string { return number(a.Seconds / b.Seconds) }
