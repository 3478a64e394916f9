package datafile

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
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

// recoverDamaged is deferred round the libraries, which panic on some damaged files.
func recoverDamaged(kind string, err *error) {
	if p := recover(); p != nil {
		*err = damaged(kind, fmt.Errorf("%v", p))
	}
}

// A recordText reads as the CSV text of a sequence of records.
type recordText struct {
	next    func() ([]string, error) // returns io.EOF after the last record
	limit   allowance
	written int64
	text    bytes.Buffer
	writer  *csv.Writer
	err     error
}

func newRecordText(limit allowance, next func() ([]string, error)) io.Reader {
	t := &recordText{next: next, limit: limit}
	t.writer = csv.NewWriter(&t.text)
	return t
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
	record, err := t.next()
	if err != nil {
		return err
	}
	for _, cell := range record {
		t.written += int64(len(cell)) + 1
	}
	if err := t.limit.check(float64(t.written)); err != nil {
		return err
	}
	err = t.writer.Write(record)
	t.writer.Flush()
	return err
}

const (
	localLayout = "2006-01-02 15:04:05.999999999"
	zonedLayout = localLayout + "Z07:00"
)

// localText writes a time that has no zone. One at midnight is a date, since
// pandas and spreadsheets store dates so.
func localText(t time.Time) string {
	if t.Equal(t.Truncate(24 * time.Hour)) {
		return t.Format(time.DateOnly)
	}
	return t.Format(localLayout)
}

// clockText writes a time since midnight, whose hours may pass 23.
func clockText(d time.Duration) string {
	if d < 0 {
		return d.String()
	}
	return fmt.Sprintf("%02d", d/time.Hour) + time.Time{}.Add(d).Format(":04:05.999999999")
}
