package prices

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"mcstudy/internal/datafile"
	"mcstudy/series"
)

// Values says what a file's numbers are.
type Values int

// The kinds of values.
const (
	Levels     Values = iota // differenced as they are
	Prices                   // differenced after taking logarithms
	Increments               // already differenced
)

func (v Values) String() string {
	switch v {
	case Levels:
		return "levels"
	case Prices:
		return "prices"
	case Increments:
		return "increments"
	}
	return fmt.Sprintf("Values(%d)", int(v))
}

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder int

// The orders of day and month.
const (
	UnknownOrder DateOrder = iota // the file must show it
	DayFirst
	MonthFirst
)

func (o DateOrder) String() string {
	switch o {
	case UnknownOrder:
		return "auto"
	case DayFirst:
		return "day-first"
	case MonthFirst:
		return "month-first"
	}
	return fmt.Sprintf("DateOrder(%d)", int(o))
}

// Options says how to read a file. The zero value reads levels, and finds the
// rest from the file.
type Options struct {
	Values Values
	// Time names one column, or a column of dates and one of clock times. If it
	// is empty they are found, and "none" takes the rows as equally spaced.
	Time []string
	// Symbol and Price name the columns of a long file. If empty, they are
	// found by their usual names.
	Symbol, Price string
	// Every is the step of previous-tick sampling, or zero for none. Gap is the
	// longest time between rows that an increment may span, or zero to choose it
	// from the step. Times that are plain numbers count as seconds.
	Every, Gap time.Duration
	Dates      DateOrder
}

// Validate reports settings that no file could satisfy.
func (o Options) Validate() error {
	switch {
	case o.Values < Levels || o.Values > Increments:
		return errors.New(`values must be "levels", "prices" or "increments"`)
	case o.Dates < UnknownOrder || o.Dates > MonthFirst:
		return errors.New(`dates must be "auto", "day-first" or "month-first"`)
	case len(o.Time) > 2:
		return errors.New("time must name one column, or a column of dates and one of clock times")
	case o.Every < 0 || o.Gap < 0:
		return errors.New("every and gap must be positive")
	case o.Every > 0 && o.Values == Increments:
		return errors.New(`every samples prices or levels, so it cannot go with values = "increments"`)
	case (o.Every > 0 || o.Gap > 0) && o.untimed():
		return errors.New(`every and gap need times, so they cannot go with time = "none"`)
	}
	return nil
}

func (o Options) untimed() bool { return len(o.Time) == 1 && o.Time[0] == "none" }

// A Summary says how a file was read.
type Summary struct {
	Long       bool   // one row for each time and symbol
	Reversed   bool   // newest first
	TimeColumn string // empty without times
	Rows       int    // in the file
	// Step is the usual time from one observation to the next, and First and
	// Last are the times of those at the ends. All are empty without times.
	Step, First, Last string
	// Gaps, Missing and Padded count the increments left out for each cause.
	Gaps, Missing, Padded int
	// Remarks are sentences on what was assumed, or looks wrong.
	Remarks []string
}

func (s *Summary) remark(format string, args ...any) {
	s.Remarks = append(s.Remarks, fmt.Sprintf(format, args...))
}

// Data is the increments of some series, in time order and with their jumps.
type Data struct {
	*series.Table
	Summary Summary

	rows *frame // holds the table's values, and the time and the line at which each row ends
	axis axis
}

// Time labels a row of the table with the time at which its increment ends or, in
// a file without times, with that line of the file.
func (d *Data) Time(row int) string { return d.axis.label(*d.rows.stamp(row)) }

// Read reads the series with the given names from a wide or a long table, which may
// be gzipped. fileName is used in error messages.
func Read(ctx context.Context, fileName string, r io.Reader, names []string, o Options) (*Data, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("no series are wanted from the file")
	}
	f := &file{name: fileName, series: names, Options: o}
	tracks, err := f.scan(ctx, r)
	if err != nil {
		return nil, err
	}
	rows, isGap, err := f.align(ctx, tracks)
	if err != nil {
		return nil, err
	}
	if err := f.increments(rows, isGap); err != nil {
		return nil, err
	}
	table, err := series.NewTable(names, rows.blocks()...)
	if err != nil {
		return nil, err
	}
	return &Data{Table: table, Summary: f.summary, rows: rows, axis: f.axis}, ctx.Err()
}

// A file is the state of one call of [Read].
type file struct {
	Options
	name    string
	series  []string // the names of those wanted
	summary Summary

	format datafile.NumberFormat // of times that are numbers
	times  []timeColumn          // none, one, or dates and clock times
	axis   axis
}

// errorf reports a fault of the whole file.
func (f *file) errorf(format string, args ...any) error {
	return &datafile.Error{File: f.name, Msg: fmt.Sprintf(format, args...)}
}
