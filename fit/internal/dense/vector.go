//go:build (amd64 || arm64) && !purego

package dense

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// hasVectors reports whether the processor can run the assembly. Every arm64 has NEON.
var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX

func reduce(dst, from, x []float64, incx int, b []float64, ldb, k int, scale float64) {
	if !hasVectors || len(dst) == 0 {
		reducePortable(dst, from, x, incx, b, ldb, k, scale)
		return
	}
	if k > 0 {
		_, _ = x[(k-1)*incx], b[(k-1)*ldb+len(dst)-1] // the last elements read
	}
	reduceVector(&dst[0], unsafe.SliceData(from), unsafe.SliceData(x), unsafe.SliceData(b), incx, ldb, k, len(dst),
		scale)
}

//go:noescape
func reduceVector(dst, from, x, b *float64, incx, ldb, k, n int, scale float64)

func tile(dst, x, b []float64, ldd, ldx, incx, ldb, rows, k, n int, mode float64) {
	if !hasVectors || k == 0 || n == 0 {
		tilePortable(dst, x, b, ldd, ldx, incx, ldb, rows, k, n, mode)
		return
	}
	last := rows - 1
	_, _, _ = dst[last*ldd+n-1], x[last*ldx+(k-1)*incx], b[(k-1)*ldb+n-1] // the last elements used
	from := &dst[0]
	if mode == assign {
		from = nil
	}
	// With fewer than four rows, the last is repeated: its copies load, compute and store the same values.
	second, third := min(1, last), min(2, last)
	tileVector(&dst[0], from, &x[0], &b[0], incx, ldb, k, n, mode,
		second*ldd, third*ldd, last*ldd, second*ldx, third*ldx, last*ldx)
}

// tileVector is reduceVector on four rows. The last three start at the given indices of dst and x.
//
//go:noescape
func tileVector(dst, from, x, b *float64, incx, ldb, k, n int, scale float64, dst1, dst2, dst3, x1, x2, x3 int)
