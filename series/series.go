package series

import (
	"fmt"

	"mcstudy/internal/fmath"
)

// A Block is consecutive increments, one in each row.
type Block struct {
	// Width is the number of series, and so of values in a row.
	Width int
	// Values holds the rows one after another.
	Values []float64
	// Jumped says of each row whether the process jumped during its step. Only a
	// simulation knows that: for real data Jumped is nil.
	Jumped []bool
}

// Len returns the number of rows.
func (b Block) Len() int {
	if b.Width < 1 {
		return 0
	}
	return len(b.Values) / b.Width
}

// Row returns row i, without copying it.
func (b Block) Row(i int) []float64 {
	return b.Values[i*b.Width:][:b.Width:b.Width]
}

// Validate returns an error unless b is whole rows of the given width.
func (b Block) Validate(width int) error {
	switch {
	case b.Width != width || width < 1:
		return fmt.Errorf("a block of increments has %d series, but %d are expected", b.Width, width)
	case len(b.Values)%width != 0:
		return fmt.Errorf("a block of %d values is not whole rows of %d series", len(b.Values), width)
	case b.Jumped != nil && len(b.Jumped) != b.Len():
		return fmt.Errorf("a block of %d increments says of %d whether they hold a jump", b.Len(), len(b.Jumped))
	}
	return nil
}

// A Sink receives the increments of one sample in time order.
type Sink interface {
	// Write takes the next rows. It must not change the block, which other sinks
	// may read next, or keep its slices, which the caller may reuse. After an
	// error the caller writes no more.
	Write(Block) error
}

// A Shape describes a sample before its increments are written.
type Shape struct {
	Width int     // the number of series
	N     int64   // the number of increments
	T     float64 // the time that they cover together
}

// Step returns h = T/N, the time that one increment covers.
func (s Shape) Step() float64 { return s.T / float64(s.N) }

// Validate returns an error unless the sample has series, increments and a step.
func (s Shape) Validate() error {
	switch {
	case s.Width < 1:
		return fmt.Errorf("there are %d series, but there must be at least 1", s.Width)
	case s.N < 1:
		return fmt.Errorf("n is %d, but must be at least 1", s.N)
	case !(s.Step() > 0) || !fmath.IsFinite(s.T):
		return fmt.Errorf("the time span T is %g, but must be positive and finite", s.T)
	}
	return nil
}
