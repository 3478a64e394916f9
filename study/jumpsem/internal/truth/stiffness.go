package truth

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
	"mcstudy/simulate"
	"mcstudy/simulate/sde"
)

// substepsByFormula estimates the substeps that a truth by formula needs. It applies
// the rule for linear truths to the drift's Jacobian at a few times: at the start, and
// as far above and below that as the processes typically go.
func substepsByFormula(m *sde.Model, g simulate.Grid) (int, error) {
	processes := listProcesses(m)
	var jacobians []*mat.Dense
	// The times are irregular, so that a periodic formula is not always seen at one phase.
	for _, time := range []float64{0, 0.13 * g.T, 0.41 * g.T, 0.77 * g.T, g.T} {
		values := make([]float64, sde.FirstState+len(processes))
		values[sde.Time] = time
		for i, p := range processes {
			values[sde.FirstState+i] = p.block.Start[p.index]
		}
		reach := make([]float64, len(processes))
		for i, p := range processes {
			reach[i] = p.reach(values, g.T)
		}
		for _, side := range []float64{0, 1, -1} {
			point := slices.Clone(values)
			for i, r := range reach {
				point[sde.FirstState+i] += float64(side * r)
			}
			j := jacobian(processes, point)
			if !slices.ContainsFunc(jacobians, func(seen *mat.Dense) bool { return mat.Equal(seen, j) }) {
				jacobians = append(jacobians, j)
			}
		}
	}

	horizon := g
	if len(jacobians) > 1 { // No one Jacobian lasts, so its errors do not add up over T.
		horizon = simulate.Grid{N: 1, T: g.Step()}
	}
	most := 1
	for _, j := range jacobians {
		linear := simulate.Model{Blocks: []simulate.Block{{Drift: j}}, Observed: []int{0}}
		substeps, err := linear.Substeps(horizon)
		if e, ok := errors.AsType[*simulate.StepError](err); ok {
			return 0, errors.New(e.Reason + "; raise n, or set substeps in [design]")
		} else if err != nil {
			return 0, err
		}
		most = max(most, substeps)
	}
	return most, nil
}

// A process is one of a model by formula.
type process struct {
	block *sde.Block
	index int // in the block
	state int // its place among the values that formulas read
}

func listProcesses(m *sde.Model) (processes []process) {
	for b := range m.Blocks {
		for i := range m.Blocks[b].Start {
			processes = append(processes, process{&m.Blocks[b], i, sde.FirstState + len(processes)})
		}
	}
	return processes
}

// of returns the process's formula in a list that has one for each of its block, or none.
func (p process) of(formulas []*sde.Formula) *sde.Formula {
	if len(formulas) == 0 {
		return nil
	}
	return formulas[p.index]
}

// eval returns the value of one of the process's formulas.
func (p process) eval(f *sde.Formula, values []float64) float64 {
	if f == nil {
		return 0
	}
	values[sde.Self] = values[p.state]
	return f.Eval(values)
}

// variance returns roughly what the diffusion and the jumps add to the process's
// variance in a unit of time.
func (p process) variance(values []float64) (sum float64) {
	for _, f := range p.block.Diffusion[p.index] {
		sigma := p.eval(f, values)
		sum += float64(sigma * sigma)
	}
	j := &p.block.Jumps
	rate := max(p.eval(p.of(j.Rate), values), 0)
	for _, side := range []float64{1, -1} {
		values[sde.Z] = 0
		if j.SD != nil {
			values[sde.Z] = float64(side * j.SD[p.index])
		}
		if j.Mean != nil {
			values[sde.Z] += j.Mean[p.index]
		}
		size := values[sde.Z]
		if f := p.of(j.Size); f != nil {
			size = p.eval(f, values)
		}
		sum += float64(rate * size * size / 2)
	}
	return sum
}

// reach returns how far the process typically goes from the given state: as far as it
// would without a drift, or to where the drift's pull balances its variance. For a
// linear drift that is the stationary standard deviation.
func (p process) reach(values []float64, T float64) float64 {
	const shrink, maxShrinks = 0.8, 200
	variance := p.variance(values)
	if !fmath.IsFinite(variance * T) {
		return 0
	}
	start := values[p.state]
	driftAt := func(state float64) float64 {
		values[p.state] = state
		return p.eval(p.of(p.block.Drift), values)
	}
	r := math.Sqrt(variance * T)
	for i := 0; i < maxShrinks && r*(driftAt(start-r)-driftAt(start+r)) > variance; i++ {
		r = float64(r * shrink)
	}
	values[p.state] = start
	return r
}

// jacobian returns minus the derivatives of the drifts by the states, which for a
// linear drift is kappa. One that is not finite there counts as zero.
func jacobian(processes []process, values []float64) *mat.Dense {
	j := mat.NewDense(len(processes), len(processes), nil)
	gradient := make([]float64, len(values))
	for i, p := range processes {
		drift := p.of(p.block.Drift)
		if drift == nil {
			continue
		}
		values[sde.Self] = values[p.state]
		drift.Gradient(values, gradient)
		gradient[p.state] += gradient[sde.Self]
		for k, derivative := range gradient[sde.FirstState:] {
			if fmath.IsFinite(derivative) {
				j.Set(i, k, -derivative)
			}
		}
	}
	return j
}
