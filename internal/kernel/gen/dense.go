package main

// This file describes the row operation of the fitter's package dense, once for all architectures:
//
//	dst[j] = scale * (from[j] - sum over l < k of x[l*incx] * b[l*ldb+j])
//
// Products and differences are not fused, and the terms are taken in order.

// denseMachine is an instruction set, as far as the row operation needs one. Its registers go by number.
type denseMachine interface {
	lanes() int // float64s in a vector register

	// begin starts a function whose parameters each take 8 bytes.
	begin(name string, parameters []string)
	end()
	parameter(name string, to integerRegister)
	broadcastParameter(name string, to vectorRegister)

	copy(from, to integerRegister)
	addConstant(c int, to integerRegister)
	advance(elements, pointer integerRegister)

	label(name string)
	jump(label string)
	jumpIfBelow(r integerRegister, c int, label string)
	countDown(r integerRegister, label string) // subtracts 1, and jumps unless that leaves 0

	zero(v vectorRegister)
	load(from address, to vectorRegister)
	broadcast(from address, to vectorRegister)
	store(from vectorRegister, to address)
	multiply(a, b, to vectorRegister)
	subtract(v, from vectorRegister)
}

type (
	integerRegister int
	vectorRegister  int
)

// address is the place of pointer[index+offset] in an array of float64.
type address struct {
	pointer integerRegister
	index   integerRegister // or noIndex
	offset  int
}

const noIndex integerRegister = -1

// The integer registers of both functions. Each function numbers its others from firstFree.
const (
	dstPointer  integerRegister = iota // the first column that is left to do
	bPointer                           // the same column of b
	columnsLeft                        // n at first
	xStride                            // incx
	bStride                            // ldb
	xTerm                              // &x[l*incx]
	bTerm                              // &b[l*ldb+j]
	termsLeft                          // k - l
	firstFree
)

// The vector registers. Those from firstSum hold the sums, and then a row of b.
const (
	scaleVector vectorRegister = iota
	xVector
	productVector
	firstSum
)

// rowOperation is a function that does the row operation on one row or several.
type rowOperation struct {
	denseMachine
	dstRows, xRows []integerRegister // the index of each row's start
	from           integerRegister
}

func describeDense(m denseMachine) {
	common := []string{"dst", "from", "x", "b", "incx", "ldb", "k", "n", "scale"}

	m.begin("reduceVector", common)
	m.parameter("from", firstFree)
	one := []integerRegister{noIndex}
	rowOperation{denseMachine: m, dstRows: one, xRows: one, from: firstFree}.blocks(16, 12, 8, 4)

	// In a tile, from is nil or dst, and each element of b is loaded once for the four rows.
	rows := []string{"dst1", "dst2", "dst3", "x1", "x2", "x3"}
	m.begin("tileVector", append(common, rows...))
	for i, name := range rows {
		m.parameter(name, firstFree+integerRegister(i))
	}
	rowOperation{
		denseMachine: m,
		dstRows:      []integerRegister{noIndex, firstFree, firstFree + 1, firstFree + 2},
		xRows:        []integerRegister{noIndex, firstFree + 3, firstFree + 4, firstFree + 5},
		from:         dstPointer,
	}.blocks(8, 4)
}

// blocks takes the columns in blocks of the first width, and then at most one block of another.
func (r rowOperation) blocks(widths ...int) {
	r.parameter("dst", dstPointer)
	r.parameter("b", bPointer)
	r.parameter("n", columnsLeft)
	r.parameter("incx", xStride)
	r.parameter("ldb", bStride)
	r.broadcastParameter("scale", scaleVector)
	done := newLabel("done")
	for i, columns := range widths {
		again, narrower := newLabel("block"), newLabel("narrower")
		r.label(again)
		r.jumpIfBelow(columnsLeft, columns, narrower)
		r.block(columns)
		if i == 0 {
			r.addConstant(8*columns, dstPointer)
			r.addConstant(8*columns, bPointer)
			if r.from != dstPointer {
				r.addConstant(8*columns, r.from)
			}
			r.addConstant(-columns, columnsLeft)
			r.jump(again)
		} else if i < len(widths)-1 {
			r.jump(done)
		}
		r.label(narrower)
	}
	r.label(done)
	r.end()
}

// block holds the sums of some columns in registers while it goes through the terms.
func (r rowOperation) block(columns int) {
	vectors := columns / r.lanes() // in a row
	sum := func(row, j int) vectorRegister { return firstSum + vectorRegister(row*vectors+j) }
	bVector := func(j int) vectorRegister { return sum(len(r.dstRows), j) }
	eachSum := func(pointer integerRegister, do func(sum vectorRegister, at address)) {
		for row, index := range r.dstRows {
			for j := range vectors {
				do(sum(row, j), address{pointer, index, j * r.lanes()})
			}
		}
	}
	terms, term, finish := newLabel("terms"), newLabel("term"), newLabel("finish")

	eachSum(r.from, func(sum vectorRegister, _ address) { r.zero(sum) })
	r.parameter("from", termsLeft) // only to see whether it is nil
	r.jumpIfBelow(termsLeft, 1, terms)
	eachSum(r.from, func(sum vectorRegister, at address) { r.load(at, sum) })

	r.label(terms)
	r.parameter("x", xTerm)
	r.copy(bPointer, bTerm)
	r.parameter("k", termsLeft)
	r.jumpIfBelow(termsLeft, 1, finish)
	r.label(term)
	for j := range vectors {
		r.load(address{bTerm, noIndex, j * r.lanes()}, bVector(j))
	}
	for row, index := range r.xRows {
		r.broadcast(address{xTerm, index, 0}, xVector)
		for j := range vectors {
			r.multiply(xVector, bVector(j), productVector)
			r.subtract(productVector, sum(row, j))
		}
	}
	r.advance(xStride, xTerm)
	r.advance(bStride, bTerm)
	r.countDown(termsLeft, term)

	r.label(finish)
	eachSum(dstPointer, func(sum vectorRegister, at address) {
		r.multiply(sum, scaleVector, sum)
		r.store(sum, at)
	})
}
