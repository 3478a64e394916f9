//go:build !(amd64 || arm64) || purego

package dense

func reduce(dst, from, x []float64, incx int, b []float64, ldb, k int, scale float64) {
	reducePortable(dst, from, x, incx, b, ldb, k, scale)
}

func tile(dst, x, b []float64, ldd, ldx, incx, ldb, rows, k, n int, mode float64) {
	tilePortable(dst, x, b, ldd, ldx, incx, ldb, rows, k, n, mode)
}
