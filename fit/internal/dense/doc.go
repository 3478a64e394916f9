// Package dense holds the matrix products and factorisations of the fitter's
// inner loop. A fit works on matrices of a few dozen rows, where a general
// BLAS spends most of its time outside the arithmetic.
//
// Everything is built on one row operation, done on a row or on a tile of four
// rows. It has AVX, NEON and portable forms. All round every product and add in
// the same order, so they give the same bits. The arithmetic never allocates.
package dense
