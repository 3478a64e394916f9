package syntax

import (
	"slices"
	"strconv"
	"strings"
)

// String writes the terms in order, a line for each run with the same left
// side and operator, then the constraints, then the definitions.
func (prog *program) String() string {
	var lines []string
	for rest := prog.terms; len(rest) > 0; {
		head := rest[0]
		var run []string
		for ; len(rest) > 0 && rest[0].lhs.text == head.lhs.text && rest[0].op == head.op; rest = rest[1:] {
			run = append(run, rest[0].rightSide())
		}
		lines = append(lines, formatName(head.lhs.text)+" "+head.op.String()+" "+strings.Join(run, " + "))
	}
	for _, c := range prog.constraints {
		rhs := formatNumber(c.number)
		if c.other.text != "" {
			rhs = formatName(c.other.text)
		}
		lines = append(lines, formatName(c.label.text)+" "+c.relation+" "+rhs)
	}
	for _, d := range prog.definitions {
		lines = append(lines, formatName(d.name.text)+" := "+d.code.String())
	}
	return strings.Join(lines, "\n")
}

func (t term) rightSide() string {
	if t.phantom() {
		return "0"
	}
	var parts []string
	if t.free {
		parts = append(parts, "NA")
	}
	if t.value.set {
		parts = append(parts, formatNumber(t.value.x))
	}
	call := func(function string, o optional) {
		if o.set {
			parts = append(parts, function+"("+formatNumber(o.x)+")")
		}
	}
	call("start", t.start)
	call("lower", t.lower)
	call("upper", t.upper)
	switch {
	case t.equal:
		parts = append(parts, "equal("+quote(t.label)+")")
	case isBare(t.label):
		parts = append(parts, t.label)
	case t.label != "":
		parts = append(parts, quote(t.label))
	}
	return strings.Join(append(parts, formatName(t.rhs.text)), "*")
}

func formatNumber(x float64) string {
	return strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+")
}

func isBare(name string) bool {
	return name != "" && nameLength(name) == len(name) && name != "NA" && name != "Inf"
}

func formatName(name string) string {
	if isBare(name) {
		return name
	}
	return "`" + name + "`"
}

// quote encloses a label in a quote that it does not hold. There is one, since
// the label was typed and the language has no escapes.
func quote(label string) string {
	quotes := []string{`"`, `'`, "`"}
	q := quotes[slices.IndexFunc(quotes, func(q string) bool { return !strings.Contains(label, q) })]
	return q + label + q
}

// precedence is higher for operators that bind more tightly.
func (op opcode) precedence() int {
	switch op {
	case opAdd, opSub:
		return 1
	case opMul, opDiv:
		return 2
	case opNeg:
		return 3
	case opPow:
		return 4
	}
	return 5
}

// String writes the expression with only the parentheses that it needs.
func (e expr) String() string {
	// A first pass finds what goes before each operand's first leaf, and the
	// second writes the leaves in order, which keeps a long sum linear.
	before := make([][]string, len(e)) // innermost first
	after := make([]string, len(e))
	first := make([]int, len(e))
	enclose := func(i, precedence int) {
		if e[i].op.precedence() < precedence {
			before[first[i]] = append(before[first[i]], "(")
			after[i] += ")"
		}
	}
	for i, n := range e {
		switch own := n.op.precedence(); n.op {
		case opNumber:
			first[i], after[i] = i, formatNumber(n.tok.number)
		case opName:
			first[i], after[i] = i, formatName(n.tok.text)
		case opNeg:
			enclose(i-1, own)
			first[i] = first[i-1]
			before[first[i]] = append(before[first[i]], "-")
		case opCall:
			first[i], after[i] = first[i-1], ")"
			before[first[i]] = append(before[first[i]], n.tok.text+"(")
		default:
			left, right := own, own+1
			if n.op == opPow {
				left, right = own+1, opNeg.precedence()
			}
			enclose(i-n.left, left)
			enclose(i-1, right)
			first[i] = first[i-n.left]
			after[i-n.left] += " " + n.tok.text + " "
		}
	}
	var text strings.Builder
	for i := range e {
		for _, s := range slices.Backward(before[i]) {
			text.WriteString(s)
		}
		text.WriteString(after[i])
	}
	return text.String()
}
