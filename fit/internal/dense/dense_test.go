package dense

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// The row operation must give the portable bits, and touch nothing around dst.
func TestReduceMatchesPortable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := 0; n <= 52; n += lanes {
		for k := range 10 {
			for _, from := range [][]float64{nil, normals(rng, n)} {
				x, b := normals(rng, 3*k), normals(rng, k*(n+1))
				got := normals(rng, n+6)
				want := slices.Clone(got)
				reduce(got[3:3+n], from, x, 3, b, n+1, k, 0.7)
				reducePortable(want[3:3+n], from, x, 3, b, n+1, k, 0.7)
				if !slices.EqualFunc(got, want, sameBits) {
					t.Fatalf("n = %d, k = %d: got %v, want %v", n, k, got, want)
				}
			}
		}
	}
}

// from copies a into a matrix whose padding is NaN, which must never spread.
func from(a mat.Matrix) *Mat {
	m := New(a.Dims())
	for i := range m.Data {
		m.Data[i] = math.NaN()
		if j := i % m.Stride; j < m.Cols {
			m.Data[i] = a.At(i/m.Stride, j)
		}
	}
	return &m
}

func TestAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= 3*panel+9; n += 1 + n/8 {
		check := func(what string, got *Mat, want mat.Matrix) {
			t.Helper()
			for i := range n {
				if !floats.EqualApprox(got.Row(i), mat.Row(nil, i, want), 1e-9) {
					t.Fatalf("%s, order %d: row %d is %v", what, n, i, got.Row(i))
				}
			}
		}
		x := mat.NewDense(n, n+5, normals(rng, n*(n+5)))
		var a, inverse mat.Dense
		a.Mul(x, x.T())
		if err := inverse.Inverse(&a); err != nil {
			t.Fatal(err)
		}
		got := from(&a)
		got.Mul(from(x), from(x.T()))
		check("Mul", got, &a)
		got.MulT(from(x.T()), from(x.T()))
		check("MulT", got, &a)
		if !got.Invert() {
			t.Fatal("Invert failed")
		}
		check("Invert", got, &inverse)

		r, l := from(&a), from(&a)
		if !r.Cholesky(r, 0) {
			t.Fatal("Cholesky failed")
		}
		l.InvertT(r)
		got.Gram(l)
		check("Cholesky, InvertT and Gram", got, &inverse)
		for i := range n {
			clear(got.Row(i))
			got.Set(i, i, 1)
			r.Solve(got.Row(i))
		}
		check("Solve", got, &inverse)
	}
}

func TestRank(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 3))
	for range 300 {
		n := 2 + rng.IntN(30)
		rank := 1 + rng.IntN(n)
		x := mat.NewDense(n, rank, normals(rng, n*rank))
		for i := range n {
			floats.Scale(math.Pow(10, 12*rng.Float64()-6), x.RawRowView(i))
		}
		var a mat.Dense
		a.Mul(x, x.T())
		r := NewRank(n)
		if got := n - r.Factorize(from(&a), 1e-12); got != rank {
			t.Errorf("order %d: the rank is %d, want %d", n, got, rank)
		}
	}
}

// A tile must give the portable bits, and touch nothing around its rows.
func TestTileMatchesPortable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 4))
	for n := 0; n <= 28; n += lanes {
		for k := range 6 {
			for rows := 1; rows <= lanes; rows++ {
				for _, mode := range []float64{assign, subtract} {
					x, b := normals(rng, 3*k+2*rows), normals(rng, k*(n+1))
					got := normals(rng, 5*(n+3))
					want := slices.Clone(got)
					tile(got[3:], x, b, n+2, 2, 3, n+1, rows, k, n, mode)
					tilePortable(want[3:], x, b, n+2, 2, 3, n+1, rows, k, n, mode)
					if !slices.EqualFunc(got, want, sameBits) {
						t.Fatalf("%d rows, n = %d, k = %d: got %v, want %v", rows, n, k, got, want)
					}
				}
			}
		}
	}
}

func TestTriangularProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 5))
	for n := 1; n <= 2*panel+9; n += 1 + n/8 {
		a, b := mat.NewTriDense(n, mat.Lower, normals(rng, n*n)), mat.NewTriDense(n, mat.Lower, normals(rng, n*n))
		var product, gram mat.Dense
		product.Mul(a, b)
		gram.Mul(product.T(), &product)
		lower, symmetric := New(n, n), New(n, n)
		lower.MulLower(from(a), from(b))
		symmetric.MulSym(&lower, &lower)
		for got, want := range map[*Mat]*mat.Dense{&lower: &product, &symmetric: &gram} {
			for i := range n {
				if !floats.EqualApprox(got.Row(i), want.RawRowView(i), 1e-9) {
					t.Fatalf("order %d: row %d is %v, want %v", n, i, got.Row(i), want.RawRowView(i))
				}
			}
		}
	}
}
