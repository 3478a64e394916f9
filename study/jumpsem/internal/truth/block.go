package truth

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/config"
	"mcstudy/study/internal/factor"
)

// A decoder reads the truth's numbers, for any of which a factor's name may stand.
type decoder struct{ factors *factor.Values }

func (d decoder) number(v study.Value) float64 { return d.factors.Number(v, 0) }

// vector decodes one number for all k variables, or a list with one for each.
// An absent value gives nil.
func (d decoder) vector(v study.Value, k int) []float64 {
	if !v.Present() {
		return nil
	}
	if !v.IsList() {
		return slices.Repeat([]float64{d.number(v)}, k)
	}
	x, items := make([]float64, k), v.List()
	if len(items) != k {
		v.Failf("has %d values, but needs %d, or a single number for all", len(items), k)
		return x
	}
	for i, item := range items {
		x[i] = d.number(item)
	}
	return x
}

func (d decoder) nonNegative(v study.Value, k int) []float64 {
	x := d.vector(v, k)
	if i := slices.IndexFunc(x, func(x float64) bool { return x < 0 }); i >= 0 {
		v.Failf("must not be negative, but is %v", x[i])
	}
	return x
}

// matrix decodes a list of k rows, or else a diagonal by the given decoder.
// An absent value gives nil.
func (d decoder) matrix(v study.Value, k int, diagonal func(study.Value, int) []float64) *mat.Dense {
	rows := v.List()
	if len(rows) == 0 {
		return nil
	}
	if !rows[0].IsList() {
		return mat.DenseCopyOf(mat.NewDiagDense(k, diagonal(v, k)))
	}
	columns := len(rows[0].List())
	if len(rows) != k || columns == 0 || columns > 2*k+maxSpareNoises {
		v.Failf("is %d by %d, but needs a row for each of the %d variables and at most %d columns",
			len(rows), columns, k, 2*k+maxSpareNoises)
		return nil
	}
	m := mat.NewDense(k, columns, nil)
	for i, row := range rows {
		if len(row.List()) != columns {
			row.Failf("has %d values, but the first row has %d", len(row.List()), columns)
			return nil
		}
		m.SetRow(i, d.vector(row, columns))
	}
	return m
}

// maxSpareNoises bounds the Brownian motions of a block, of which no more than
// its variables are ever needed.
const maxSpareNoises = 100

// block decodes one [[truth.process]].
func (d decoder) block(v study.Value) simulate.Block {
	k := len(v.Get("of").List())
	b := simulate.Block{
		Drift:     d.matrix(v.Get("kappa"), k, d.vector),
		Diffusion: d.matrix(v.Get("sigma").Required(), k, d.nonNegative),
		Mean:      d.vector(v.Get("mean"), k),
		Start:     d.vector(v.Get("start"), k),
		Jumps:     d.jumps(v.Get("jumps"), k),
	}
	if b.Drift != nil && b.Drift.RawMatrix().Cols != k {
		v.Get("kappa").Failf("must be %d by %d, with a row and a column for each variable", k, k)
	}
	return b
}

func (d decoder) jumps(v study.Value, k int) simulate.Jumps {
	if !v.Present() {
		return simulate.Jumps{}
	}
	v.Only("rate", "mean", "sd", "variance", "law", "df", "together")
	j := simulate.Jumps{
		Rate: d.nonNegative(v.Get("rate").Required(), k),
		Mean: d.vector(v.Get("mean"), k),
		SD:   d.nonNegative(v.Get("sd"), k),
	}
	switch variance := v.Get("variance"); {
	case variance.Present() && j.SD != nil:
		variance.Failf("give sd or variance, never both")
	case variance.Present():
		j.SD = d.nonNegative(variance, k)
		for i := range j.SD {
			j.SD[i] = math.Sqrt(j.SD[i])
		}
	case j.SD == nil:
		v.Failf("needs the spread of the sizes, as sd or as variance")
	}
	j.Law, j.DF = d.law(v)
	j.Together = v.Get("together").Bool(false)
	if j.Together && len(j.Rate) > 0 && slices.Min(j.Rate) != slices.Max(j.Rate) {
		v.Get("rate").Failf("must be one number when the block jumps together")
	}
	return j
}

func (d decoder) law(jumps study.Value) (law simulate.Law, df float64) {
	law = config.Choose(jumps.Get("law"), simulate.Normal, simulate.Laplace, simulate.Uniform, simulate.StudentT)
	v := jumps.Get("df")
	if law != simulate.StudentT {
		if v.Present() {
			v.Failf(`applies only with law = "t"`)
		}
		return law, 0
	}
	df = d.number(v.Required())
	if df <= 2 {
		v.Failf("must be above 2 for the sizes to have a variance, not %v", df)
	}
	return law, df
}
