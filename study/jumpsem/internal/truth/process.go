package truth

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"mcstudy/simulate"
	"mcstudy/simulate/observe"
	"mcstudy/simulate/sde"
	"mcstudy/study"
)

// A Process is the truth at one setting of the factors.
type Process struct {
	// Linear is the model of a linear truth that is observed exactly, or else nil.
	Linear *simulate.Model
	// Definition is JSON that holds all that determines the truth's paths.
	Definition string
	// ConstantVolatility is false if each replicate has its own true covariance.
	ConstantVolatility bool
	// Observed says that noise, rounding or trading times apply.
	Observed bool

	table *Table
	where string // the setting, for messages

	// Exactly one of these is set.
	linear    *simulate.Model
	byFormula *sde.Model

	rules     []observe.Rule // nil if the observables are seen exactly
	formulaic formulaic
	jumpRate  float64 // the sum of the constant rates
}

// A Scheme is a process made ready for one grid.
type Scheme struct {
	Truth    simulate.Truth
	Substeps int     // Euler steps for each step of the grid
	Work     float64 // rough nanoseconds for a replicate's path

	grid simulate.Grid
}

// Covariance returns the covariance per unit time of the observables' diffusion.
// Where volatility is random it is only nominal.
func (p *Process) Covariance() (*mat.SymDense, error) {
	if p.linear != nil {
		return p.linear.Covariance()
	}
	return p.byFormula.Covariance()
}

// On returns the process on a grid, with the given number of Euler steps for each of
// the grid's, or as many as it needs if that is 0. Its errors name a place in the config.
func (p *Process) On(g simulate.Grid, substeps int) (Scheme, error) {
	scheme := p.linearScheme
	if p.linear == nil {
		scheme = p.formulaScheme
	}
	s, err := scheme(g, substeps)
	if err != nil {
		return Scheme{}, p.refuse(g, substeps, err)
	}
	s.grid = g
	if p.Observed {
		s.Truth = observe.Truth{Truth: s.Truth, Rules: p.rules}
		s.Work += float64(g.N) * 8 * float64(len(p.rules))
	}
	return s, nil
}

func (p *Process) linearScheme(g simulate.Grid, substeps int) (Scheme, error) {
	m := p.linear
	if substeps == 0 {
		var err error
		if substeps, err = m.Substeps(g); err != nil {
			return Scheme{}, err
		}
	}
	truth := simulate.Substepped{Model: m, Substeps: substeps}
	if err := truth.CheckStep(g); err != nil {
		return Scheme{}, err
	}
	observables := float64(len(m.Observed))
	workPerStep := 1.1*observables*float64(substeps) + 0.03*observables*observables
	s := Scheme{Truth: truth, Substeps: substeps,
		Work: float64(g.N) * workPerStep}
	if substeps == 1 {
		s.Truth = m
	}
	return s, nil
}

func (p *Process) formulaScheme(g simulate.Grid, substeps int) (Scheme, error) {
	m := *p.byFormula
	if substeps == 0 {
		var err error
		if substeps, err = m.AdviseSubsteps(g); err != nil {
			return Scheme{}, err
		}
	}
	if _, err := g.Refine(substeps); err != nil {
		return Scheme{}, err
	}
	m.Substeps, m.Horizon = substeps, g.T
	if _, err := m.NewSource(g, simulate.Auto); err != nil {
		return Scheme{}, err
	}
	return Scheme{Truth: &m, Substeps: substeps, Work: m.Work(g)}, nil
}

// refuse places an error at the block that caused it, if one did.
func (p *Process) refuse(g simulate.Grid, substeps int, err error) error {
	place := p.table.Value
	if e, ok := errors.AsType[*simulate.StepError](err); ok && e.Block >= 0 {
		place = place.Get("process").List()[e.Block]
	}
	n, T := study.Level{Number: float64(g.N)}, study.Level{Number: g.T}
	design := fmt.Sprintf("n = %v and T = %v", n, T)
	if substeps > 0 {
		design = fmt.Sprintf("n = %v, T = %v and substeps = %d", n, T, substeps)
	}
	return place.Errorf("with %s%s: %v", design, p.where, err)
}

// Levels calls yield with what is observed at steps 0 to n of a replicate's path, as
// [simulate.Levels] does.
func (s Scheme) Levels(
	ctx context.Context, k simulate.Kernel, seed uint64, replicate int,
	yield func(step int64, x []float64, jumped bool) error,
) error {
	if observed, ok := s.Truth.(observe.Truth); ok {
		return observed.Levels(ctx, s.grid, k, seed, replicate, yield)
	}
	return simulate.Levels(ctx, s.Truth, s.grid, k, seed, replicate, yield)
}
