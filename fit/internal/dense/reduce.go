package dense

//go:generate go run -C ../../../internal/kernel/gen . -dense -out ../../../fit/internal/dense/vector_amd64.s
//go:generate go run -C ../../../internal/kernel/gen . -dense -neon ../../../fit/internal/dense/vector_arm64.s

// reducePortable defines the row operation:
//
//	dst[j] = scale * (from[j] - sum over l < k of x[l*incx] * b[l*ldb+j])
//
// with the terms taken in order. The length of dst is a multiple of lanes. A
// nil from stands for zeros, and from may be dst.
func reducePortable(dst, from, x []float64, incx int, b []float64, ldb, k int, scale float64) {
	for j := 0; j < len(dst); j += lanes {
		var s0, s1, s2, s3 float64
		if from != nil {
			s0, s1, s2, s3 = from[j], from[j+1], from[j+2], from[j+3]
		}
		for l := range k {
			v, row := x[l*incx], (*[lanes]float64)(b[l*ldb+j:])
			// The conversions keep the compiler from fusing.
			s0 -= float64(v * row[0])
			s1 -= float64(v * row[1])
			s2 -= float64(v * row[2])
			s3 -= float64(v * row[3])
		}
		dst[j], dst[j+1], dst[j+2], dst[j+3] = scale*s0, scale*s1, scale*s2, scale*s3
	}
}

// A tile either becomes a product or has one subtracted. The values are the
// row operation's scales.
const (
	assign   = -1.0
	subtract = 1.0
)

// tilePortable defines the row operation on up to lanes rows of n columns. The
// rows of dst and x are ldd and ldx apart, and mode is assign or subtract.
func tilePortable(dst, x, b []float64, ldd, ldx, incx, ldb, rows, k, n int, mode float64) {
	for i := range rows {
		row := dst[i*ldd:][:n]
		from := row
		if mode == assign {
			from = nil
		}
		reducePortable(row, from, x[i*ldx:], incx, b, ldb, k, mode)
	}
}
