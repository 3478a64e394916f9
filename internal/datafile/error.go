package datafile

import (
	"fmt"
	"strings"
)

// An Error is a fault in a data file.
type Error struct {
	File   string
	Line   int    // 0 if the fault has no line
	Column int    // counted in fields; 0 if the fault has no column
	Name   string // the column's heading, if it has one
	Msg    string
}

func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString(e.File)
	if e.Line > 0 {
		fmt.Fprintf(&b, ": line %d", e.Line)
	}
	if e.Column > 0 {
		fmt.Fprintf(&b, ", column %d", e.Column)
	}
	if e.Name != "" {
		fmt.Fprintf(&b, " (%s)", e.Name)
	}
	return b.String() + ": " + e.Msg
}

// errorf reports a fault on a line, or in the whole file if line is 0.
func (r *Reader) errorf(line int, format string, args ...any) *Error {
	return &Error{File: r.name, Line: line, Msg: fmt.Sprintf(format, args...)}
}

// cellErrorf reports a fault in the field of a line with the given index.
func (r *Reader) cellErrorf(line, field int, format string, args ...any) *Error {
	err := r.errorf(line, format, args...)
	err.Column, err.Name = field+1, r.header[field]
	return err
}

func (r *Reader) noRows() error { return r.errorf(r.headerLine, "there are no rows under the header") }

// ragged reports a row with the wrong number of fields.
func (r *Reader) ragged(line, fields int) error {
	hint := ""
	if r.sep == ',' && fields > len(r.header) {
		hint = "; put quotes round a value that holds a comma"
	} else if r.spaced {
		hint = "; between spaces, put quotes round a value that holds one, and write NA for an empty cell"
	}
	return r.errorf(line, "the header on line %d has %d fields, but this row has %d%s",
		r.headerLine, len(r.header), fields, hint)
}

// quote shows a cell in a message, cut to a length that can be read.
func quote(cell string) string {
	const shown = 60
	if len(cell) > shown {
		cell = strings.ToValidUTF8(cell[:shown], "") + "..."
	}
	return fmt.Sprintf("%q", cell)
}
