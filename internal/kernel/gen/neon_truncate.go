package main

import "mcstudy/internal/kernel/gen/arm64"

// marker returns a function that writes to over the lanes of one step's norms that pass
// the limit. That leaves those lanes in its result, and masks of the other lanes in norms.
func (f neon) marker() func(norms []arm64.V, over string) arm64.R {
	limit, laneBits := f.V(), f.Constant(0x0008_0004_0002_0001)
	lanes := f.Copy(0x0080_0040_0020_0010)
	f.Op("VMOV", lanes, laneBits.As("D[1]"))
	f.Op("FMOVD", f.Argument("limit"), limit)
	f.Op("VDUP", limit.As("D[0]"), limit.As("D2"))
	packed := f.V()
	return func(norms []arm64.V, over string) arm64.R {
		for _, norm := range norms {
			f.FCMGE(norm, limit, norm)
		}
		f.narrow("VUZP1", packed, norms)
		f.BIC(packed, laneBits, packed)
		f.Op("VADDV", packed.As("H8"), packed.Whole())
		f.Op("FMOVD", packed, lanes)
		f.Op("MOVB", lanes, over)
		return lanes
	}
}

func (f neon) norms() {
	const atOnce = 4
	first, end := f.span("rows", rowBytes)
	norms, over := f.Param("norms"), f.Param("over")
	mark := f.marker()
	sums, x := f.vecs(atOnce), f.Vs(f.parts)
	f.Repeat(steps/atOnce, func() {
		for _, sum := range sums {
			each(f.EOR, sum, sum, sum)
		}
		row := f.Copy(first)
		f.Until(row, rowBytes, end, func() {
			for i, sum := range sums {
				f.load(x, row, i*vecBytes)
				each(f.FMLA, sum, x, x)
			}
		})
		for i, sum := range sums {
			f.store(sum, norms, i*vecBytes)
			mark(sum, over.At(i))
		}
		f.advance(atOnce*vecBytes, first, end, norms)
		f.advance(atOnce, over)
	})
	f.Op("RET")
}

// drop passes over the steps at which no lane is marked.
func (f neon) drop() {
	first, end := f.span("rows", rowBytes)
	norms, over := f.Param("norms"), f.Param("over")
	mark := f.marker()
	kept, x := f.Vs(f.parts), f.Vs(f.parts)
	f.Repeat(steps, func() {
		next := f.NewLabel("next")
		f.load(kept, norms, 0)
		f.Op("CBZ", mark(kept, over.At(0)), next)
		row := f.Copy(first)
		f.Until(row, rowBytes, end, func() {
			f.load(x, row, 0)
			each(f.AND, x, x, kept)
			f.store(x, row, 0)
		})
		f.Place(next)
		f.advance(vecBytes, first, end, norms)
		f.advance(1, over)
	})
	f.Op("RET")
}

// neonBlock is the side of a register block of products.
const neonBlock = 5

// products takes the rows of a in bands as tall as a register block, and the
// last band as tall as remains. Each band meets whole blocks of b and, on the
// diagonal, ends in a triangle.
func (f neon) products() {
	sums := f.Base("sums")
	a, left := f.Base("a"), f.Len("a")
	b, end := f.span("b", rowBytes)
	diagonal := f.R() // zero on the diagonal
	f.Op("SUB", b, a, diagonal)
	out, column := f.R(), f.R()
	for height := neonBlock; height > 0; height-- {
		edge, next := f.NewLabel("edge"), f.NewLabel("next")
		band, shorter := f.Here("band"), f.NewLabel("shorter")
		f.If(left, "LT", height, shorter)
		f.Op("MOVD", sums, out)
		f.Op("MOVD", b, column)
		f.Op("CMP", 0, diagonal)
		f.Op("CSEL", "EQ", a, end, end)

		columns := f.Here("columns")
		f.If(column, "EQ", end, edge)
		f.Scope(func() { f.productBlock(out, a, column, height) })
		f.advance(neonBlock*vecBytes, out)
		f.advance(neonBlock*rowBytes, column)
		f.Op("B", columns)

		f.Place(edge)
		f.Op("CBNZ", diagonal, next)
		f.Scope(func() { f.productBlock(out, a, a, height) })

		f.Place(next)
		f.advance(height*panel*vecBytes, sums)
		f.advance(height*rowBytes, a)
		f.Op("SUB", height, left)
		f.Op("B", band)
		f.Place(shorter)
	}
	f.Op("RET")
}

// productBlock adds to out the products of height rows of a with a block of b
// or, if b is a, the lower triangle of their products with each other.
func (f neon) productBlock(out, a, b arm64.R, height int) {
	triangle := a == b
	type cell struct{ i, j int }
	var cells []cell
	for j := range neonBlock {
		for i := range height {
			if !triangle || j <= i {
				cells = append(cells, cell{i, j})
			}
		}
	}
	// A small block takes several parts of a Vec together, to hide latency.
	x, y := f.Vs(height), f.V()
	together := neonParts
	for together*len(cells)+height+1 > arm64.Vectors {
		together /= 2
	}
	sums := make([][]arm64.V, len(cells))
	for k := range sums {
		sums[k] = f.Vs(together)
	}

	out, a = f.Copy(out), f.Copy(a)
	moving := []arm64.R{a}
	if !triangle {
		b = f.Copy(b)
		moving = append(moving, b)
	}
	step := func(multiply func(d, n, m arm64.V)) {
		for part := range together {
			for i := range x {
				f.Load(x[i:i+1], a, i*rowBytes+part*partBytes)
			}
			for k, c := range cells {
				factor := y
				if triangle {
					factor = x[c.j]
				} else if c.i == 0 {
					f.Load([]arm64.V{y}, b, c.j*rowBytes+part*partBytes)
				}
				multiply(sums[k][part], x[c.i], factor)
			}
		}
		f.advance(vecBytes, moving...)
	}
	f.Repeat(neonParts/together, func() {
		step(f.FMUL)
		f.Repeat(steps-1, func() { step(f.FMLA) })
		for k, c := range cells {
			offset := (c.i*panel + c.j) * vecBytes
			for part, sum := range sums[k] {
				f.Load([]arm64.V{y}, out, offset+part*partBytes)
				f.FADD(sum, y, sum)
			}
			f.Store(sums[k], out, offset)
		}
		f.advance(together*partBytes-steps*vecBytes, moving...)
		f.advance(together*partBytes, out)
	})
}
