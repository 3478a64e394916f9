package simulate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// exactMoments returns the mean and covariance at time 1 of dY = -K Y dt + S dW:
// E start and V - E V E', where E = exp(-K) and K V + V K' = S S'.
func exactMoments(t *testing.T, K, S mat.Matrix, start []float64) (*mat.VecDense, *mat.Dense) {
	t.Helper()
	var left, right, noise, e, cov mat.Dense
	var stationary, mean mat.VecDense
	left.Kronecker(K, diagonal(1, 1))
	right.Kronecker(diagonal(1, 1), K)
	left.Add(&left, &right)
	noise.Mul(S, S.T())
	if err := stationary.SolveVec(&left, mat.NewVecDense(4, noise.RawMatrix().Data)); err != nil {
		t.Fatal(err)
	}
	v := mat.NewDense(2, 2, stationary.RawVector().Data)
	var pull mat.Dense
	pull.Scale(-1, K)
	e.Exp(&pull)
	mean.MulVec(&e, mat.NewVecDense(2, start))
	cov.Product(&e, v, e.T())
	cov.Sub(v, &cov)
	return &mean, &cov
}

func TestMatricesAreNotTransposed(t *testing.T) {
	skipIfShort(t)
	const replicates = 3000
	K := mat.NewDense(2, 2, []float64{2, -1.5, 0.3, 1})
	S := mat.NewDense(2, 2, []float64{1, 0.9, -0.2, 0.5})
	start := []float64{2, -1}
	m := &Model{Blocks: []Block{{Drift: K, Diffusion: S, Start: start}}, Observed: []int{0, 1}}
	// At this step the scheme's bias is a small part of a standard error.
	g := Grid{N: 800, T: 1}
	e, ends := newEuler(t, m, g, Auto), mat.NewDense(replicates, 2, nil)
	for i := range replicates {
		err := e.Path(t.Context(), 1, i+1, func(step int64, x []float64, _ bool) error {
			if step == g.N {
				ends.SetRow(i, x)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var got mat.SymDense
	stat.CovarianceMatrix(&got, ends, nil)

	for _, test := range []struct {
		name  string
		K, S  mat.Matrix
		agree bool
	}{{"as given", K, S, true}, {"drift transposed", K.T(), S, false}, {"diffusion transposed", K, S.T(), false}} {
		mean, v := exactMoments(t, test.K, test.S, start)
		var worst float64
		for i := range 2 {
			worst = max(worst,
				math.Abs(stat.Mean(mat.Col(nil, i, ends), nil)-mean.AtVec(i))/math.Sqrt(v.At(i, i)/replicates))
			for j := range i + 1 {
				se := math.Sqrt((v.At(i, i)*v.At(j, j) + v.At(i, j)*v.At(i, j)) / replicates)
				worst = max(worst, math.Abs(got.At(i, j)-v.At(i, j))/se)
			}
		}
		if (worst <= 4.5) != test.agree {
			t.Errorf("%s: the worst moment is %.1f standard errors away", test.name, worst)
		}
	}
}
