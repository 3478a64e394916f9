package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mcstudy/internal/formula"
)

// Limits on a model. A larger one is refused before it is expanded.
const (
	MaxObserved = 1000 // observed variables
	MaxLatent   = 1000 // latent variables
	MaxFree     = 5000 // distinct free parameters

	maxTerms = 200_000 // terms and constraints, after expanding left sides
)

// A Model is a table of parameters. Every path that it does not list is zero.
type Model struct {
	// Observed holds the indicators, then other outcomes, then other
	// predictors, then the variables named only in covariances.
	Observed []string
	// Latent holds the names on the left of =~, in order of appearance.
	Latent []string
	// Params holds the written terms in order, then those added by default.
	Params []Param
	// Free is the number of distinct free parameters.
	Free int
	// Defined holds the := statements in order.
	Defined []Definition
	// Blocks holds the exploratory blocks in order of appearance.
	Blocks []Block

	text string
}

// String returns the model as it was written, without its comments or layout.
// The function that produced m parses the text back to the same model, apart
// from offsets.
func (m *Model) String() string { return m.text }

// An Op is the kind of a parameter.
type Op int

// The kinds of parameter.
const (
	Loading    Op = iota // Lhs =~ Rhs: a path from Lhs to Rhs
	Regression           // Lhs ~ Rhs: a path from Rhs to Lhs
	Covariance           // Lhs ~~ Rhs: a (residual) variance or covariance
)

// String returns the operator as it is written.
func (op Op) String() string {
	switch op {
	case Loading:
		return "=~"
	case Regression:
		return "~"
	case Covariance:
		return "~~"
	}
	return fmt.Sprintf("Op(%d)", int(op))
}

// A Param is one path, variance or covariance. No two parameters of a model
// describe the same one. The sides of a written covariance are put in lavaan's
// order: latent before observed, and otherwise by role and first mention.
type Param struct {
	Lhs string //nolint:revive // the lhs column of lavaan
	Op  Op
	Rhs string //nolint:revive // the rhs column of lavaan

	// Free is 0 if the parameter is fixed, and otherwise its place among the
	// free parameters, from 1. Equal parameters share it, and they also share
	// Value, Start, Lower and Upper.
	Free  int
	Value float64 // the value if fixed, else 0
	Start float64 // the given starting value of a free parameter, else NaN
	Lower float64 // the given lower bound, else -Inf
	Upper float64 // the given upper bound, else +Inf
	Label string

	Default bool // not written, but added by a default
	Marker  bool // fixed because it is the first loading of its factor

	// Offset is the byte offset of the term in the source. For a default, it
	// is that of the first mention of Rhs.
	Offset int
}

// Name returns the parameter's name as lavaan gives it, such as "f=~x2".
func (p Param) Name() string { return p.Lhs + p.Op.String() + p.Rhs }

// An Error is a fault at a place in a model's source.
type Error struct {
	Offset       int // in bytes, from 0
	Line, Column int // from 1; columns count characters
	Msg          string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Msg)
}

// locate adds the line and column to an error in src.
func locate(err *formula.Error, src string) *Error {
	before := src[:err.Offset]
	return &Error{
		Offset: err.Offset,
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Msg:    err.Msg,
	}
}

// Parse reads a model and applies the defaults of lavaan's sem(). Its errors
// are of type *Error.
func Parse(src string) (*Model, error) { return parse(src, true) }

// ParseTyped reads a model whose values are given rather than estimated. It
// adds no parameter and fixes no first loading, so a term is fixed only if it
// was given a value. A label stands for a value that the caller supplies, and
// a term with both, such as 2*a*x, is refused because it reads as a product.
// Its errors are of type *Error.
func ParseTyped(src string) (*Model, error) { return parse(src, false) }

func parse(src string, defaults bool) (*Model, error) {
	prog, err := parseProgram(src)
	if err != nil {
		return nil, locate(err, src)
	}
	m, err := build(prog, defaults)
	if err != nil {
		return nil, locate(err, src)
	}
	return m, nil
}
