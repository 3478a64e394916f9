//go:build !purego

package dense

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func reduce(dst, from, x []float64, incx int, b []float64, ldb, k int, scale float64) {
	if !cpu.X86.HasAVX || len(dst) == 0 {
		reducePortable(dst, from, x, incx, b, ldb, k, scale)
		return
	}
	if k > 0 {
		_, _ = x[(k-1)*incx], b[(k-1)*ldb+len(dst)-1] // the last elements read
	}
	reduceAVX(&dst[0], unsafe.SliceData(from), unsafe.SliceData(x), unsafe.SliceData(b), incx, ldb, k, len(dst), scale)
}

//go:noescape
func reduceAVX(dst, from, x, b *float64, incx, ldb, k, n int, scale float64)

func tile(dst, x, b []float64, ldd, ldx, incx, ldb, rows, k, n int, mode float64) {
	if !cpu.X86.HasAVX || k == 0 || n == 0 {
		tilePortable(dst, x, b, ldd, ldx, incx, ldb, rows, k, n, mode)
		return
	}
	_, _, _ = dst[(rows-1)*ldd+n-1], x[(rows-1)*ldx+(k-1)*incx], b[(k-1)*ldb+n-1] // the last elements used
	tileAVX(&dst[0], &x[0], &b[0], ldd, ldx, incx, ldb, rows, k, n, mode)
}

//go:noescape
func tileAVX(dst, x, b *float64, ldd, ldx, incx, ldb, rows, k, n int, scale float64)
