package syntax

import (
	"math"

	"mcstudy/internal/formula"
	"mcstudy/internal/suggest"
)

const tooManyNodes = "the definitions have more than %d operands and operators when written out"

// A Definition is a function of the parameters, given by "name := formula".
type Definition struct {
	Name   string
	Offset int // of the name in the source, in bytes

	formula *formula.Formula
}

// Eval returns the value of the definition, where theta[p.Free-1] is the value
// of the free parameter p. If grad is not nil, it must be as long as theta, and
// Eval overwrites it with the gradient.
func (d Definition) Eval(theta, grad []float64) float64 {
	if grad == nil {
		return d.formula.Eval(theta)
	}
	return d.formula.Gradient(theta, grad)
}

// A definer compiles definitions in the order in which they need each other. One
// that uses another gets a copy of its program, and so can be evaluated alone.
type definer struct {
	*builder
	index   map[string]int // into Defined and definitions
	started []bool
	size    int // operands and operators so far
}

// define compiles the definitions.
func (b *builder) define() *formula.Error {
	d := definer{builder: b, index: map[string]int{}, started: make([]bool, len(b.definitions))}
	for i, def := range b.definitions {
		_, isLabel := b.labels[def.name.Text]
		_, isDefined := d.index[def.name.Text]
		if isLabel || isDefined {
			return formula.Errorf(def.name.Offset, "%q already names a parameter or a definition", def.name.Text)
		}
		d.index[def.name.Text] = i
		b.Defined = append(b.Defined, Definition{Name: def.name.Text, Offset: def.name.Offset})
	}
	for _, def := range b.definitions {
		if _, err := d.resolve(def.name); err != nil {
			return err
		}
	}
	return nil
}

// resolve returns what a name stands for in a definition.
func (d *definer) resolve(name formula.Token) (*formula.Formula, *formula.Error) {
	if i, ok := d.labels[name.Text]; ok {
		return d.Params[i].formula(), nil
	}
	if i, ok := d.index[name.Text]; ok {
		return d.compile(i, name)
	}
	if i, ok := d.numbered(name.Text); ok {
		return d.Params[i].formula(), d.refuseRotating(d.Params[i], name.Offset)
	}
	if name.IsKeyword("pi") {
		return formula.Constant(math.Pi), nil
	}
	known := d.labelNames()
	for _, def := range d.Defined {
		known = append(known, def.Name)
	}
	return nil, formula.Errorf(name.Offset, "%q is neither a label nor a definition%s",
		name.Text, suggest.Hint(name.Text, known))
}

// compile returns the formula of definition i, which use asks for.
func (d *definer) compile(i int, use formula.Token) (*formula.Formula, *formula.Error) {
	def := &d.Defined[i]
	if def.formula != nil {
		return def.formula, nil
	}
	if d.started[i] {
		return nil, formula.Errorf(use.Offset, "%q is defined in terms of itself", def.Name)
	}
	d.started[i] = true
	f, err := d.definitions[i].expr.Compile(d.resolve)
	if err != nil {
		return nil, err
	}
	d.size += len(f.Program())
	if d.size > formula.MaxSize {
		return nil, formula.Errorf(def.Offset, tooManyNodes, formula.MaxSize)
	}
	def.formula = f
	return f, nil
}

// formula returns what the label of p stands for in a definition.
func (p Param) formula() *formula.Formula {
	if p.Free == 0 {
		return formula.Constant(p.Value)
	}
	return formula.Variable(p.Free - 1)
}
