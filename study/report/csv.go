package report

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"
)

// A CSV writes comma-separated rows field by field, for programs and
// spreadsheets. Unlike encoding/csv, it formats numbers without allocating a
// string for each. Errors are reported by Err and Flush.
type CSV struct {
	w   *bufio.Writer
	row []byte // with a comma after each field
	err error
}

// NewCSV returns a CSV that writes to w.
func NewCSV(w io.Writer) *CSV { return &CSV{w: bufio.NewWriterSize(w, 64<<10)} }

// Text adds fields of text. One that a spreadsheet would run as a formula
// gets a leading apostrophe, the spreadsheets' own mark for text.
func (c *CSV) Text(fields ...string) {
	for _, s := range fields {
		trimmed := strings.TrimLeft(s, " \t\r\n")
		if strings.IndexAny(trimmed, "=+-@") == 0 {
			s = "'" + s
		}
		// Some spreadsheets also split at semicolons and tabs.
		if strings.ContainsAny(s, ",\"\r\n;\t") {
			s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
		}
		c.row = append(append(c.row, s...), ',')
	}
}

// Int adds whole numbers.
func (c *CSV) Int(fields ...int) {
	for _, n := range fields {
		c.row = append(strconv.AppendInt(c.row, int64(n), 10), ',')
	}
}

// Float adds numbers at full precision. NaN gives an empty field.
func (c *CSV) Float(fields ...float64) {
	for _, x := range fields {
		if x == math.Trunc(x) && math.Abs(x) < 1e15 {
			c.row = strconv.AppendInt(c.row, int64(x), 10)
		} else if !math.IsNaN(x) {
			c.row = strconv.AppendFloat(c.row, x, 'g', -1, 64)
		}
		c.row = append(c.row, ',')
	}
}

// End finishes a row, if it has any field.
func (c *CSV) End() {
	if len(c.row) > 0 {
		c.row[len(c.row)-1] = '\n'
		_, c.err = c.w.Write(c.row) // After one error, a bufio.Writer returns it from every call.
		c.row = c.row[:0]
	}
}

// Err returns the first error so far, so that a long loop can stop early.
func (c *CSV) Err() error { return c.err }

// Flush writes what is buffered and returns the first error.
func (c *CSV) Flush() error { return c.w.Flush() }
