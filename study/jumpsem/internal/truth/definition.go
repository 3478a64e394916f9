package truth

import (
	"gonum.org/v1/gonum/mat"

	"mcstudy/simulate"
	"mcstudy/study"
)

// The definitions here decide which stored replicates are reused, so they hold
// everything that determines a replicate and nothing else. They are part of the
// stored format: a change to their text orphans users' results.

type truthDefinition struct {
	Observed  []string          `json:"observed"`
	Paths     []entry[string]   `json:"paths"` // from the column's variable to the row's
	Processes []blockDefinition `json:"processes"`
}

type blockDefinition struct {
	Of    []string        `json:"of"`
	Kappa []entry[int]    `json:"kappa"`
	Sigma []entry[int]    `json:"sigma"`
	Noise int             `json:"brownian_motions"`
	Mean  []float64       `json:"mean"`
	Start []float64       `json:"start"`
	Jumps *jumpDefinition `json:"jumps"`
}

type jumpDefinition struct {
	Rate     []float64 `json:"rate"`
	Mean     []float64 `json:"mean"`
	SD       []float64 `json:"sd"`
	Law      string    `json:"law"`
	DF       float64   `json:"df"`
	Together bool      `json:"together"`
}

// An entry is one element of a sparse matrix.
type entry[T any] struct {
	Row    T       `json:"row"`
	Column T       `json:"column"`
	Value  float64 `json:"value"`
}

// define returns the definition of a resolved truth. It spells out the defaults, so
// that typing one changes nothing.
func (t *Table) define(m *simulate.Model) string {
	d := truthDefinition{Observed: t.Syntax.Observed}
	for _, p := range m.Paths {
		d.Paths = append(d.Paths, entry[string]{t.names[p.To], t.names[p.From], p.Weight})
	}
	names := t.names
	for _, b := range m.Blocks {
		k, noise := b.Diffusion.Dims()
		or := func(x, def []float64) []float64 {
			if x == nil {
				return def
			}
			return x
		}
		zeros := make([]float64, k)
		block := blockDefinition{
			Of: names[:k], Kappa: entries(b.Drift), Sigma: entries(b.Diffusion), Noise: noise, Mean: or(b.Mean, zeros),
		}
		block.Start = or(b.Start, block.Mean)
		if j := b.Jumps; j.Rate != nil {
			block.Jumps = &jumpDefinition{j.Rate, or(j.Mean, zeros), j.SD, j.Law.String(), j.DF, j.Together}
		}
		d.Processes = append(d.Processes, block)
		names = names[k:]
	}
	return study.Define(struct {
		Truth truthDefinition `json:"truth"`
	}{d})
}

// entries lists the elements that are not zero, counting from 1.
func entries(m *mat.Dense) []entry[int] {
	var all []entry[int]
	for i := 0; m != nil && i < m.RawMatrix().Rows; i++ {
		for j, x := range m.RawRowView(i) {
			if x != 0 {
				all = append(all, entry[int]{i + 1, j + 1, x})
			}
		}
	}
	return all
}
