package datafile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// This file holds the guesses about how a table is written. guessDialect makes
// those that the start of a file settles. The decimal mark is guessed later, by a
// markFinder, because only the columns that the caller reads as numbers are
// evidence for it, and their first fraction may be far into the file.

const (
	separators = "\t,;|"
	// maxPreamble is how many lines are searched for the header.
	maxPreamble = 1000
)

// A dialect says how a file separates its fields, and where its rows are.
type dialect struct {
	sep         byte
	spaced      bool       // the file has spaces, which are turned into tabs
	names       int        // how many of the wanted names the header holds
	header      []string   // nil if none was found
	headerLine  int        // where the header starts
	headerStart int        // the byte offset of that line
	headerEnd   int        // the byte offset of the first row
	headerRows  [][]string // as they are written
	columns     []Column   // nil unless the header has several rows
}

// guessDialect tries each early line of text with each separator, and takes as
// the header the one that holds the most of the wanted names. If the table is one of
// series, which are among those names, the header may take several rows.
func guessDialect(text []byte, wanted []string, series seriesNames) dialect {
	want := make(map[string]bool)
	for _, name := range wanted {
		want[strings.ToLower(Bare(name))] = true
	}
	var best headerGuess
	seps := separators
	line, end := 0, 0
	for row := range bytes.Lines(text) {
		line++
		if line > maxPreamble || row[len(row)-1] != '\n' {
			break
		}
		start := end
		end += len(row)
		if sep, ok := declaredSeparator(row); ok && best.header == nil {
			seps = sep
			continue
		}
		blank := len(bytes.Trim(row, separators+" \r\n")) == 0
		if blank || best.header != nil && namesFewer(row, want, best.names) {
			continue
		}
		for _, sep := range []byte(seps) {
			cells, length, comment := headings(text[start:], sep)
			guess := headerGuess{
				dialect: dialect{sep: sep, header: cells, headerLine: line, headerStart: start},
				comment: comment,
			}
			guess.headerEnd = start + length
			guess.names = countNames(cells, want)
			if guess.names == 1 && series.isLongRow(cells) {
				guess.names = 0
			}
			if guess.beats(best) {
				best = guess
			}
		}
	}
	if best.header == nil {
		return dialect{}
	}
	best.headerRows = [][]string{slices.Clone(best.header)}
	if len(series) > 0 {
		return best.withLevels(text, series)
	}
	return best.dialect
}

// A headerGuess is one line split at one separator.
type headerGuess struct {
	dialect
	comment bool // it starts with "# "
}

// beats reports whether g is a likelier header than an earlier guess.
func (g headerGuess) beats(earlier headerGuess) bool {
	switch {
	case g.header == nil || earlier.header == nil:
		return g.header != nil
	case g.names != earlier.names:
		return g.names > earlier.names
	case g.comment != earlier.comment: // a comment may list the names too
		return !g.comment
	case g.names > 0 && g.headerLine != earlier.headerLine:
		return false
	}
	// Among one line's separators, and among lines with no wanted name, the most columns win.
	return filled(g.header) > filled(earlier.header)
}

// countNames returns how many of the lower-case names are among the cells.
func countNames(cells []string, names map[string]bool) int {
	found := make(map[string]bool)
	for _, cell := range cells {
		if key := strings.ToLower(Bare(cell)); names[key] {
			found[key] = true
		}
	}
	return len(found)
}

// namesFewer reports whether a line surely holds fewer than n of the names, which
// is much quicker to see than how it splits.
func namesFewer(line []byte, names map[string]bool, n int) bool {
	text := strings.ToLower(string(line))
	if strings.Count(text, `"`)%2 == 1 || strings.Contains(text, `""`) {
		return false // a heading may go on, or be spelled with doubled quotes
	}
	for name := range names {
		if strings.Contains(text, name) {
			n--
		}
	}
	return n > 0
}

// declaredSeparator reads a spreadsheet's "sep=;" line.
func declaredSeparator(line []byte) (string, bool) {
	rest, ok := bytes.CutPrefix(bytes.ToLower(bytes.Trim(line, "\"\r\n")), []byte("sep="))
	if !ok || len(rest) == 0 || !strings.Contains(separators, string(rest[:1])) {
		return "", false
	}
	return string(rest[:1]), true
}

// headings splits the row that starts text, and returns its length in bytes. A
// leading "# ", as NumPy writes, marks a comment and is no part of a heading.
func headings(text []byte, sep byte) (cells []string, length int, comment bool) {
	// A spreadsheet's heading may be wrapped over a few lines.
	const maxLines = 20
	for range maxLines {
		n := bytes.IndexByte(text[length:], '\n') + 1
		length += n
		row, comment := bytes.CutPrefix(bytes.Clone(text[:length]), []byte("# "))
		whole, ok := wholeRows(row, sep)
		if n == 0 || !ok {
			break
		}
		if whole == len(row) {
			block{text: row}.rows(sep, func(_ int, first []string) bool {
				cells = first
				return false
			})
			return cells, length, comment
		}
	}
	return nil, 0, false
}

// addRowNames gives an empty heading to a first column of row names that has
// none, as R's write.table leaves it. The first block decides: every row must
// be one field longer than the header, and start with its own label.
func (r *Reader) addRowNames() error {
	b, err := r.peek()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	labels := make(map[string]bool)
	labelled := true
	overhangs := false // some row has a value beyond the header
	b.rows(r.sep, func(_ int, cells []string) bool {
		if r.repeatsHeader(cells) {
			return true
		}
		label := cells[0]
		labelled = len(cells) == len(r.header)+1 && label != "" && !labels[label] && !isFraction(label)
		overhangs = overhangs || filled(cells) > len(r.header)
		labels[label] = true
		return labelled
	})
	if labelled && overhangs && r.columns == nil {
		r.header = slices.Insert(r.header, 0, "")
	}
	return nil
}

// markOf returns the only decimal mark with which cell is a number, and whether
// the cell proves it: 0.125 does, and 1.125 does not.
func markOf(cell string) (m mark, proof bool) {
	if !strings.ContainsAny(cell, ".,") {
		return unknown, false
	}
	cell = plainSpelling(cell)
	for _, m := range []mark{point, comma} {
		if _, ok := m.withThousands(cell); ok {
			return m, !ambiguous.MatchString(cell)
		}
	}
	return unknown, false
}

// isFraction reports whether cell is a number with a decimal mark.
func isFraction(cell string) bool {
	m, _ := markOf(cell)
	return m != unknown
}

// A markFinder infers a decimal mark from the cells that it is shown.
type markFinder struct {
	proven             mark
	sawPoint, sawComma bool // perhaps only in a cell such as 1.125, which proves nothing
}

// see takes one cell as evidence, and reports whether more are needed.
func (f *markFinder) see(cell string) bool {
	if f.proven != unknown {
		return false
	}
	m, proof := markOf(cell)
	if proof {
		f.proven = m
	}
	f.sawPoint = f.sawPoint || m == point
	f.sawComma = f.sawComma || m == comma
	return !proof
}

// mark returns the decimal mark. Without proof, it accepts only the mark that is
// usual with the separator: a comma with semicolons, and otherwise a point.
func (f *markFinder) mark(sep byte) mark {
	switch {
	case f.proven != unknown:
		return f.proven
	case sep != ';' && f.sawPoint && !f.sawComma:
		return point
	case sep == ';' && f.sawComma && !f.sawPoint:
		return comma
	}
	return unknown
}
