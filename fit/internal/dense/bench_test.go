package dense

import "testing"

// BenchmarkNewtonStep forms and factors a Gram matrix, as a fit with 32 parameters does. bench/estimate traces it.
func BenchmarkNewtonStep(b *testing.B) {
	const n = 32
	a, gram, factor := New(n, n), New(n, n), New(n, n)
	for i := range n {
		for j := range n {
			a.Set(i, j, 1/float64(1+(i-j)*(i-j)))
		}
	}
	for b.Loop() {
		gram.MulSym(&a, &a)
		if !factor.Cholesky(&gram, 0) {
			b.Fatal("the matrix is not positive definite")
		}
	}
}
