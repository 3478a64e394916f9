package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// markers returns the lines between which the page holds a part.
func markers(part string) (begin, end string) {
	command := "written by go run ./bench/compare -write -only " + part
	return "<!-- begin: " + command + " -->", "<!-- end: " + command + " -->"
}

// rewritten returns the text of a page with the tables between a part's markers.
func rewritten(path, part, tables string) (string, error) {
	beginMarker, endMarker := markers(part)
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

// A table has labels in its first column and numbers in the rest. The first row is its header.
type table struct{ rows [][]string }

func newTable(header ...string) *table { return &table{rows: [][]string{header}} }

func (t *table) row(cells ...string) { t.rows = append(t.rows, cells) }

// String returns the table as Markdown, without the rows and columns that have no number.
func (t *table) String() string {
	header, body := t.rows[0], t.rows[1:]
	columns := []int{0}
	for j := 1; j < len(header); j++ {
		if slices.ContainsFunc(body, func(row []string) bool { return row[j] != "" }) {
			columns = append(columns, j)
		}
	}
	line := func(row []string) string {
		text := "|"
		for _, j := range columns {
			text += " " + row[j] + " |"
		}
		return text + "\n"
	}
	text := "\n" + line(header) + "|---|" + strings.Repeat("--:|", len(columns)-1) + "\n"
	for _, row := range body {
		if strings.Join(row[1:], "") != "" {
			text += line(row)
		}
	}
	return text
}

// number formats x to three significant digits. It returns "" for the zero time of a
// program that was not run, and for any ratio with such a time.
func number(x float64) string {
	if !(x > 0) || math.IsInf(x, 0) {
		return ""
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64) // It is a number.
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)+1e-9))), 64)
}

// ratio gives a's time over b's.
func ratio(a, b timing) string { return number(a.Seconds / b.Seconds) }
