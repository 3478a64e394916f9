package report

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// A CSV writes comma-separated rows field by field, for programs and
// spreadsheets. Errors are held until Flush.
type CSV struct {
	w   *csv.Writer
	row []string
	err error
}

// NewCSV returns a CSV that writes to w.
func NewCSV(w io.Writer) *CSV { return &CSV{w: csv.NewWriter(w)} }

// Text adds fields of text. One that a spreadsheet would run as a formula
// gets a leading apostrophe, the spreadsheets' own mark for text.
func (c *CSV) Text(fields ...string) {
	for _, s := range fields {
		if t := strings.TrimLeft(s, " \t\r\n"); t != "" && strings.IndexByte("=+-@", t[0]) >= 0 {
			s = "'" + s
		}
		c.row = append(c.row, s)
	}
}

// Int adds whole numbers.
func (c *CSV) Int(fields ...int) {
	for _, n := range fields {
		c.row = append(c.row, strconv.Itoa(n))
	}
}

// Float adds numbers at full precision. NaN gives an empty field.
func (c *CSV) Float(fields ...float64) {
	for _, x := range fields {
		switch {
		case math.IsNaN(x):
			c.row = append(c.row, "")
		case x == math.Trunc(x) && math.Abs(x) < 1e15:
			c.row = append(c.row, strconv.FormatInt(int64(x), 10))
		default:
			c.row = append(c.row, strconv.FormatFloat(x, 'g', -1, 64))
		}
	}
}

// End finishes a row.
func (c *CSV) End() {
	if c.err == nil {
		c.err = c.w.Write(c.row)
	}
	c.row = c.row[:0]
}

// Err returns the first error so far, at which a long loop may stop.
func (c *CSV) Err() error { return c.err }

// Flush writes what is buffered and returns the first error.
func (c *CSV) Flush() error {
	c.w.Flush()
	return c.w.Error()
}
