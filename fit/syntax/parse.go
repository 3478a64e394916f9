package syntax

import (
	"math"
	"slices"
)

// A program is what was typed, before any default or equality is applied.
type program struct {
	terms       []term
	constraints []constraint
	definitions []definition
}

// A term joins one name on the left of an operator to one on its right.
type term struct {
	lhs, rhs token // rhs has no text in "h =~ 0"
	op       Op
	modifiers
	offset int
}

func (t term) name() string { return t.lhs.text + t.op.String() + t.rhs.text }

func (t term) phantom() bool { return t.rhs.text == "" }

// An optional is a number that may not have been typed.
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
	label, other token // other has no text in a comparison with a number
	relation     string
	number       float64
}

type definition struct {
	name token
	code expr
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

// The parser follows this grammar, where expr is ordinary arithmetic:
//
//	statement = expr ("=~" | "~" | "~~") term {"+" term}
//	          | expr ("==" | "<" | ">" | ":=") expr
//	term      = {modifier "*" | constant "?"} name
//	modifier  = constant | "NA" | name | string | name "(" modifier ")"
//
// Line ends are ignored wherever the statement can continue.
type parser struct {
	scanner
	program
	links map[link]int // index into terms
	size  int          // terms and constraints so far, repeats included
	depth int          // of the expression being read
	nodes int          // in definitions so far
}

func parseProgram(src string) (*program, *Error) {
	p := parser{scanner: scanner{src: src}, links: map[link]int{}}
	for p.next(); p.tok.kind != tokEnd; {
		if !p.accept(";") {
			p.statement()
			p.endStatement()
		}
	}
	if len(p.terms) == 0 {
		p.fail(0, "the model is empty: it needs a line with =~, ~ or ~~")
	}
	return &p.program, p.err
}

var operators = map[string]Op{"=~": Loading, "~": Regression, "~~": Covariance}

// unsupported names the operators and modifiers that are valid in lavaan but
// have no meaning in a model of one covariance matrix.
var unsupported = map[string]string{
	"|":     "thresholds (|)",
	"~*~":   "scaling factors (~*~)",
	"<~":    "composites (<~)",
	":":     "interactions (x1:x2) and blocks (group:, level:)",
	"efa":   "exploratory blocks (efa())",
	"rv":    "random slopes (rv())",
	"prior": "priors (prior())",
}

func (p *parser) refuseUnsupported(t token) {
	if what, ok := unsupported[t.text]; ok {
		p.fail(t.offset, "%s are not supported: only covariance models of one group are", what)
	}
}

// unexpected reports the current token, by name if lavaan would accept it.
func (p *parser) unexpected(want string) {
	if p.tok.kind == tokSymbol {
		p.refuseUnsupported(p.tok)
	}
	p.fail(p.tok.offset, "expected %s, found %v", want, p.tok)
}

func (p *parser) statement() {
	start := p.tok.offset
	lhs := p.expr()
	switch op, ok := operators[p.tok.text]; {
	case ok && p.tok.kind == tokSymbol:
		p.next()
		p.formula(lhs, op)
	case p.accept(":="):
		p.definition(start, lhs)
	case p.tok.is("==") || p.tok.is("<") || p.tok.is(">"):
		p.constraint(start, lhs, p.next().text)
	case p.tok.newLine && p.tok.kind != tokSymbol || p.tok.kind == tokEnd:
		p.fail(start, `this line has no operator; to continue the line before it, start it with "+"`)
	default:
		p.unexpected("an operator (=~, ~, ~~, :=, ==, < or >)")
	}
}

func (p *parser) endStatement() {
	if p.tok.kind != tokEnd && !p.tok.is(";") && !p.tok.newLine {
		p.unexpected(`"+", ";" or a new line`)
	}
}

func (p *parser) formula(lhs expr, op Op) {
	var names []token
	for _, n := range lhs {
		if n.op == opName {
			names = append(names, n.tok)
		} else if n.op != opAdd {
			p.fail(n.tok.offset, `only names joined by "+" may stand on the left of %v, found %v`, op, n.tok)
		}
	}
	var terms []term
	dangling := -1 // the last "+" that ended a line
	for p.err == nil {
		t := p.term(op)
		p.grow(t.offset, len(names))
		terms = append(terms, t)
		plus := p.tok
		if !p.accept("+") {
			break
		}
		if p.tok.kind == tokEnd || p.tok.is("+") || p.tok.is(";") {
			p.fail(plus.offset, `a term is missing after this "+"`)
		} else if p.tok.newLine {
			dangling = plus.offset
		}
	}
	if p.tok.kind == tokSymbol && dangling >= 0 {
		if _, ok := operators[p.tok.text]; ok || slices.Contains([]string{":=", "==", "<", ">"}, p.tok.text) {
			p.fail(dangling, `a term is missing after this "+", which joins the next statement to this one`)
		}
	}
	if p.tok.is("-") && !p.tok.newLine {
		p.fail(p.tok.offset, `terms are joined by "+": write a negative value as "+ -1*x", and a name that holds "-" in backticks`)
	}
	p.endStatement()
	for _, name := range names {
		for _, t := range terms {
			if t.lhs = name; p.err == nil {
				p.add(t)
			}
		}
	}
}

func (p *parser) grow(offset, n int) {
	if p.size += n; p.size > maxTerms {
		p.fail(offset, "the model has more than %d terms", maxTerms)
	}
}

// add records a term, or adds its modifiers to the same term typed earlier.
func (p *parser) add(t term) {
	if t.lhs.text == t.rhs.text && t.op != Covariance {
		verb := map[Op]string{Loading: "measure", Regression: "be regressed on"}[t.op]
		p.fail(t.rhs.offset, "%q cannot %s itself", t.lhs.text, verb)
	}
	key := linkOf(t.lhs.text, t.op, t.rhs.text)
	i, repeated := p.links[key]
	if !repeated {
		p.links[key] = len(p.terms)
		p.terms = append(p.terms, t)
		return
	}
	switch old := &p.terms[i]; {
	case old.op != t.op:
		p.fail(t.offset, "%s is the same path as %s", t.name(), old.name())
	case old.lhs.text != t.lhs.text && old.modifiers == t.modifiers:
		// "a + b ~~ a + b" names a covariance from both sides.
	case old.lhs.text != t.lhs.text || t.modifiers == modifiers{}:
		p.fail(t.offset, "%s is typed twice", old.name())
	default: // "NA*x + a*x" is the older way to chain modifiers.
		if conflict := old.merge(t.modifiers); conflict != "" {
			p.fail(t.offset, "%s has two %s", t.name(), conflict)
		}
	}
}

func (p *parser) term(op Op) term {
	t := term{op: op, offset: p.tok.offset}
	for p.err == nil {
		first := p.tok
		m := p.modifier()
		switch bare := m.label == first.text && first.kind == tokName; {
		case p.accept("*"):
		case m.value.set && p.accept("?"):
			m = modifiers{start: m.value}
		case bare:
			t.rhs = first
			return t
		case m.value.set && m.value.x == 0 && op == Loading && first.offset == t.offset:
			return t
		case m.value.set && m.value.x == 1 && op == Regression && (p.tok.kind != tokName || p.tok.newLine):
			p.fail(first.offset, "intercepts (~ 1) are not supported: only covariance models of one group are")
		case m.free:
			p.fail(first.offset, "NA frees the name after it, as in NA*x; a variable named NA needs backticks")
		default:
			p.unexpected(`"*" and a variable`)
		}
		if math.IsInf(m.value.x, 0) || math.IsInf(m.start.x, 0) {
			p.fail(first.offset, "a value must be finite")
		}
		if conflict := t.merge(m); conflict != "" {
			p.fail(first.offset, "this term has two %s", conflict)
		}
	}
	return t
}

// modifier reads one modifier. A variable is read as a label, since only what
// follows tells them apart.
func (p *parser) modifier() modifiers {
	switch {
	case p.tok.isKeyword("NA"):
		p.next()
		return modifiers{free: true}
	case p.tok.kind == tokString:
		return modifiers{label: p.next().text}
	case p.tok.kind != tokName || p.tok.isKeyword("Inf"):
		return modifiers{value: optional{p.constant(), true}}
	}
	name := p.next()
	if !p.opensCall() {
		return modifiers{label: name.text}
	}
	var m modifiers
	switch name.text {
	case "start":
		m.start = optional{p.constant(), true}
	case "lower":
		m.lower = optional{p.constant(), true}
	case "upper":
		m.upper = optional{p.constant(), true}
	case "label", "equal":
		if p.tok.kind != tokString && p.tok.kind != tokName {
			p.unexpected("a label in quotes")
		}
		m.label, m.equal = p.next().text, name.text == "equal"
	case "c":
		p.nest(func() { m = p.modifier() })
	default:
		p.refuseUnsupported(name)
		p.fail(name.offset, "%s() is not a modifier, and R expressions are not supported: "+
			"use a number, a fraction, NA, a label, start(), lower(), upper(), label() or equal()", name.text)
	}
	if p.tok.is(",") {
		p.fail(name.offset, "values for several groups, as in c(a, b), are not supported: only covariance models of one group are")
	}
	p.expect(")")
	return m
}

// constant reads a signed number or fraction.
func (p *parser) constant() float64 {
	start := p.tok.offset
	code := p.binary(nil, (*parser).unary, "/")
	if p.err != nil {
		return 0
	}
	x, ok := code.constant()
	if !ok {
		p.fail(start, "R expressions are not supported here: use a number or a fraction, such as -0.5 or (1/3)")
	}
	return x
}

func (p *parser) constraint(start int, lhs expr, relation string) {
	rhs := p.expr()
	if p.err != nil {
		return
	}
	if _, ok := lhs.constant(); ok {
		lhs, rhs = rhs, lhs
		relation = map[string]string{"==": "==", "<": ">", ">": "<"}[relation]
	}
	label, isLabel := lhs.name()
	other, twoLabels := rhs.name()
	number, isNumber := rhs.constant()
	switch {
	case isLabel && isNumber && math.IsInf(number, 0):
		p.fail(start, "a value must be finite")
	case isLabel && (isNumber || twoLabels && relation == "=="):
		p.grow(start, 1)
		p.constraints = append(p.constraints, constraint{label, other, relation, number})
	default:
		p.fail(start, "general and nonlinear constraints are not supported: "+
			"a label may equal another label (a == b), or be compared with a number (a == 2, a > 0, a < 1)")
	}
}

func (p *parser) definition(start int, lhs expr) {
	name, ok := lhs.name()
	if !ok {
		p.fail(start, "one name must stand on the left of :=")
	}
	code := p.expr()
	if p.nodes += len(code); p.nodes > maxNodes {
		p.fail(start, tooManyNodes, maxNodes)
	}
	p.definitions = append(p.definitions, definition{name, code})
}
