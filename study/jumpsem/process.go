package jumpsem

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/suggest"
	"mcstudy/simulate"
	"mcstudy/study"
)

// factors is one setting of the design's factors. Its methods decode the
// truth's numbers, for any of which a factor's name may stand.
type factors struct {
	names  []string
	values []float64
	used   []bool
}

func (f *factors) lookup(name string) (float64, bool) {
	i := slices.Index(f.names, name)
	if i < 0 {
		return 0, false
	}
	f.used[i] = true
	return f.values[i], true
}

func (f *factors) number(v study.Value) float64 {
	if !v.IsString() {
		return v.Float(0)
	}
	name := v.Text("")
	x, ok := f.lookup(name)
	if !ok {
		_ = v.Errorf("%q is not a number, nor a name in [design.factors]%s", name, suggest.Hint(name, f.names))
	}
	return x
}

// vector decodes one number for all k variables, or a list with one for each.
// An absent value gives nil.
func (f *factors) vector(v study.Value, k int) []float64 {
	if !v.Present() {
		return nil
	}
	if !v.IsList() {
		return slices.Repeat([]float64{f.number(v)}, k)
	}
	x, items := make([]float64, k), v.List()
	if len(items) != k {
		_ = v.Errorf("has %d values, but needs %d, or a single number for all", len(items), k)
		return x
	}
	for i, item := range items {
		x[i] = f.number(item)
	}
	return x
}

func (f *factors) nonNegative(v study.Value, k int) []float64 {
	x := f.vector(v, k)
	if i := slices.IndexFunc(x, func(x float64) bool { return x < 0 }); i >= 0 {
		_ = v.Errorf("must not be negative, but is %v", x[i])
	}
	return x
}

// matrix decodes a list of k rows, or else a diagonal by the given decoder.
// An absent value gives nil.
func (f *factors) matrix(v study.Value, k int, diagonal func(study.Value, int) []float64) *mat.Dense {
	rows := v.List()
	if len(rows) == 0 {
		return nil
	}
	if !rows[0].IsList() {
		return mat.DenseCopyOf(mat.NewDiagDense(k, diagonal(v, k)))
	}
	columns := len(rows[0].List())
	if len(rows) != k || columns == 0 || columns > 2*k+maxSpareNoises {
		_ = v.Errorf("is %d by %d, but needs a row for each of the %d variables and at most %d columns", len(rows), columns, k, 2*k+maxSpareNoises)
		return nil
	}
	m := mat.NewDense(k, columns, nil)
	for i, row := range rows {
		if len(row.List()) != columns {
			_ = row.Errorf("has %d values, but the first row has %d", len(row.List()), columns)
			return nil
		}
		m.SetRow(i, f.vector(row, columns))
	}
	return m
}

// maxSpareNoises bounds the Brownian motions of a block, of which no more than
// its variables are ever needed.
const maxSpareNoises = 100

// block decodes one [[truth.process]].
func (f *factors) block(v study.Value) simulate.Block {
	k := len(v.Get("of").List())
	b := simulate.Block{
		Drift:     f.matrix(v.Get("kappa"), k, f.vector),
		Diffusion: f.matrix(v.Get("sigma").Required(), k, f.nonNegative),
		Mean:      f.vector(v.Get("mean"), k),
		Start:     f.vector(v.Get("start"), k),
		Jumps:     f.jumps(v.Get("jumps"), k),
	}
	if b.Drift != nil && b.Drift.RawMatrix().Cols != k {
		_ = v.Get("kappa").Errorf("must be %d by %d, with a row and a column for each variable", k, k)
	}
	return b
}

func (f *factors) jumps(v study.Value, k int) simulate.Jumps {
	if !v.Present() {
		return simulate.Jumps{}
	}
	v.Only("rate", "mean", "sd", "variance", "law", "df", "together")
	j := simulate.Jumps{
		Rate: f.nonNegative(v.Get("rate").Required(), k),
		Mean: f.vector(v.Get("mean"), k),
		SD:   f.nonNegative(v.Get("sd"), k),
	}
	switch variance := v.Get("variance"); {
	case variance.Present() && j.SD != nil:
		_ = variance.Errorf("give sd or variance, never both")
	case variance.Present():
		j.SD = f.nonNegative(variance, k)
		for i := range j.SD {
			j.SD[i] = math.Sqrt(j.SD[i])
		}
	case j.SD == nil:
		_ = v.Errorf("needs the spread of the sizes, as sd or as variance")
	}
	j.Law, j.DF = f.law(v)
	if j.Together = v.Get("together").Bool(false); j.Together && len(j.Rate) > 0 && slices.Min(j.Rate) != slices.Max(j.Rate) {
		_ = v.Get("rate").Errorf("must be one number when the block jumps together")
	}
	return j
}

func (f *factors) law(jumps study.Value) (law simulate.Law, df float64) {
	law = study.DecodeChoice(jumps.Get("law"), simulate.Normal, simulate.Laplace, simulate.Uniform, simulate.StudentT)
	v := jumps.Get("df")
	if law != simulate.StudentT {
		if v.Present() {
			_ = v.Errorf(`applies only with law = "t"`)
		}
	} else if df = f.number(v.Required()); df <= 2 {
		_ = v.Errorf("must be above 2 for the sizes to have a variance, not %v", df)
	}
	return law, df
}
