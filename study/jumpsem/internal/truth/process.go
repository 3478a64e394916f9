package truth

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/report"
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

	table  *Table
	where  string          // the setting, for messages
	linear *simulate.Model // however it is observed
}

// A Scheme is a process made ready for one grid.
type Scheme struct {
	Truth    simulate.Truth
	Substeps int     // Euler steps for each step of the grid
	Work     float64 // rough nanoseconds for a replicate's path
}

// Covariance returns the covariance per unit time of the observables' diffusion.
// Where volatility is random it is only nominal.
func (p *Process) Covariance() (*mat.SymDense, error) { return p.linear.Covariance() }

// Describe says in sentences what the processes are and how they are observed.
func (p *Process) Describe() string {
	rate := 0.0
	for _, b := range p.linear.Blocks {
		for i, r := range b.Jumps.Rate {
			if i == 0 || !b.Jumps.Together {
				rate += r
			}
		}
	}
	return fmt.Sprintf("It jumps %s times in a unit of time on average%s.", report.Number(rate, 4), p.where)
}

// Method says for a report what a replicate's path is, as a sentence without its full stop.
func (p *Process) Method() string {
	return "Each replicate is one path of the latent processes, which are Ornstein-Uhlenbeck processes with " +
		"compound Poisson jumps, simulated by the Euler scheme in n steps of length h = T/n and mapped linearly to " +
		"the observables"
}

// On returns the process on a grid, with the given number of Euler steps for each of
// the grid's, or as many as it needs if that is 0. Its errors name a place in the config.
func (p *Process) On(g simulate.Grid, substeps int) (Scheme, error) {
	s, err := linearScheme(p.linear, g, substeps)
	if err != nil {
		return Scheme{}, p.refuse(g, substeps, err)
	}
	return s, nil
}

func linearScheme(m *simulate.Model, g simulate.Grid, substeps int) (Scheme, error) {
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
	p := float64(len(m.Observed))
	s := Scheme{Truth: truth, Substeps: substeps, Work: float64(g.N) * (1.1*p*float64(substeps) + 0.03*p*p)}
	if substeps == 1 {
		s.Truth = m
	}
	return s, nil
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
