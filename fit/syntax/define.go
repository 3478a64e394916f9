package syntax

import (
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

// define compiles the definitions. One that uses an earlier definition gets a
// copy of its program, and so can be evaluated alone.
func (b *builder) define() *formula.Error {
	earlier := map[string]*formula.Formula{}
	resolve := func(name formula.Token) (*formula.Formula, *formula.Error) {
		if i, ok := b.labels[name.Text]; ok {
			return b.Params[i].formula(), nil
		}
		if f, ok := earlier[name.Text]; ok {
			return f, nil
		}
		known := b.labelNames()
		for _, d := range b.Defined {
			known = append(known, d.Name)
		}
		return nil, formula.Errorf(name.Offset, "%q is neither a label nor an earlier definition%s",
			name.Text, suggest.Hint(name.Text, known))
	}
	size := 0
	for _, d := range b.definitions {
		_, isLabel := b.labels[d.name.Text]
		if isLabel || earlier[d.name.Text] != nil {
			return formula.Errorf(d.name.Offset, "%q already names a parameter or a definition", d.name.Text)
		}
		f, err := d.expr.Compile(resolve)
		if err != nil {
			return err
		}
		size += len(f.Program())
		if size > formula.MaxSize {
			return formula.Errorf(d.name.Offset, tooManyNodes, formula.MaxSize)
		}
		earlier[d.name.Text] = f
		b.Defined = append(b.Defined, Definition{Name: d.name.Text, Offset: d.name.Offset, formula: f})
	}
	return nil
}

// formula returns what the label of p stands for in a definition.
func (p Param) formula() *formula.Formula {
	if p.Free == 0 {
		return formula.Constant(p.Value)
	}
	return formula.Variable(p.Free - 1)
}
