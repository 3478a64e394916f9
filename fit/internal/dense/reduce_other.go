//go:build !amd64 || purego

package dense

func reduce(dst, from, x []float64, incx int, b []float64, ldb, k int, scale float64) {
	reducePortable(dst, from, x, incx, b, ldb, k, scale)
}
