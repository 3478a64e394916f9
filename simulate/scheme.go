package simulate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/simulate/internal/kernel"
)

// scheme is a model on a grid, compiled into the data that drive the kernels.
// States are distances from the mean, so that the drift is linear.
type scheme struct {
	*layout
	origin []float64 // the observables at time 0

	draws  []kernel.Draw
	blank  []int         // rows that no draw fills, zeroed before each tile
	mixing []kernel.Term // diffusion that is not diagonal

	decays     []kernel.Decay // diagonal drift
	decayStart []float64

	// The layout's terms are split in two. Each of the loadings belongs to one of
	// the last decays, in order, and the paths are the rest.
	paths, loadings []kernel.Term

	pulls, updates [][]kernel.Term // drift that is not diagonal: a run for each increment and state
	coupling       []kernel.Term   // those runs, interleaved
	stateRows      []int
	coupleStart    []float64

	clocks clocks
}

func newScheme(m *Model, g Grid) (*scheme, error) {
	l, err := newLayout(m)
	if err != nil {
		return nil, err
	}
	if err := m.checkJumpLoad(g); err != nil {
		return nil, err
	}
	s := &scheme{layout: l}
	h := g.Step()
	start := make([]float64, l.rows)
	process := l.process
	for _, b := range m.Blocks {
		rows := process[:b.size()]
		process = process[len(rows):]
		if len(b.Start) == 0 {
			b.Start = b.Mean
		}
		for i, row := range rows {
			start[row] = at(b.Start, i)
		}
		s.addDiffusion(b.Diffusion, rows, math.Sqrt(h))
		s.addDrift(&b, rows, h)
		s.clocks.add(b.Jumps, rows, h)
	}
	s.origin = l.observe(start)
	s.splitLoadings()

	filled := make([]bool, s.rows)
	for _, d := range s.draws {
		filled[d.Row] = true
	}
	for row := range filled {
		if !filled[row] {
			s.blank = append(s.blank, row)
		}
	}
	if len(s.pulls) > 0 {
		zero, sink := s.newRow(), s.newRow() // neither needs clearing
		s.coupling = append(kernel.Interleave(s.pulls, zero, sink), kernel.Interleave(s.updates, zero, sink)...)
		s.pulls, s.updates = nil, nil
	}
	return s, nil
}

// splitLoadings moves to the end the decays whose row takes one term and feeds
// none, as most observables do. The drift and the term can then share a pass.
func (s *scheme) splitLoadings() {
	taken, feeds, last := make([]int, s.rows), make([]bool, s.rows), make([]kernel.Term, s.rows)
	for _, t := range s.terms {
		taken[t.Dst/kernel.Stride]++
		last[t.Dst/kernel.Stride], feeds[t.Src/kernel.Stride] = t, true
	}
	moved := make([]bool, s.rows)
	decays, starts := s.decays, s.decayStart
	s.decays, s.decayStart = nil, nil
	for _, leaves := range []bool{false, true} {
		for i, d := range decays {
			if leaf := taken[d.Row] == 1 && !feeds[d.Row]; leaf != leaves {
				continue
			}
			s.decays, s.decayStart = append(s.decays, d), append(s.decayStart, starts[i])
			if leaves {
				s.loadings, moved[d.Row] = append(s.loadings, last[d.Row]), true
			}
		}
	}
	s.paths = slices.DeleteFunc(slices.Clone(s.terms), func(t kernel.Term) bool { return moved[t.Dst/kernel.Stride] })
}

// addDiffusion draws a normal for every column, even a zero one, so that models
// which differ only in their values share their random numbers.
func (s *scheme) addDiffusion(a *mat.Dense, rows []int, rootH float64) {
	if a == nil {
		return
	}
	if isDiagonal(a) {
		for i, row := range rows {
			s.draws = append(s.draws, kernel.Draw{Row: int64(row), Scale: a.At(i, i) * rootH})
		}
		return
	}
	first := s.rows
	for range a.RawMatrix().Cols {
		s.draws = append(s.draws, kernel.Draw{Row: int64(s.newRow()), Scale: rootH})
	}
	s.mixing = append(s.mixing, slices.Concat(product(rows, 1, a, first)...)...)
}

func (s *scheme) addDrift(b *Block, rows []int, h float64) {
	if b.Drift == nil {
		return
	}
	if isDiagonal(b.Drift) {
		for i, row := range rows {
			if rate := b.Drift.At(i, i); rate != 0 {
				s.decays = append(s.decays, kernel.Decay{Row: int64(row), Rate: -h * rate})
				s.decayStart = append(s.decayStart, at(b.Start, i)-at(b.Mean, i))
			}
		}
		return
	}
	first := s.rows
	s.pulls = append(s.pulls, product(rows, -h, b.Drift, first)...)
	for i, row := range rows {
		state := s.newRow()
		s.stateRows = append(s.stateRows, state)
		s.coupleStart = append(s.coupleStart, at(b.Start, i)-at(b.Mean, i))
		// The next step's state is this one's plus the increment.
		update := []kernel.Term{term(state, state, 1), term(state, row, 1)}
		for i := range update {
			update[i].Dst++
		}
		s.updates = append(s.updates, update)
	}
}

// product returns, for each of rows, the terms that add to it its part of the
// product of scale, a and the consecutive rows from first.
func product(rows []int, scale float64, a *mat.Dense, first int) [][]kernel.Term {
	runs := make([][]kernel.Term, len(rows))
	for i, row := range rows {
		for j, x := range a.RawRowView(i) {
			if x != 0 {
				runs[i] = append(runs[i], term(row, first+j, scale*x))
			}
		}
	}
	return runs
}

func isDiagonal(a *mat.Dense) bool {
	rows, columns := a.Dims()
	for i := range rows {
		for j, x := range a.RawRowView(i) {
			if i != j && x != 0 {
				return false
			}
		}
	}
	return rows == columns
}
