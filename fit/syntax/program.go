package syntax

import "mcstudy/internal/formula"

// A program is the statements as they were written, before any default or equality is applied.
type program struct {
	terms       []term
	constraints []constraint
	definitions []definition
}

// A term joins one name on the left of an operator to one on its right.
type term struct {
	lhs, rhs formula.Token // rhs has no text in "h =~ 0"
	op       Op
	block    string // from efa() before lhs
	modifiers
	offset int
}

func (t term) name() string { return t.lhs.Text + t.op.String() + t.rhs.Text }

func (t term) phantom() bool { return t.rhs.Text == "" }

// An optional is a number that may be absent.
type optional struct {
	x   float64
	set bool
}

func (o optional) or(def float64) float64 {
	if o.set {
		return o.x
	}
	return def
}

// modifiers holds what may precede a name on the right of an operator.
type modifiers struct {
	value, start, lower, upper optional
	free                       bool // NA
	label                      string
	equal                      bool // the label came from equal(), and must match something
}

// merge adds other to m, or names what both of them set.
func (m *modifiers) merge(other modifiers) (conflict string) {
	switch {
	case (m.value.set || m.free) && (other.value.set || other.free):
		return "values"
	case m.start.set && other.start.set:
		return "starting values"
	case m.lower.set && other.lower.set:
		return "lower bounds"
	case m.upper.set && other.upper.set:
		return "upper bounds"
	case m.label != "" && other.label != "":
		return "labels"
	}
	either := func(a, b optional) optional { return optional{a.or(b.x), a.set || b.set} }
	*m = modifiers{
		value: either(m.value, other.value), start: either(m.start, other.start),
		lower: either(m.lower, other.lower), upper: either(m.upper, other.upper),
		free: m.free || other.free, label: m.label + other.label, equal: m.equal || other.equal,
	}
	return ""
}

// A constraint is "label == other", or compares a label with a number.
type constraint struct {
	label, other formula.Token // other has no text in a comparison with a number
	relation     string
	number       float64
}

type definition struct {
	name formula.Token
	expr formula.Expr
}

// A link identifies a path or covariance however it was written: "f =~ x" and
// "x ~ f" are one link, and so are "a ~~ b" and "b ~~ a".
type link struct {
	from, to   string
	covariance bool
}

func linkOf(lhs string, op Op, rhs string) link {
	if op == Regression || op == Covariance && rhs < lhs {
		lhs, rhs = rhs, lhs
	}
	return link{lhs, rhs, op == Covariance}
}
