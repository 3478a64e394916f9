package syntax

import (
	"maps"
	"math"
	"slices"
	"strings"

	"mcstudy/internal/suggest"
)

const tooManyFree = "the model has more than %d free parameters"

// A partition is a union-find forest over the parameters. The root of a class
// of equal parameters is its first member.
type partition []int

func (s partition) root(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s partition) join(i, j int) {
	i, j = s.root(i), s.root(j)
	s[max(i, j)] = min(i, j)
}

// constrain applies labels and constraints, and numbers the free parameters.
func (b *builder) constrain() *Error {
	classes := make(partition, len(b.Params))
	for i, p := range b.Params {
		classes[i] = i
		if p.Label != "" {
			classes.join(i, b.labels[p.Label])
		}
	}
	if err := b.joinByName(classes); err != nil {
		return err
	}
	for _, c := range b.constraints {
		if err := b.apply(c, classes); err != nil {
			return err
		}
	}

	// Gather what is known of each class in its root, then hand it back.
	for i, p := range b.Params {
		root := &b.Params[classes.root(i)]
		if p.Free == 0 {
			if root.Free == 0 && root.Value != p.Value {
				return errorf(p.Offset, "%s is fixed at %v, but must equal %s, which is fixed at %v",
					p.Name(), p.Value, root.Name(), root.Value)
			}
			root.Free, root.Value = 0, p.Value
		}
		if math.IsNaN(root.Start) {
			root.Start = p.Start
		}
		root.Lower, root.Upper = max(root.Lower, p.Lower), min(root.Upper, p.Upper)
	}
	for i := range b.Params {
		p, root := &b.Params[i], &b.Params[classes.root(i)]
		if p != root {
			p.Free, p.Value, p.Start, p.Lower, p.Upper = root.Free, root.Value, root.Start, root.Lower, root.Upper
		} else if err := b.number(p); err != nil {
			return err
		}
	}
	return nil
}

// number checks the bounds of the first parameter of a class, and gives it the
// next index if it is free.
func (b *builder) number(p *Param) *Error {
	if p.Lower > p.Upper || math.IsInf(p.Lower, 1) || math.IsInf(p.Upper, -1) {
		return errorf(p.Offset, "no value of %s is at least %v and at most %v", p.Name(), p.Lower, p.Upper)
	}
	if p.Free != 0 && p.Lower == p.Upper {
		p.Free, p.Value = 0, p.Lower
	}
	if p.Free == 0 {
		if p.Value < p.Lower || p.Value > p.Upper {
			return errorf(p.Offset, "%s is fixed at %v, outside its bounds [%v, %v]", p.Name(), p.Value, p.Lower, p.Upper)
		}
		p.Start = math.NaN()
		return nil
	}
	if b.Free++; b.Free > MaxFree {
		return errorf(p.Offset, tooManyFree, MaxFree)
	}
	p.Free = b.Free
	return nil
}

// joinByName handles equal("f=~x2"). In lavaan that is just a label, which is
// also the automatic label of the parameter that it names.
func (b *builder) joinByName(classes partition) *Error {
	named := map[string]int{}
	uses := map[string]int{}
	for i, p := range b.Params {
		uses[p.Label]++
		named[p.Name()] = i
		if p.Op == Covariance {
			named[p.Rhs+p.Op.String()+p.Lhs] = i
		}
	}
	find := func(label string) (int, bool) {
		if i, ok := named[label]; ok {
			return i, true
		}
		i, ok := named[strings.ReplaceAll(label, " ", "")]
		return i, ok
	}
	for label, first := range b.labels {
		if i, ok := find(label); ok {
			classes.join(first, i)
		}
	}
	for _, i := range b.equals {
		uses[b.Params[i].Label]--
	}
	for _, i := range b.equals {
		p := b.Params[i]
		if _, ok := find(p.Label); !ok && uses[p.Label] == 0 {
			return errorf(p.Offset, "equal(%q) names no parameter%s",
				p.Label, suggest.Hint(p.Label, slices.Sorted(maps.Keys(named))))
		}
	}
	return nil
}

func (b *builder) apply(c constraint, classes partition) *Error {
	i, err := b.labelled(c.label)
	if err != nil {
		return err
	}
	switch p := &b.Params[i]; {
	case c.other.text != "":
		j, err := b.labelled(c.other)
		if err != nil {
			return err
		}
		classes.join(i, j)
	case c.relation == ">":
		p.Lower = max(p.Lower, c.number)
	case c.relation == "<":
		p.Upper = min(p.Upper, c.number)
	case p.Free == 0 && p.Value != c.number:
		return errorf(c.label.offset, "%q cannot equal %v: %s is fixed at %v", p.Label, c.number, p.Name(), p.Value)
	default:
		p.Free, p.Value = 0, c.number
	}
	return nil
}

// labelled returns the index of the first parameter with the label.
func (b *builder) labelled(label token) (int, *Error) {
	if i, ok := b.labels[label.text]; ok {
		return i, nil
	}
	if slices.ContainsFunc(b.definitions, func(d definition) bool { return d.name.text == label.text }) {
		return 0, errorf(label.offset, "constraints on a definition (:=) are not supported")
	}
	return 0, errorf(label.offset, "no parameter has the label %q%s", label.text, suggest.Hint(label.text, b.labelNames()))
}

func (b *builder) labelNames() []string { return slices.Sorted(maps.Keys(b.labels)) }
