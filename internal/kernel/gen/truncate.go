package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

const (
	truncateSignature = "func(rows []byte, norms *byte, limit float64, over *byte)"
	notAtMost         = 0x16 // VCMPPD's NLE_UQ, which NaN satisfies
)

// mark writes to over the lanes of one step's norms that pass limit. With AVX2
// it leaves those lanes' masks in norms.
func (w width) mark(norms []reg.VecPhysical, limit reg.VecPhysical, over Mem) {
	if w.wide() {
		VCMPPD(U8(notAtMost), limit, norms[0], reg.K1)
		KMOVB(reg.K1, over)
		return
	}
	low, high := GP32(), GP32()
	VCMPPD(U8(notAtMost), limit, norms[0], norms[0])
	VCMPPD(U8(notAtMost), limit, norms[1], norms[1])
	VMOVMSKPD(norms[0], low)
	VMOVMSKPD(norms[1], high)
	SHLL(U8(4), high)
	ORL(high, low)
	MOVB(low.As8(), over)
}

func (w width) norms() {
	p := w.function("norms", truncateSignature)
	limit := p.broadcastParam("limit")
	x := p.one()
	sums := p.take(w.registers / 2)
	atOnce := len(sums) / w.parts
	first, end := span("rows", rowBytes)
	norms, over := pointer("norms"), pointer("over")
	count(steps*vecBytes, atOnce*vecBytes, func(step reg.Register) {
		for _, sum := range sums {
			VXORPD(sum, sum, sum)
		}
		row := clone(first)
		until(row, rowBytes, end, func() {
			for i, sum := range sums {
				VMOVUPD(indexed(row, step, w.offset(i)), x)
				VFMADD231PD(x, x, sum)
			}
		})
		for i, sum := range sums {
			VMOVUPD(sum, indexed(norms, step, w.offset(i)))
		}
		for i := range atOnce {
			w.mark(sums[i*w.parts:], limit, mem(over, i))
		}
		ADDQ(U8(atOnce), over)
	})
	leave()
}

func (w width) drop() {
	const atOnce = 4
	p := w.function("drop", truncateSignature)
	limit := p.broadcastParam("limit")
	x := p.one()
	masks := p.take(atOnce * w.parts)
	first, end := span("rows", rowBytes)
	norms, over := pointer("norms"), pointer("over")
	count(steps*vecBytes, atOnce*vecBytes, func(step reg.Register) {
		for i, mask := range masks {
			VMOVUPD(indexed(norms, step, w.offset(i)), mask)
		}
		for i := range atOnce {
			w.mark(masks[i*w.parts:], limit, mem(over, i))
			if w.wide() {
				VPMOVM2Q(reg.K1, masks[i])
			}
		}
		row := clone(first)
		until(row, rowBytes, end, func() {
			for i, mask := range masks {
				slot := indexed(row, step, w.offset(i))
				VANDNPD(slot, mask, x)
				VMOVUPD(x, slot)
			}
		})
		ADDQ(U8(atOnce), over)
	})
	leave()
}

// products takes the rows of a in bands as tall as a register block, and the
// last band as tall as remains. Each band meets whole blocks of b and, on the
// diagonal, ends in a triangle.
func (w width) products() {
	w.function("products", "func(sums, a, b []byte)")
	sums := base("sums")
	a := base("a")
	left := length("a")
	b, end := span("b", rowBytes)
	diagonal := clone(a) // zero on the diagonal
	SUBQ(b, diagonal)
	for height := w.block; height > 0; height-- {
		band := newLabel("band")
		columns := newLabel("columns")
		edge := newLabel("edge")
		next := newLabel("next")
		shorter := newLabel("shorter")
		Label(band)
		CMPQ(left, U8(height))
		JLT(LabelRef(shorter))
		out := clone(sums)
		column := clone(b)
		ahead := GP64()
		LEAQ(mem(a, height*rowBytes), ahead)
		TESTQ(diagonal, diagonal)
		CMOVQEQ(a, end)

		Label(columns)
		CMPQ(column, end)
		JEQ(LabelRef(edge))
		w.productBlock(out, a, column, ahead, height)
		ADDQ(U32(w.block*vecBytes), out)
		ADDQ(U32(w.block*rowBytes), column)
		JMP(LabelRef(columns))

		Label(edge)
		TESTQ(diagonal, diagonal)
		JNE(LabelRef(next))
		w.productBlock(out, a, nil, ahead, height)

		Label(next)
		ADDQ(U32(height*panel*vecBytes), sums)
		ADDQ(U32(height*rowBytes), a)
		SUBQ(U8(height), left)
		JMP(LabelRef(band))
		Label(shorter)
	}
	leave()
}

// productBlock adds to out the products of height rows of a with a block of b
// or, if b is nil, the lower triangle of their products with each other.
// Meanwhile it moves ahead through the next band of a, fetching it.
func (w width) productBlock(out, a, b, ahead reg.Register, height int) {
	// A triangle leaves room for both halves of a Vec, and needs them to hide latency.
	together := 1
	if b == nil {
		together = w.parts
	}
	p := &pool{width: w}
	x, y := p.take(height), p.one()
	sums := make([][][]reg.VecPhysical, together)
	for part := range sums {
		for i := range height {
			columns := w.block
			if b == nil {
				columns = i + 1
			}
			sums[part] = append(sums[part], p.take(columns))
		}
	}
	step := func(at reg.Register, offset int, multiply func(...Op)) {
		for part, sum := range sums {
			offset := offset + w.offset(part)
			for i := range x {
				VMOVUPD(indexed(a, at, i*rowBytes+offset), x[i])
			}
			for j := range sum[height-1] {
				factor := y
				if b == nil {
					factor = x[j]
				} else {
					VMOVUPD(indexed(b, at, j*rowBytes+offset), y)
				}
				for i := range x {
					if j < len(sum[i]) {
						multiply(x[i], factor, sum[i][j])
					}
				}
			}
		}
	}
	// With many rows the sums come from far away. They have the block's time to arrive.
	if w.prefetch {
		for i, row := range sums[0] {
			for j := range row {
				PREFETCHT0(mem(out, (i*panel+j)*vecBytes))
			}
		}
	}
	count(vecBytes, w.offset(together), func(part reg.Register) {
		step(part, 0, VMULPD)
		at, stop := clone(part), GP64()
		LEAQ(mem(part, (steps-1)*vecBytes), stop)
		until(at, vecBytes, stop, func() {
			step(at, vecBytes, VFMADD231PD)
			if w.prefetch && b != nil {
				turns := panel / w.block * w.parts * (steps - 1) // in a band
				PREFETCHT0(mem(ahead, 0))
				ADDQ(U8(w.block*rowBytes/turns+1), ahead)
			}
		})
		for half, sum := range sums {
			for i := range sum {
				for j, s := range sum[i] {
					slot := indexed(out, part, (i*panel+j)*vecBytes+w.offset(half))
					VADDPD(slot, s, s)
					VMOVUPD(s, slot)
				}
			}
		}
	})
}
