package simulate

import (
	"math"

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

	coupling    []kernel.Term // drift that is not diagonal
	stateRows   []int
	coupleStart []float64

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

	filled := make([]bool, s.rows)
	for _, d := range s.draws {
		filled[d.Row] = true
	}
	for row := range filled {
		if !filled[row] {
			s.blank = append(s.blank, row)
		}
	}
	return s, nil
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
	s.mixing = appendProduct(s.mixing, rows, 1, a, first)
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
	s.coupling = appendProduct(s.coupling, rows, -h, b.Drift, first)
	for i, row := range rows {
		state := s.newRow()
		s.stateRows = append(s.stateRows, state)
		s.coupleStart = append(s.coupleStart, at(b.Start, i)-at(b.Mean, i))
		// The next step's state is this one's plus the increment.
		for _, src := range []int{state, row} {
			t := term(state, src, 1)
			t.Dst++
			s.coupling = append(s.coupling, t)
		}
	}
}

// appendProduct appends the terms that add to rows the product of scale, a and
// the consecutive rows from first.
func appendProduct(terms []kernel.Term, rows []int, scale float64, a *mat.Dense, first int) []kernel.Term {
	for i, row := range rows {
		for j, x := range a.RawRowView(i) {
			if x != 0 {
				terms = append(terms, term(row, first+j, scale*x))
			}
		}
	}
	return terms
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
