package datafile

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"
)

// Workbooks and Parquet files reach the [Reader] as CSV text, so that each rule
// about headers, numbers and times is written once. This file holds what they share.

const (
	// A file may unpack to alwaysUnpacked bytes, or to maxExpansion times its size if that is more.
	alwaysUnpacked = 64 << 20
	maxExpansion   = 200
)

// An allowance is the number of bytes to which a file may unpack.
type allowance int64

func allowanceFor(file []byte) allowance {
	return allowance(max(alwaysUnpacked, maxExpansion*int64(len(file))))
}

// check refuses a size above the allowance. Sizes that a file states can overflow an integer.
func (a allowance) check(size float64) error {
	if size <= float64(a) {
		return nil
	}
	return fmt.Errorf("the file unpacks to more than the limit of %d MiB or %d times its size; save the table as CSV",
		alwaysUnpacked>>20, maxExpansion)
}

// damaged describes a library's failure to read a kind of file.
func damaged(kind string, cause error) error {
	return fmt.Errorf("the %s is damaged or cut short (%s)", kind, quote(cause.Error()))
}

// recoverDamaged is deferred round the library, which panics on some damaged files.
func recoverDamaged(kind string, err *error) {
	if p := recover(); p != nil {
		*err = damaged(kind, fmt.Errorf("%v", p))
	}
}

// A recordText reads as the CSV text of a sequence of records.
type recordText struct {
	next    func(text []byte) ([]byte, error) // appends a record, or returns io.EOF after the last
	limit   allowance
	written int64
	text    bytes.Buffer
	err     error
}

func newRecordText(limit allowance, next func([]byte) ([]byte, error)) io.Reader {
	return &recordText{next: next, limit: limit}
}

func (t *recordText) Read(p []byte) (int, error) {
	for t.text.Len() < len(p) && t.err == nil {
		t.err = t.writeRecord()
	}
	if t.text.Len() == 0 {
		return 0, t.err
	}
	return t.text.Read(p)
}

func (t *recordText) writeRecord() error {
	record, err := t.next(t.text.AvailableBuffer())
	if err != nil {
		return err
	}
	t.written += int64(len(record))
	if err := t.limit.check(float64(t.written)); err != nil {
		return err
	}
	t.text.Write(record)
	return nil
}

// appendRecord appends a line of CSV, with empty cells after the given ones as far as width.
func appendRecord(text []byte, cells []string, width int) []byte {
	for i := range width {
		if i > 0 {
			text = append(text, ',')
		}
		if i < len(cells) {
			text = appendCell(text, cells[i])
		}
	}
	return append(text, '\n')
}

// appendCell appends a cell of CSV, in quotes if it needs them. Unlike encoding/csv's
// writer, it lets numbers go into the same line without becoming strings first.
func appendCell(text []byte, cell string) []byte {
	if !strings.ContainsAny(cell, ",\"\r\n") && cell == strings.TrimSpace(cell) {
		return append(text, cell...)
	}
	return append(text, `"`+strings.ReplaceAll(cell, `"`, `""`)+`"`...)
}

// localText writes a time that has no zone, given as UTC. One at midnight is a date, since
// pandas and spreadsheets store dates so.
func localText(t time.Time) string {
	if t.Unix()%(24*60*60) == 0 && t.Nanosecond() == 0 {
		return t.Format(time.DateOnly)
	}
	return timeText(t, false)
}

// timeText writes a date and a clock, and if zoned is set the offset from UTC.
func timeText(t time.Time, zoned bool) string {
	// Package time writes this layout several times as fast as any other.
	text := t.AppendFormat(make([]byte, 0, 64), time.RFC3339Nano)
	text[bytes.IndexByte(text, 'T')] = ' '
	if !zoned {
		text = bytes.TrimSuffix(text, []byte("Z"))
	}
	return string(text)
}

// clockText writes a time since midnight, whose hours may pass 23.
func clockText(d time.Duration) string {
	if d < 0 {
		return d.String()
	}
	return fmt.Sprintf("%02d", d/time.Hour) + time.Time{}.Add(d).Format(":04:05.999999999")
}
