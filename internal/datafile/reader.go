package datafile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"mcstudy/internal/suggest"
)

const (
	separators = "\t,;|"
	// maxPreamble is how many lines are searched for the header.
	maxPreamble = 1000
)

// A Reader reads the rows under a header.
type Reader struct {
	name    string
	src     io.Reader
	eof     bool
	pending []byte // text taken from src and not yet parsed
	line    int    // where pending starts

	sep        byte
	header     []string
	headerLine int
}

// NewReader reads as far as the header, which is the first line that holds the
// most of the wanted names. They need not all be there, so a caller may list
// alternatives and ask [Reader.Has]. Messages call the file name.
func NewReader(name string, src io.Reader, wanted ...string) (*Reader, error) {
	r := &Reader{name: name, line: 1}
	var err error
	if r.src, err = decode(src); err != nil {
		return nil, r.errorf(0, "%s", cause(err))
	}
	if err := r.fill(); err != nil {
		return nil, err
	}
	if msg := wrongKind(r.pending); msg != "" {
		return nil, r.errorf(0, "%s", msg)
	}
	binary := bytes.IndexByte(r.pending, 0) >= 0
	r.findHeader(wanted)
	if binary && !slices.ContainsFunc(wanted, r.Has) {
		return nil, r.errorf(0, "this is not UTF-8 text; save the table as CSV in UTF-8")
	}
	if r.header == nil {
		return nil, r.errorf(0, "the file has no header of column names")
	}
	return r, nil
}

// findHeader tries each early line with each separator, and consumes the text
// up to the end of the best.
func (r *Reader) findHeader(wanted []string) {
	want := make(map[string]bool)
	for _, name := range wanted {
		want[strings.ToLower(name)] = true
	}
	text, seps := r.pending, separators
	var best []int
	for line, at := 1, 0; line <= maxPreamble; line++ {
		n := bytes.IndexByte(text[at:], '\n') + 1
		if n == 0 {
			break
		}
		row := text[at : at+n]
		if sep, ok := declaredSeparator(row); ok && best == nil {
			seps, at = sep, at+n
			continue
		}
		if len(bytes.Trim(row, separators+" \r\n")) == 0 || best != nil && namesFewer(row, want, best[0]) {
			at += n
			continue
		}
		for _, sep := range []byte(seps) {
			cells, length, comment := headings(text[at:], sep)
			found := make(map[string]bool)
			for _, cell := range cells {
				if key := strings.ToLower(cell); want[key] {
					found[key] = true
				}
			}
			// A comment may list the names too. Among a line's separators, and
			// among lines with no wanted name, the most columns win.
			score := []int{len(found), 1, filled(cells)}
			if comment {
				score[1] = 0
			}
			compared := len(score)
			if len(found) > 0 && line != r.headerLine {
				compared--
			}
			if cells == nil || best != nil && slices.Compare(score[:compared], best[:compared]) <= 0 {
				continue
			}
			best, r.sep, r.header, r.headerLine = score, sep, cells, line
			r.pending, r.line = text[at+length:], line+bytes.Count(text[at:at+length], []byte{'\n'})
		}
		at += n
	}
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

// Header returns the headings. The caller must not change them.
func (r *Reader) Header() []string { return r.header }

// Has reports whether some heading is name, in any letter case.
func (r *Reader) Has(name string) bool { return len(matches(r.header, name)) > 0 }

// Field returns the position in the header of the one column with this name.
func (r *Reader) Field(name string) (int, error) {
	fields, err := r.fields([]string{name})
	if err != nil {
		return 0, err
	}
	return fields[0], nil
}

// matches returns the positions of name in list or, if there are none, its
// positions in another letter case.
func matches(list []string, name string) []int {
	var exact, folded []int
	for i, s := range list {
		if s == name {
			exact = append(exact, i)
		} else if strings.EqualFold(s, name) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// fields returns the position of each name in the header.
func (r *Reader) fields(names []string) ([]int, error) {
	fields := make([]int, len(names))
	for i, name := range names {
		at := matches(r.header, name)
		if len(at) == 0 {
			return nil, r.missingColumn(name, names)
		}
		if len(at) > 1 {
			return nil, r.errorf(r.headerLine, "columns %d and %d are both named %q; rename or remove one", at[0]+1, at[1]+1, name)
		}
		if j := slices.Index(fields[:i], at[0]); j >= 0 && names[j] != name {
			return nil, r.cellErrorf(r.headerLine, at[0], "the heading could be %q or %q; give each its own column", names[j], name)
		}
		fields[i] = at[0]
	}
	return fields, nil
}

func (r *Reader) missingColumn(name string, wanted []string) error {
	// A heading that is itself wanted is no misspelling of another.
	spare := slices.DeleteFunc(slices.Clone(r.header), func(h string) bool { return len(matches(wanted, h)) > 0 })
	hint := suggest.Hint(name, spare)
	all := strings.Join(r.header, ", ")
	switch {
	case !utf8.ValidString(all) && utf8.RuneCountInString(name) < len(name):
		hint = "; the header is not UTF-8, so save the file as CSV in UTF-8"
	case len(r.header) == 1 && slices.Contains(strings.Fields(strings.ReplaceAll(all, `"`, "")), name):
		hint = "; separate the columns with commas, semicolons or tabs"
	case hint == "":
		hint = "; the headings are " + quote(all)
	}
	return r.errorf(r.headerLine, "no column is named %q%s", name, hint)
}

// addRowNames gives an empty heading to a first column of row names that has
// none, as R's write.table leaves it. The first block decides: every row must
// be one field longer than the header, and start with its own label.
func (r *Reader) addRowNames() error {
	b, err := r.peek()
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	labels := make(map[string]bool)
	labelled, overhangs := true, false
	b.rows(r.sep, func(_ int, cells []string) bool {
		label := cells[0]
		labelled = len(cells) == len(r.header)+1 && label != "" && !labels[label] && !isFraction(label)
		overhangs = overhangs || filled(cells) > len(r.header)
		labels[label] = true
		return labelled
	})
	if labelled && overhangs {
		r.header = slices.Insert(r.header, 0, "")
	}
	return nil
}
