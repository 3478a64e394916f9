package dense

import "math"

// Rank factorises a symmetric matrix that may be singular, and finds the
// linear dependencies among its columns. Its tests are made on the
// correlation scale, so they have no units.
type Rank struct {
	// Factor holds the Cholesky factor R in its upper triangle and Inverse
	// holds the inverse of R'. They are those of the matrix only at full rank.
	Factor, Inverse Mat
	// Indefinite reports a pivot that is negative beyond rounding.
	Indefinite bool

	scale    []float64 // square roots of the diagonal
	diagonal []float64 // of the inverse
	null     []int     // the rows of Inverse that the matrix maps to nearly zero
}

// NewRank returns a workspace for matrices of order n.
func NewRank(n int) Rank {
	return Rank{
		Factor: New(n, n), Inverse: New(n, n),
		scale: make([]float64, n), diagonal: make([]float64, n), null: make([]int, 0, n),
	}
}

// Factorize reads the upper triangle of a and returns its nullity: the number
// of independent combinations of its standardised columns, of unit length,
// whose variance is below tol. Small pivots alone would miss some, because
// rounding grows with the coefficients of the combination.
func (r *Rank) Factorize(a *Mat, tol float64) int {
	r.Indefinite = false
	r.null = r.null[:0]
	for j := range r.scale {
		r.scale[j] = 1
		if d := a.At(j, j); d > 0 {
			r.scale[j] = math.Sqrt(d)
		}
	}
	r.Factor.cholesky(a, tol, func(j int, pivot float64) bool {
		// Set the column aside: later ones do not use it, and its row of the
		// inverse becomes a long null vector.
		row := r.Factor.Row(j)
		r.Indefinite = r.Indefinite || pivot < -math.Sqrt(tol)*a.At(j, j)
		clear(row)
		row[j] = r.scale[j] * tol
		return true
	})
	r.Inverse.InvertT(&r.Factor)
	// The rows' squared lengths sum to this trace, so usually it shows that none is long.
	if r.setDiagonal()*tol < 0.5 {
		return 0
	}
	for i := range r.scale {
		var length float64
		for j, v := range r.Inverse.Row(i)[:i+1] {
			v *= r.scale[j]
			length += v * v
		}
		if !(length*tol < 1) {
			r.null = append(r.null, i)
		}
	}
	return len(r.null)
}

// setDiagonal computes the diagonal of the inverse, and returns its sum on the correlation scale.
func (r *Rank) setDiagonal() (trace float64) {
	clear(r.diagonal)
	for i := range r.diagonal {
		row := r.Inverse.Row(i)[:i+1]
		diagonal := r.diagonal[:len(row)]
		for j, v := range row {
			diagonal[j] += v * v
		}
	}
	for j, scale := range r.scale {
		trace += r.diagonal[j] * scale * scale
	}
	return trace
}

// FirstRedundant returns the first column that depends on earlier ones. There must be one.
func (r *Rank) FirstRedundant() int { return r.null[0] }

// MarkDependent marks the columns that take part in a dependency, and leaves other marks as they are.
func (r *Rank) MarkDependent(involved []bool) {
	const negligible = 1e-4 // of the largest coefficient
	for _, i := range r.null {
		row := r.Inverse.Row(i)
		var largest float64
		for j, v := range row {
			largest = max(largest, math.Abs(v)*r.scale[j])
		}
		for j, v := range row {
			involved[j] = involved[j] || math.Abs(v)*r.scale[j] > negligible*largest
		}
	}
}

// Dependent returns the columns that take part in a dependency, in order.
func (r *Rank) Dependent() []int {
	involved := make([]bool, len(r.scale))
	r.MarkDependent(involved)
	var columns []int
	for j, is := range involved {
		if is {
			columns = append(columns, j)
		}
	}
	return columns
}

// InverseDiagonal sets dst to the diagonal of the matrix's inverse.
func (r *Rank) InverseDiagonal(dst []float64) { copy(dst, r.diagonal) }

// InverseForm returns x' a^-1 x, where a is the matrix.
func (r *Rank) InverseForm(x []float64) float64 {
	var sum float64
	for i := range x {
		v := Dot(x[:i+1], r.Inverse.Row(i))
		sum += v * v
	}
	return sum
}
