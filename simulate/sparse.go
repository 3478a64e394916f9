package simulate

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// sparse is a matrix as the non-zero entries of each row. Unlike gonum's, its
// arithmetic rounds alike on every architecture.
type sparse [][]entry

type entry struct {
	column int
	value  float64
}

// appendRows appends the k rows of scale times a, which may be nil for zero, with
// its columns numbered from first.
func (s sparse) appendRows(a *mat.Dense, k, first int, scale float64) sparse {
	for i := range k {
		var row []entry
		if a != nil {
			row = compress(a.RawRowView(i), first, scale)
		}
		s = append(s, row)
	}
	return s
}

// compress returns the non-zero entries of a row, times scale and with their
// columns numbered from first.
func compress(dense []float64, first int, scale float64) (row []entry) {
	for j, x := range dense {
		if x != 0 {
			row = append(row, entry{column: first + j, value: scale * x})
		}
	}
	return row
}

// times returns the product of s and t, which has the given number of columns.
func (s sparse) times(t sparse, columns int) sparse {
	product := make(sparse, len(s))
	dense := make([]float64, columns)
	for i, row := range s {
		clear(dense)
		for _, e := range row {
			for _, f := range t[e.column] {
				dense[f.column] += float64(e.value * f.value)
			}
		}
		product[i] = compress(dense, 0, 1)
	}
	return product
}

func (s sparse) transpose(columns int) sparse {
	t := make(sparse, columns)
	for i, row := range s {
		for _, e := range row {
			t[e.column] = append(t[e.column], entry{column: i, value: e.value})
		}
	}
	return t
}

// diagonal returns the diagonal of s if it is square and has no other entries, and
// otherwise nil.
func (s sparse) diagonal(columns int) []float64 {
	if columns != len(s) {
		return nil
	}
	diagonal := make([]float64, len(s))
	for i, row := range s {
		for _, e := range row {
			if e.column != i {
				return nil
			}
			diagonal[i] = e.value
		}
	}
	return diagonal
}

// norm returns the largest sum of absolute values in a row.
func (s sparse) norm() (largest float64) {
	for _, row := range s {
		var sum float64
		for _, e := range row {
			sum += math.Abs(e.value)
		}
		largest = max(largest, sum)
	}
	return largest
}

// rowSquares returns the sum of the squares in row i.
func (s sparse) rowSquares(i int) (sum float64) {
	for _, e := range s[i] {
		sum += float64(e.value * e.value)
	}
	return sum
}

// dot returns the product of a row and x.
func dot(row []entry, x []float64) (sum float64) {
	for _, e := range row {
		sum += float64(e.value * x[e.column])
	}
	return sum
}
