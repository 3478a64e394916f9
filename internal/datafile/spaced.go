package datafile

import (
	"io"
	"regexp"
	"slices"
	"strings"
)

// trySpaces takes runs of spaces as the separator, if they give a header with several of the
// wanted names, and more than any other separator does.
func (r *Reader) trySpaces(wanted, series []string) {
	if r.names > 1 {
		return
	}
	spaces := &spaceReplacer{src: r.src}
	text := spaces.convert(slices.Clone(r.pending))
	if d := guessDialect(text, wanted, series); d.sep == '\t' && d.names > 1 {
		r.dialect = d
		r.spaced = true
		r.src = spaces
		r.pending = text
	}
}

// A spaceReplacer turns each run of spaces outside quotes into a tab, and drops those that start a line.
type spaceReplacer struct {
	src    io.Reader
	last   byte // written, or 0 at the start
	quoted bool
	hash   bool // the line so far is "#", so a space makes it a remark
}

func (s *spaceReplacer) Read(p []byte) (int, error) {
	n, err := s.src.Read(p)
	return len(s.convert(p[:n])), err
}

// convert overwrites the next part of the text.
func (s *spaceReplacer) convert(text []byte) []byte {
	out := text[:0]
	for _, c := range text {
		lineStart := s.last == 0 || s.last == '\n' || s.last == '\r'
		switch {
		case c == '"':
			s.quoted = !s.quoted
		case c == '\n':
			s.quoted = false
		case c != ' ' && c != '\t', s.quoted, s.hash:
		case lineStart || s.last == '\t' || s.last == ' ':
			continue
		default:
			c = '\t'
		}
		s.hash = lineStart && c == '#'
		s.last = c
		out = append(out, c)
	}
	return out
}

// maxSpaced is the most bytes of a matrix that is separated by spaces: enough
// for 1,500 variables at full precision.
const maxSpaced = 64 << 20

var (
	spacedHeading = regexp.MustCompile(`"[^"]*"|[^\s,;|]+`)
	lineEnding    = regexp.MustCompile(`\r\n?|\n`)
)

// spacesToTabs rewrites a matrix whose rows are separated by spaces, and keeps its
// lines' numbers. It reports false if src holds no such matrix of the variables.
func spacesToTabs(src io.Reader, variables []string) (string, bool) {
	decoded, err := decode(src, variables)
	if err != nil {
		return "", false
	}
	text, err := io.ReadAll(io.LimitReader(decoded, maxSpaced+1))
	if err != nil || len(text) > maxSpaced {
		return "", false
	}
	lines := lineEnding.Split(string(new(spaceReplacer).convert(text)), -1)
	header := slices.IndexFunc(lines[:min(len(lines), maxPreamble)], func(line string) bool {
		names := spacedHeading.FindAllString(strings.ReplaceAll(line, `"`, " "), -1)
		return !slices.ContainsFunc(variables, func(name string) bool { return len(matches(names, name)) == 0 })
	})
	if header < 0 {
		return "", false
	}
	headings := spacedHeading.FindAllString(strings.TrimPrefix(lines[header], "# "), -1)
	var rows []row
	for i := header + 1; i < len(lines) && len(rows) <= 2*len(headings); i++ {
		cells := strings.FieldsFunc(lines[i], func(c rune) bool { return c == '\t' })
		if len(cells) > 0 && cells[0] != "#" && !strings.HasPrefix(cells[0], "# ") {
			rows = append(rows, row{i, cells})
		}
	}
	if !slices.ContainsFunc(rows, func(w row) bool { return len(w.cells) > 1 }) ||
		slices.ContainsFunc(rows, row.hasSeparator) {
		return "", false
	}
	indentUpperTriangle(rows, headings)
	out := make([]string, rows[len(rows)-1].line+1)
	out[header] = strings.Join(headings, "\t")
	for _, w := range rows {
		out[w.line] = strings.Join(w.cells, "\t")
	}
	return strings.Join(out, "\n"), true
}

// hasSeparator reports whether a row that was split at spaces shows another separator.
func (w row) hasSeparator() bool {
	return slices.ContainsFunc(w.cells, func(cell string) bool {
		return strings.ContainsAny(cell, ",;|") && !isFraction(cell)
	})
}

// indentUpperTriangle restores the empty cells of rows that each start at the
// diagonal, which spaces cannot show. It leaves any other rows as they are.
func indentUpperTriangle(rows []row, headings []string) {
	p := len(headings)
	labels := len(rows[0].cells) - p
	if len(rows) < p || labels != 0 && labels != 1 {
		return
	}
	for i, w := range rows[:p] {
		if len(w.cells) != labels+p-i {
			return
		}
	}
	for i, w := range rows[:p] {
		rows[i].cells = slices.Insert(w.cells, labels, make([]string, i)...)
	}
}
