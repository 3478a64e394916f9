package syntax

import (
	"math"
	"slices"

	"mcstudy/internal/suggest"
)

type opcode int

const (
	opNumber opcode = iota
	opName          // a label or definition, until it is resolved
	opParam         // a free parameter
	opNeg
	opCall
	opAdd
	opSub
	opMul
	opDiv
	opPow
)

var binaryOps = map[string]opcode{"+": opAdd, "-": opSub, "*": opMul, "/": opDiv, "^": opPow}

// A function returns its value and derivative at x.
type function func(x float64) (y, dx float64)

var functions = map[string]function{
	"abs":  func(x float64) (float64, float64) { return math.Abs(x), math.Copysign(1, x) },
	"exp":  func(x float64) (float64, float64) { y := math.Exp(x); return y, y },
	"log":  func(x float64) (float64, float64) { return math.Log(x), 1 / x },
	"sqrt": func(x float64) (float64, float64) { y := math.Sqrt(x); return y, 0.5 / y },
}

const tooManyNodes = "the definitions have more than %d operands and operators when written out"

// An expr is an expression in postfix order, so that even a very long sum is
// evaluated without recursion. A node's last operand is the node before it.
type expr []node

type node struct {
	op    opcode
	tok   token
	left  int // how far back the first operand of a binary node is
	index int // into theta, for opParam
}

// name returns the name that is the whole expression, if there is one.
func (e expr) name() (token, bool) {
	if len(e) != 1 || e[0].op != opName {
		return token{}, false
	}
	return e[0].tok, true
}

// constant returns the value of a signed number or fraction.
func (e expr) constant() (float64, bool) {
	other := func(n node) bool { return n.op != opNumber && n.op != opNeg && n.op != opDiv }
	if len(e) == 0 || slices.ContainsFunc(e, other) {
		return 0, false
	}
	x := e.eval(nil, nil)
	return x, !math.IsNaN(x)
}

func (p *parser) expr() expr { return p.sum(nil) }

// Each level of precedence appends what it reads to code.

func (p *parser) sum(code expr) expr { return p.binary(code, (*parser).product, "+", "-") }

func (p *parser) product(code expr) expr { return p.binary(code, (*parser).unary, "*", "/") }

func (p *parser) binary(code expr, operand func(*parser, expr) expr, symbols ...string) expr {
	code = operand(p, code)
	for slices.ContainsFunc(symbols, p.tok.is) {
		code = p.rightOperand(code, operand)
	}
	return code
}

func (p *parser) rightOperand(code expr, operand func(*parser, expr) expr) expr {
	left, symbol := len(code)-1, p.next()
	code = operand(p, code)
	if len(code) > maxNodes {
		p.fail(symbol.offset, "this expression has more than %d operands and operators", maxNodes)
	}
	return append(code, node{op: binaryOps[symbol.text], tok: symbol, left: len(code) - left})
}

// unary follows R, where -a^2 is -(a^2) and a^b^c is a^(b^c).
func (p *parser) unary(code expr) expr {
	p.nest(func() {
		if sign := p.tok; p.accept("-") {
			code = append(p.unary(code), node{op: opNeg, tok: sign})
		} else if p.accept("+") {
			code = p.unary(code)
		} else if code = p.primary(code); p.tok.is("^") {
			code = p.rightOperand(code, (*parser).unary)
		}
	})
	return code
}

// nest runs read one level deeper, unless that is too deep.
func (p *parser) nest(read func()) {
	if p.depth++; p.depth > maxDepth {
		p.fail(p.tok.offset, "this expression is nested more than %d deep", maxDepth)
	} else {
		read()
	}
	p.depth--
}

func (p *parser) primary(code expr) expr {
	switch t := p.tok; {
	case t.kind == tokNumber:
		return append(code, node{op: opNumber, tok: p.next()})
	case t.isKeyword("Inf"):
		p.next()
		t.number = math.Inf(1)
		return append(code, node{op: opNumber, tok: t})
	case t.kind == tokName:
		p.next()
		if !p.opensCall() {
			return append(code, node{op: opName, tok: t})
		}
		if functions[t.text] == nil {
			p.refuseUnsupported(t)
			p.fail(t.offset, "%s() is not supported: the functions are abs, exp, log and sqrt", t.text)
		}
		code = append(p.sum(code), node{op: opCall, tok: t})
		p.expect(")")
	case p.accept("("):
		code = p.sum(code)
		p.expect(")")
	default:
		p.unexpected("a name or a number")
	}
	return code
}

// opensCall moves past a parenthesis on the same line as the name before it.
func (p *parser) opensCall() bool { return !p.tok.newLine && p.accept("(") }

// A Definition is a function of the parameters, given by "name := expression".
type Definition struct {
	Name   string
	Offset int // of the name in the source, in bytes

	code expr
}

// Eval returns the value of the definition, where theta[p.Free-1] is the value
// of the free parameter p. If grad is not nil, it must be as long as theta, and
// Eval overwrites it with the gradient.
func (d Definition) Eval(theta, grad []float64) float64 { return d.code.eval(theta, grad) }

// eval differentiates in reverse mode. Products are rounded explicitly, so that
// no compiler fuses them with the sums that follow.
func (e expr) eval(theta, grad []float64) float64 {
	type step struct{ value, dLeft, dRight, adjoint float64 }
	steps := make([]step, 0, 32)
	for i, n := range e {
		var a, b float64
		if n.op >= opNeg {
			b = steps[i-1].value
		}
		if n.op >= opAdd {
			a = steps[i-n.left].value
		}
		var s step
		switch n.op {
		case opNumber:
			s.value = n.tok.number
		case opParam:
			s.value = theta[n.index]
		case opNeg:
			s.value, s.dRight = -b, -1
		case opCall:
			s.value, s.dRight = functions[n.tok.text](b)
		case opAdd:
			s.value, s.dLeft, s.dRight = a+b, 1, 1
		case opSub:
			s.value, s.dLeft, s.dRight = a-b, 1, -1
		case opMul:
			s.value, s.dLeft, s.dRight = float64(a*b), b, a
		case opDiv:
			s.value, s.dLeft, s.dRight = a/b, 1/b, -a/b/b
		case opPow:
			s.value = math.Pow(a, b)
			// The guards avoid 0 * Inf where the true derivative is 0.
			if b != 0 {
				s.dLeft = b * math.Pow(a, b-1)
			}
			if s.value != 0 {
				s.dRight = s.value * math.Log(a)
			}
		}
		steps = append(steps, s)
	}
	last := len(e) - 1
	if grad == nil {
		return steps[last].value
	}
	clear(grad)
	steps[last].adjoint = 1
	for i, n := range slices.Backward(e) {
		s := steps[i]
		if n.op == opParam {
			grad[n.index] += s.adjoint
		}
		if n.op >= opNeg {
			steps[i-1].adjoint = s.adjoint * s.dRight
		}
		if n.op >= opAdd {
			steps[i-n.left].adjoint = s.adjoint * s.dLeft
		}
	}
	return steps[last].value
}

// define resolves the names in the definitions. One that uses an earlier
// definition gets a copy of its code, and so stands alone.
func (b *builder) define() *Error {
	earlier := map[string]expr{}
	total := 0
	for _, d := range b.definitions {
		if _, isLabel := b.labels[d.name.text]; isLabel || earlier[d.name.text] != nil {
			return errorf(d.name.offset, "%q already names a parameter or a definition", d.name.text)
		}
		var code expr
		moved := make([]int, len(d.code)) // each node's index in code
		for i, n := range d.code {
			if n.op >= opAdd {
				n.left = len(code) - moved[i-n.left]
			}
			if n.op != opName {
				code = append(code, n)
			} else if k, ok := b.labels[n.tok.text]; ok {
				code = append(code, b.Params[k].node())
			} else if used, ok := earlier[n.tok.text]; ok {
				code = append(code, used...)
			} else {
				known := b.labelNames()
				for _, def := range b.Defined {
					known = append(known, def.Name)
				}
				return errorf(n.tok.offset, "%q is neither a label nor an earlier definition%s",
					n.tok.text, suggest.Hint(n.tok.text, known))
			}
			if moved[i] = len(code) - 1; total+len(code) > maxNodes {
				return errorf(d.name.offset, tooManyNodes, maxNodes)
			}
		}
		total += len(code)
		earlier[d.name.text] = code
		b.Defined = append(b.Defined, Definition{d.name.text, d.name.offset, code})
	}
	return nil
}

func (p Param) node() node {
	if p.Free == 0 {
		return node{op: opNumber, tok: token{number: p.Value}}
	}
	return node{op: opParam, index: p.Free - 1}
}
