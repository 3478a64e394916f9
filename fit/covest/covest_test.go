package covest_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/fit/covest"
	"mcstudy/series"
)

var _ fit.Observations = covest.Observations(nil)

const (
	width = 3
	rows  = 2000
)

// jumpRows hold a jump in series b. Two lie on either side of the end of a block.
var jumpRows = []int{0, 302, 303, 1500, rows - 1}

// increments returns correlated rows with a standard deviation near 0.001, and jumps of rising size.
func increments() []float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	var values []float64
	for range rows {
		common := rng.NormFloat64()
		for range width {
			values = append(values, 1e-3*(common+rng.NormFloat64()))
		}
	}
	for i, row := range jumpRows {
		values[row*width+1] += 0.05 + 0.01*float64(i)
	}
	return values
}

func newTable(t *testing.T, values []float64) *series.Table {
	t.Helper()
	var blocks []series.Block
	for chunk := range slices.Chunk(values, 101*width) {
		blocks = append(blocks, series.Block{Width: width, Values: chunk})
	}
	table, err := series.NewTable([]string{"a", "b", "c"}, blocks...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func apply(t *testing.T, e covest.Estimator, values []float64, T float64) *covest.Result {
	t.Helper()
	r, err := covest.Apply(e, newTable(t, values), T)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func rowsOf(drops []covest.Drop) (numbers []int) {
	for _, d := range drops {
		numbers = append(numbers, d.Row)
	}
	return numbers
}

func TestApplyMatchesAPlainLoop(t *testing.T) {
	values := increments()
	for _, c := range []struct {
		estimator covest.Estimator
		T, cutoff float64
	}{
		{covest.Threshold{D: 0.05, Rho: 0.4}, 2, 0.05 * math.Pow(2./rows, 0.4)},
		{covest.Threshold{D: math.Inf(1), Rho: 0.4}, 2, math.Inf(1)},
	} {
		var kept, sizes []float64
		var dropped []int
		for i := range rows {
			row := values[i*width:][:width]
			square := floats.Dot(row, row)
			if math.Sqrt(square) <= c.cutoff {
				kept = append(kept, row...)
			} else {
				dropped = append(dropped, i)
				sizes = append(sizes, math.Sqrt(square)/c.cutoff)
			}
		}
		floats.Scale(math.Sqrt(rows/c.T), kept)
		n := len(kept) / width
		var cov mat.SymDense
		cov.SymOuterK(1/float64(n), mat.NewDense(n, width, kept).T())

		r := apply(t, c.estimator, values, c.T)
		if r.Kept != int64(n) || r.Size != float64(n) || !mat.EqualApprox(r.Cov, &cov, 1e-14) {
			t.Errorf("%+v keeps %d, want %d, or the covariances differ", c.estimator, r.Kept, n)
		}
		if !slices.Equal(rowsOf(r.Dropped), dropped) {
			t.Fatalf("%+v drops %v, want %v", c.estimator, rowsOf(r.Dropped), dropped)
		}
		for i, d := range r.Dropped {
			if math.Abs(d.Size/sizes[i]-1) > 1e-12 {
				t.Errorf("%+v: row %d has size %g, want %g", c.estimator, d.Row, d.Size, sizes[i])
			}
		}
		var observations, buf []float64
		for i := range r.Observations.Blocks() {
			buf = r.Observations.Block(i, buf)
			observations = append(observations, buf...)
		}
		if !floats.EqualApprox(observations, kept, 1e-14) {
			t.Errorf("%+v: the observations are not the kept rows over sqrt(h)", c.estimator)
		}
	}
}

func TestJumpsAreDescribedFreeOfUnits(t *testing.T) {
	for _, scale := range []float64{1, 1e-8, 1e6} {
		values := increments()
		for i := range rows {
			values[i*width] *= scale
		}
		r := apply(t, covest.Adaptive{}, values, 1)
		if !slices.Equal(rowsOf(r.Dropped), jumpRows) || r.MovedMost(jumpRows[1]) != "b" {
			t.Errorf("scale %g: dropped %v, and %s moved most", scale, r.Dropped, r.MovedMost(jumpRows[1]))
		}
	}
	r := apply(t, covest.Threshold{D: 0.5, Rho: covest.DefaultRho}, increments(), 1)
	if got := rowsOf(r.Largest(2)); !slices.Equal(got, jumpRows[3:]) || r.MovedMost(got[0]) != "b" {
		t.Errorf("the two largest are in rows %v", got)
	}
}

// streaming hides all but an estimator's accumulator.
type streaming struct{ covest.Estimator }

func TestCoresAndStreamingChangeNoBit(t *testing.T) {
	threshold := covest.Threshold{D: 0.1, Rho: 0.4}
	want := apply(t, streaming{threshold}, increments(), 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		got := apply(t, threshold, increments(), 1)
		if got.Kept != want.Kept || !mat.Equal(got.Cov, want.Cov) {
			t.Errorf("the estimate on %d cores differs from the accumulator's", cores)
		}
	}
}

func TestAccumulatorCountsMistakesAndResets(t *testing.T) {
	a, err := covest.Threshold{D: 2}.NewAccumulator(series.Shape{Width: 1, N: 6, T: 3})
	if err != nil {
		t.Fatal(err)
	}
	// The cutoff is 2. An increment on it is kept, and a NaN is not.
	b := series.Block{
		Width:  1,
		Values: []float64{1, -2, 1, 3, -4, math.NaN()},
		Jumped: []bool{false, false, true, true, false, false},
	}
	for range 2 {
		a.Reset()
		if err := a.Write(b); err != nil {
			t.Fatal(err)
		}
		e := a.Estimate()
		if e.Kept != 3 || e.Missed != 1 || e.FalseAlarms != 2 || e.Cov.At(0, 0) != (1+4+1)/(3*0.5) {
			t.Errorf("got %+v with the variance %g", e, e.Cov.At(0, 0))
		}
	}
	if a.Write(series.Block{Width: 2}) == nil {
		t.Error("a block of another width is accepted")
	}
}

func TestErrors(t *testing.T) {
	ordinary := []float64{1, 1, 2, 2, 0, 1, 1, -1, 3}
	huge := append([]float64{1e200}, ordinary[1:]...)
	for want, c := range map[string]struct {
		estimator covest.Estimator
		values    []float64
		T         float64
	}{
		"b never moves;":               {covest.Realised{}, []float64{1, 0, 2, 2, 0, 1, 1, 0, 3}, 1},
		"keeps 0 of the 3 increments":  {covest.Threshold{D: 0.01}, ordinary, 1},
		"threshold estimator keeps 0":  {streaming{covest.Threshold{D: 0.01}}, ordinary, 1},
		"need at least 3 increments":   {covest.Threshold{D: 100}, ordinary[:width], 1},
		"a finite rho":                 {covest.Threshold{Rho: math.NaN()}, ordinary, 1},
		"a D of at least 0":            {covest.Threshold{D: -1}, ordinary, 1},
		"T is 0":                       {covest.Threshold{D: 100}, ordinary, 0},
		"of a are too large to square": {covest.Threshold{D: math.Inf(1)}, huge, 1},
	} {
		_, err := covest.Apply(c.estimator, newTable(t, c.values), c.T)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
