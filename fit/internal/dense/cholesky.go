package dense

import "math"

// panel is the side of the tiles in which large triangles are worked, so that
// a tile stays in the first-level cache. It is a multiple of lanes, and changes
// the order of no sum.
const panel = 48

// Cholesky sets the upper triangle of m to R, where R'R = a, using only the
// upper triangle of a. It reports whether every pivot exceeds tol times its
// diagonal element, a test that no scaling of the variables changes. It stops
// at the first that does not. The two matrices may be the same.
func (m *Mat) Cholesky(a *Mat, tol float64) bool {
	return m.cholesky(a, tol, func(int) bool { return false })
}

// cholesky calls repair on each row whose pivot is too small, leaving the row
// unscaled, and goes on if that returns true.
func (m *Mat) cholesky(a *Mat, tol float64, repair func(j int) bool) bool {
	var diagonal [panel]float64
	width := Pad(m.Cols)
	for top := 0; top < m.Rows; top += panel {
		bottom := min(top+panel, m.Rows)
		for j := top; j < bottom; j++ {
			diagonal[j-top] = a.At(j, j)
			copy(m.Row(j)[top:], a.Row(j)[top:])
		}
		for k := 0; k < top; k += panel {
			m.subtractPanel(m, top, k, top, width)
		}
		done := m.Data[top*m.Stride:]
		for j := top; j < bottom; j++ {
			from := j &^ (lanes - 1)
			row := m.Data[j*m.Stride:][from:width]
			reduce(row, row, done[j:], m.Stride, done[from:], m.Stride, j-top, 1)
			if pivot := row[j-from]; pivot > 0 && pivot > tol*diagonal[j-top] {
				reduce(row, row, nil, 0, nil, 0, 0, 1/math.Sqrt(pivot))
			} else if !repair(j) {
				return false
			}
		}
	}
	return true
}

// subtractPanel subtracts r[l,i] m[l,j] from m[i,j], for i in the panel of rows
// at top, l in the panel at k, and left <= j < right.
func (m *Mat) subtractPanel(r *Mat, top, k, left, right int) {
	for j := left; j < right; j += panel {
		for i := top; i < min(top+panel, m.Rows); i++ {
			row := m.Data[i*m.Stride:][j:min(j+panel, right)]
			reduce(row, row, r.Data[k*r.Stride+i:], r.Stride, m.Data[k*m.Stride+j:], m.Stride, panel, 1)
		}
	}
}

// InvertT sets m to the inverse of r', where r is upper triangular. The upper
// triangle of m is set to zero.
func (m *Mat) InvertT(r *Mat) {
	clear(m.Data[:m.Rows*m.Stride])
	for top := 0; top < m.Rows; top += panel {
		for k := 0; k < top; k += panel {
			m.subtractPanel(r, top, k, 0, k+panel)
		}
		for i := top; i < min(top+panel, m.Rows); i++ {
			row, inverse := m.Data[i*m.Stride:][:Pad(i)], 1/r.At(i, i)
			reduce(row, row, r.Data[top*r.Stride+i:], r.Stride, m.Data[top*m.Stride:], m.Stride, i-top, inverse)
			m.Set(i, i, inverse)
		}
	}
}

// FactoredInverse returns a new matrix, the inverse of R'R, where m holds R.
func (m *Mat) FactoredInverse() *Mat {
	half, inverse := New(m.Rows, m.Rows), New(m.Rows, m.Rows)
	half.InvertT(m)
	inverse.Gram(&half)
	return &inverse
}

// Solve overwrites x with the solution of R'R y = x, where m holds R.
func (m *Mat) Solve(x []float64) {
	x = x[:m.Rows]
	for i := range x {
		row := m.Row(i)
		v := x[i] / row[i]
		x[i] = v
		rest := x[i+1:]
		for j, r := range row[i+1:][:len(rest)] {
			rest[j] -= r * v
		}
	}
	for i := len(x) - 1; i >= 0; i-- {
		row := m.Row(i)
		x[i] = (x[i] - Dot(row[i+1:], x[i+1:])) / row[i]
	}
}
