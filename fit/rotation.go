package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/internal/dense"
	"mcstudy/fit/internal/geomin"
	"mcstudy/fit/syntax"
	"mcstudy/internal/fmath"
)

// A Rotation is a fit with the factors of each exploratory block rotated by oblique
// geomin, as lavaan's sem() shows them.
type Rotation struct {
	// Syntax is the model with the echelon form's zeros freed. It is not identified.
	Syntax *syntax.Model
	// Parameters follows Syntax.Params. The standard errors are by the delta method,
	// and NaN where the rotation is not determined.
	Parameters []Estimate

	gradients [][]float64 // of each row by the free parameters; nil if rotation leaves the row alone
}

// setRotation rotates the exploratory blocks, if there are any. o must be at the
// estimates with Sigma inverted, and the other parts of a must be complete.
func (a *Analysis) setRotation(o *objective, theta []float64, undetermined []bool) {
	m := o.model
	blocks := m.rotatables()
	if len(blocks) == 0 {
		return
	}
	table := m.table(theta)
	var rotations []*geomin.Rotation
	for _, b := range blocks {
		rotation := geomin.Rotate(b.loadingsIn(table))
		rotations = append(rotations, rotation)
		b.rotate(table, rotation.T)
	}
	r := newRotation(m, blocks, a.Parameters)
	r.setValues(m, table)
	a.Rotation = r
	// A path to or from one unrotated factor would mean nothing to the reader.
	a.Modifications = slices.DeleteFunc(a.Modifications, func(mod Modification) bool {
		return slices.ContainsFunc(blocks, func(b rotatable) bool {
			return slices.Contains(b.Factors, mod.Lhs) || slices.Contains(b.Factors, mod.Rhs)
		})
	})

	if slices.Contains(undetermined, true) {
		return
	}
	hessian, inverse, active := o.invertInformation(theta)
	moved := func(k int, step float64) []float64 {
		near := slices.Clone(theta)
		near[k] += step
		table := m.table(near)
		for i, b := range blocks {
			b.rotate(table, rotations[i].Near(b.loadingsIn(table)))
		}
		return table
	}
	for k := range theta {
		if active.fixed[k] {
			continue
		}
		step := 1e-5 / math.Sqrt(hessian.At(k, k)) // free of the parameter's unit
		up, down := moved(k, step), moved(k, -step)
		for i, gradient := range r.gradients {
			if gradient != nil {
				gradient[k] = (up[i] - down[i]) / (2 * step)
			}
		}
	}
	work := dense.New(1, m.q)
	for i, gradient := range r.gradients {
		if gradient != nil {
			inverse.Combine(work.Row(0), gradient)
			r.Parameters[i].SE = math.Sqrt(2 * dense.Dot(work.Row(0), gradient) / o.sample.n)
		}
	}
}

// newRotation copies the unrotated estimates, and marks the rows that rotation changes.
func newRotation(m *Model, blocks []rotatable, unrotated []Estimate) *Rotation {
	parsed := *m.parsed
	parsed.Params = slices.Clone(parsed.Params)
	r := &Rotation{Syntax: &parsed, Parameters: slices.Clone(unrotated), gradients: make([][]float64, len(unrotated))}
	for _, b := range blocks {
		for _, i := range slices.Concat(slices.Concat(b.outgoing, b.incoming, b.within)...) {
			p := &parsed.Params[i]
			if p.Lhs == p.Rhs {
				continue // The factors' variances stay at 1.
			}
			if p.Free == 0 {
				parsed.Free++
				p.Free = parsed.Free
			}
			r.Parameters[i].Param = *p
			r.Parameters[i].SE = math.NaN()
			r.gradients[i] = make([]float64, m.q)
		}
	}
	return r
}

// setValues takes the estimates from a rotated table, and standardises them.
func (r *Rotation) setValues(m *Model, table []float64) {
	fixed := syntax.Model{Observed: m.parsed.Observed, Latent: m.parsed.Latent, Params: slices.Clone(m.parsed.Params)}
	for i := range fixed.Params {
		fixed.Params[i].Free, fixed.Params[i].Value = 0, table[i]
	}
	model, err := Compile(&fixed, m.options)
	if err != nil {
		panic("fit: fixed values broke a model: " + err.Error())
	}
	moments := newRAM(model)
	moments.set(nil) // It succeeds, since a rotation changes no loop's gain.
	var values Analysis
	values.setEstimates(&moments, &Result{})
	for i, v := range values.Parameters {
		if r.gradients[i] != nil {
			r.Parameters[i].Estimate = v.Estimate
		}
		r.Parameters[i].Standardized = v.Standardized
	}
}

// setSandwichErrors replaces each SE by the sandwich one, which unrotated has already.
func (r *Rotation) setSandwichErrors(unrotated []Estimate, v *sandwich) {
	work := dense.New(2, v.inverse.Rows)
	for i, gradient := range r.gradients {
		p := &r.Parameters[i]
		p.PlainSE = p.SE
		if gradient == nil {
			p.SE = unrotated[i].SE
		} else if fmath.IsFinite(p.SE) {
			v.half.Combine(work.Row(0), gradient)
			v.inverse.Combine(work.Row(1), gradient)
			p.SE = v.se(work.Row(0), work.Row(1))
		}
	}
}

// loadingsIn returns the block's unrotated loadings in a table, and the standard
// deviations that its factors and the residuals alone give the indicators.
func (b *rotatable) loadingsIn(table []float64) (loadings *mat.Dense, sd []float64) {
	loadings = mat.NewDense(len(b.Indicators), len(b.Factors), nil)
	for i, set := range b.loadings {
		variance := table[b.residuals[i]]
		for j, row := range set {
			loadings.Set(i, j, table[row])
			variance += table[row] * table[row]
		}
		sd = append(sd, math.Sqrt(math.Abs(variance)))
	}
	return loadings, sd
}

// rotate replaces the block's factors f by t'f in a table. The values become NaN
// if t is nil or singular.
func (b *rotatable) rotate(table []float64, t *mat.Dense) {
	k := len(b.Factors)
	var inverse mat.Dense
	if t == nil || inverse.Inverse(t) != nil {
		t = mat.NewDense(k, k, slices.Repeat([]float64{math.NaN()}, k*k))
		inverse.CloneFrom(t)
	}
	before, after := mat.NewVecDense(k, nil), mat.NewVecDense(k, nil)
	multiply := func(by mat.Matrix, sets [][]int) {
		for _, set := range sets {
			for j, row := range set {
				before.SetVec(j, table[row])
			}
			after.MulVec(by, before)
			for j, row := range set {
				table[row] = after.AtVec(j)
			}
		}
	}
	multiply(&inverse, b.outgoing)
	multiply(t.T(), b.incoming)
	for i, set := range b.within {
		for j, row := range set {
			table[row] = mat.Dot(t.ColView(i), t.ColView(j))
		}
	}
}
