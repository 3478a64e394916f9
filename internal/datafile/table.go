package datafile

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
)

// A Selection names the columns to read. No other column is looked at.
type Selection struct {
	Numbers []string
	Text    []string // times or symbols, say, which the caller parses
}

// A Table holds selected columns, in the order of their [Selection].
type Table struct {
	Numbers [][]float64 // NaN where missing
	Text    [][]string  // without surrounding spaces
	Lines   []int       // each row's line in the file

	r *Reader
}

// Errorf returns an [*Error] that points at a row of the named column, or at
// the whole row if there is no such column.
func (t *Table) Errorf(row int, column, format string, args ...any) error {
	if at := matches(t.r.header, column); column != "" && len(at) > 0 {
		return t.r.cellErrorf(t.Lines[row], at[0], format, args...)
	}
	return t.r.errorf(t.Lines[row], format, args...)
}

// Columns reads the named columns of all rows as numbers.
func (r *Reader) Columns(names ...string) (*Table, error) {
	all := &Table{Numbers: make([][]float64, len(names)), r: r}
	err := r.Scan(Selection{Numbers: names}, func(t *Table) error {
		for i, column := range t.Numbers {
			all.Numbers[i] = append(all.Numbers[i], column...)
		}
		all.Lines = append(all.Lines, t.Lines...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Scan passes the rows to visit in order, a block at a time and on the calling
// goroutine, while other cores parse the blocks that follow. It holds a few
// megabytes for each core. visit may keep the table; a string that it keeps
// holds its whole row in memory unless cloned. Scan stops at the first error,
// and a file with no rows is one.
func (r *Reader) Scan(sel Selection, visit func(*Table) error) error {
	return Map(r, sel, func(t *Table) (*Table, error) { return t, nil }, visit)
}

// Map is [Reader.Scan] with a step between parsing and visiting. convert runs on
// the core that parsed the block, so several calls of it may run at once.
func Map[T any](r *Reader, sel Selection, convert func(*Table) (T, error), visit func(T) error) error {
	l, err := r.layout(sel)
	if err != nil {
		return err
	}
	type result struct {
		value T
		rows  int
		err   error
	}
	var (
		queue   []chan result
		readErr error // waits for the blocks before it, whose faults come first
		rows    int
	)
	for {
		for readErr == nil && len(queue) < 2*runtime.GOMAXPROCS(0) {
			var b block
			if b, readErr = r.next(); readErr != nil {
				break
			}
			l.learn(b)
			done := make(chan result, 1)
			queue = append(queue, done)
			go func(l layout) {
				t, err := l.parse(b)
				res := result{rows: len(t.Lines), err: err}
				if err == nil && res.rows > 0 {
					res.value, res.err = convert(t)
				}
				done <- res
			}(l)
		}
		if len(queue) == 0 {
			break
		}
		res := <-queue[0]
		queue = queue[1:]
		if res.err != nil {
			return res.err
		}
		if res.rows == 0 {
			continue
		}
		rows += res.rows
		if err := visit(res.value); err != nil {
			return err
		}
	}
	if !errors.Is(readErr, io.EOF) {
		return readErr
	}
	if rows == 0 {
		return r.errorf(r.headerLine, "there are no rows under the header")
	}
	return nil
}

// Preview returns up to n of the first cells of each column of [Reader.Header],
// and leaves them unread. It names a first column that has no heading
// [RowNames], so that it can be selected.
func (r *Reader) Preview(n int) ([][]string, error) {
	if err := r.addRowNames(); err != nil {
		return nil, err
	}
	if r.header[0] == "" {
		r.header[0] = RowNames
	}
	b, err := r.peek()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	cols := make([][]string, len(r.header))
	l := layout{least: filled(r.header)}
	empty := r.eof && len(b.text) == len(r.pending)
	b.rows(r.sep, func(_ int, cells []string) bool {
		empty = false
		if !l.isComment(cells) && len(cells) >= l.least {
			for i, cell := range cells[:min(len(cells), len(cols))] {
				cols[i] = append(cols[i], cell)
			}
		}
		return len(cols[0]) < n
	})
	if empty {
		return nil, r.errorf(r.headerLine, "there are no rows under the header")
	}
	return cols, nil
}

// RowNames is the heading that [Reader.Preview] gives to a column of row names.
const RowNames = "row names"

// A layout is what it takes to parse a block apart from the others.
type layout struct {
	r             *Reader
	numbers, text []int // fields
	least, most   int   // fields in a row
	labelled      bool  // the first field is not selected
	mark          mark
}

func (r *Reader) layout(sel Selection) (layout, error) {
	if err := r.addRowNames(); err != nil {
		return layout{}, err
	}
	fields, err := r.fields(slices.Concat(sel.Numbers, sel.Text))
	if err != nil {
		return layout{}, err
	}
	n := len(sel.Numbers)
	least := max(1, filled(r.header))
	for _, field := range fields {
		least = max(least, field+1)
	}
	return layout{r: r, numbers: fields[:n], text: fields[n:], least: least, labelled: !slices.Contains(fields, 0)}, nil
}

// learn settles what earlier blocks left open: the width of a row, and the
// decimal mark.
func (l *layout) learn(b block) {
	if l.mark != unknown {
		return
	}
	var f markFinder
	b.rows(l.r.sep, func(_ int, cells []string) bool {
		if l.isComment(cells) {
			return true
		}
		// Separators may trail the header or the rows, but one more than in
		// the first row may have shifted the cells.
		if l.most == 0 {
			l.most = max(len(l.r.header), len(cells))
		}
		for _, field := range l.numbers {
			if field < len(cells) && !f.see(cells[field]) {
				return false
			}
		}
		return true
	})
	l.mark = f.mark(l.r.sep)
}

// isComment tells a remark from a row whose first cell is "#12" or "#N/A".
func (l *layout) isComment(cells []string) bool {
	return strings.HasPrefix(cells[0], "# ") && (filled(cells) == 1 || len(cells) < l.least)
}

func (l *layout) parse(b block) (*Table, error) {
	// Blank lines must not reserve room: a row takes a byte for each field.
	rows := min(bytes.Count(b.text, []byte{'\n'}), len(b.text)/l.least)
	t := &Table{
		Numbers: columns[float64](len(l.numbers), rows),
		Text:    columns[string](len(l.text), rows),
		Lines:   make([]int, 0, rows),
		r:       l.r,
	}
	var err error
	b.rows(l.r.sep, func(line int, cells []string) bool {
		if !l.isComment(cells) {
			err = l.add(t, line, cells)
		}
		return err == nil
	})
	return t, err
}

func (l *layout) add(t *Table, line int, cells []string) error {
	if len(cells) < l.least || len(cells) > l.most || filled(cells) > len(l.r.header) {
		return l.r.ragged(line, len(cells))
	}
	if l.labelled && isSummary(cells[0]) {
		return l.r.cellErrorf(line, 0, "%s looks like a summary of the other rows; remove the row, or give it another label", quote(cells[0]))
	}
	for i, field := range l.numbers {
		x, err := l.mark.parse(cells[field])
		if err != nil {
			return l.r.cellErrorf(line, field, "%v", err)
		}
		t.Numbers[i] = append(t.Numbers[i], x)
	}
	for i, field := range l.text {
		t.Text[i] = append(t.Text[i], cells[field])
	}
	t.Lines = append(t.Lines, line)
	return nil
}

// isSummary knows the labels of a spreadsheet's last row, which would otherwise
// pass for one more observation.
func isSummary(label string) bool {
	for _, word := range [...]string{"total", "totals", "grand total", "sum", "mean", "average"} {
		if len(label) == len(word) && strings.EqualFold(label, word) {
			return true
		}
	}
	return false
}

func (r *Reader) ragged(line, fields int) error {
	hint := ""
	if r.sep == ',' && fields > len(r.header) {
		hint = "; put quotes round a value that holds a comma"
	}
	return r.errorf(line, "the header on line %d has %d fields, but this row has %d%s", r.headerLine, len(r.header), fields, hint)
}

func columns[T any](n, capacity int) [][]T {
	c := make([][]T, n)
	for i := range c {
		c[i] = make([]T, 0, capacity)
	}
	return c
}
