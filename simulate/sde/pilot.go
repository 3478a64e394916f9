package sde

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
	"mcstudy/internal/kernel"
	"mcstudy/simulate"
)

// The pilot's settings. Changing them changes Covariance and AdviseSubsteps.
const (
	pilotSeed       = 0
	pilotPaths      = 64
	firstPilotSteps = 1 << 10
	mostPilotSteps  = 1 << 16
	pilotRefinement = 8   // of the grid, from one try to the next
	pilotTolerance  = 0.1 // of the scheme's relative error
	pilotSamples    = 16  // of the Jacobian, on each path
	pilotWork       = 5e8 // rough nanoseconds for which a try may run
)

// MaxSubsteps is the most that AdviseSubsteps advises.
const MaxSubsteps = simulate.MaxSubsteps

// Rough nanoseconds, for all the lanes of a step or for one jump. They are those of AVX-512 on a core
// that another thread shares, which is about one and a half times as slow as an idle one.
const (
	baseWork        = 30
	instructionWork = 2
	drawWork        = 4.3
	termWork        = 1.2
	productWork     = 0.45
	substepWork     = 1 // for each observable
	jumpWork        = 300
	clockWork       = 35 // at each jump, for its rate
)

// slowWork is the further work in the slow operations.
var slowWork = map[kernel.Opcode]float64{
	kernel.Div: 3, kernel.Sqrt: 3,
	kernel.Exp: 10, kernel.Log: 14, kernel.Sin: 16, kernel.Cos: 16, kernel.Tanh: 21, kernel.Pow: 30,
}

func programWork(instructions []kernel.Instruction) (work float64) {
	for _, in := range instructions {
		work += instructionWork + slowWork[in.Op]
	}
	return work
}

// stepWork returns the work in a step of the scheme, without its jumps.
func (s *scheme) stepWork() float64 {
	work := baseWork + s.program.work + float64(termWork*float64(len(s.mixing)+len(s.Terms)))
	work += float64(drawWork * float64(len(s.draws)))
	if s.substeps > 1 {
		work += float64(substepWork * s.observed)
	}
	return work
}

func (s *scheme) workPerJump() float64 { return float64(jumpWork + clockWork*len(s.clocks)) }

// Work returns roughly the nanoseconds that a replicate takes with one threshold,
// among others side by side. It is 0 for an invalid model or grid.
func (m *Model) Work(g simulate.Grid) float64 {
	s, err := newScheme(m, g)
	if err != nil {
		return 0
	}
	values := append(make([]float64, FirstState), s.start...)
	var rate float64 // at the start
	for _, c := range s.clocks {
		values[Self] = s.start[c.sizes[0].process]
		if r := c.rate.Eval(values); r > 0 {
			rate += r
		}
	}
	jumps := min(rate*g.T, maxJumpsPerStep*float64(s.grid.N))
	products := productWork * float64(s.observed*(s.observed+3)/2)
	return (float64(s.grid.N)*s.stepWork()+float64(g.N)*products)/kernel.Lanes + jumps*s.workPerJump()
}

// Start implements [simulate.Truth].
func (m *Model) Start() ([]float64, error) { return m.linear().Start() }

// ConstantVolatility reports whether the model is valid and the observables' diffusion
// depends on neither time nor any state. That of a hidden process may.
func (m *Model) ConstantVolatility() bool {
	s, err := newScheme(m, simulate.Grid{N: 1, T: 1})
	return err == nil && len(s.integrals) == 0
}

// Covariance implements [simulate.Truth]. It is exact if the volatility is constant.
// Otherwise it is only a guide: the mean integrated covariance over the Horizon of a
// few pilot paths, or the covariance at time 0 if they all fail.
func (m *Model) Covariance() (*mat.SymDense, error) {
	horizon := cmp.Or(m.Horizon, 1)
	s, err := newSource(m, simulate.Grid{N: 1, T: horizon}, simulate.Auto)
	if err != nil {
		return nil, err
	}
	if len(s.integrals) == 0 {
		return s.covariance(nil), nil
	}
	p, err := m.runPilot(horizon)
	if err != nil {
		return nil, err
	}
	if p.paths > 0 {
		return p.covariance(func(slot int) float64 { return p.sums[slot-p.countdown-1] / float64(p.paths) }), nil
	}
	s.begin(pilotSeed, []int{1})
	s.set.Execute(s.tile, s.program.step, 0, 1)
	cov := s.covariance(func(slot int) float64 { return s.slots[slot][0] })
	if slices.ContainsFunc(cov.RawSymmetric().Data, func(x float64) bool { return !fmath.IsFinite(x) }) {
		return nil, errors.New("the diffusion is not finite at the starting values")
	}
	return cov, nil
}

// AdviseSubsteps returns enough substeps that the scheme changes no variance by more
// than about 2%, judged by the drift's Jacobian along a few pilot paths. It ignores
// m.Substeps, and has the same result on every machine.
func (m *Model) AdviseSubsteps(g simulate.Grid) (int, error) {
	if _, err := newScheme(m, g); err != nil {
		return 0, err
	}
	p, err := m.runPilot(g.T)
	if err != nil {
		return 0, err
	}
	substeps := g.SubstepsFor(p.errorRate)
	if !(substeps <= MaxSubsteps) {
		return 0, fmt.Errorf("the drift is so fast that a step of %.4g needs more than %d substeps",
			g.Step(), MaxSubsteps)
	}
	return int(substeps), nil
}

// A pilot holds sums over its paths that did not fail.
type pilot struct {
	*source
	paths     int
	sums      []float64 // of the means over time of the scheme's products
	errorRate float64   // the scheme's relative error, for each unit of its step's length
}

// runPilot tries finer grids until one is fine enough and loses no path, or costs too much.
func (m *Model) runPilot(horizon float64) (*pilot, error) {
	plain := *m
	plain.Substeps = 1
	for g := (simulate.Grid{N: firstPilotSteps, T: horizon}); ; g.N *= pilotRefinement {
		s, err := newSource(&plain, g, simulate.Auto)
		if err != nil {
			return nil, err
		}
		p := &pilot{source: s, sums: make([]float64, len(s.integrals))}
		tried := p.run()
		good := p.paths == tried && p.errorRate*g.Step() <= pilotTolerance
		if good || g.N >= mostPilotSteps || pilotRefinement*float64(g.N)*s.stepWork() > pilotWork {
			return p, nil
		}
	}
}

// run simulates paths, at least one in each lane, and returns how many.
func (p *pilot) run() (tried int) {
	total := newJacobian(p.drifts)
	spent := 0.0
	for tried < pilotPaths && spent < pilotWork {
		replicates := make([]int, kernel.Lanes)
		var byLane [kernel.Lanes]*jacobian
		for lane := range replicates {
			tried++
			replicates[lane], byLane[lane] = tried, newJacobian(p.drifts)
		}
		p.begin(pilotSeed, replicates)
		for p.work = 0; p.done < p.grid.N && p.anyLive() && p.work < pilotWork; {
			if p.done%(p.grid.N/pilotSamples) == 0 {
				for lane, j := range byLane {
					j.sample(p.valuesAt(lane, p.timeAt(0)))
				}
			}
			p.advance()
		}
		spent += p.work + float64(float64(p.grid.N)*p.stepWork())
		for lane, j := range byLane {
			if !p.isLive(lane) {
				continue
			}
			p.paths++
			total.add(j)
			for i := range p.sums {
				p.sums[i] += p.slots[p.countdown+1+i][lane] / float64(p.done)
			}
		}
	}
	if p.paths == 0 {
		total.sample(append(make([]float64, FirstState), p.start...))
	}
	p.errorRate = total.errorRate(p.grid.T)
	return tried
}
