package main

import (
	"fmt"
	"math"

	"mcstudy/internal/kernel/gen/arm64"
)

// neonNormals writes the normals function for arm64.
type neonNormals struct{ *arm64.Function }

// write draws a step at a time. The vector units are the busiest, so the
// layers go to two general registers, 16 bits each, to be tested and looked up.
func (f neonNormals) write() {
	const eachLayer = 0x0001_0001_0001_0001
	tile, saved := f.Base("tile"), f.Param("state")
	widths, misses := f.Param("widths"), f.Base("misses")
	draw, end := f.Base("draws"), f.Len("draws")
	f.multiplyAdd(end, entryBytes, draw)
	found, slot := f.Copy(0), f.Copy(0)
	excess := f.Copy((1<<layerBits - rectangles) * eachLayer) // makes a layer that is no rectangle carry
	layers := []arm64.R{f.R(), f.R()}
	carries := []arm64.R{f.R(), f.R()}
	either := f.R()
	state := [][]arm64.V{f.Vs(neonParts), f.Vs(neonParts), f.Vs(neonParts), f.Vs(neonParts)}
	random := f.Vs(neonParts)
	fixed, one := f.Constant(0xfff<<52|1), f.Constant(0x3ff<<52|1) // the bits of a uniform that are not random
	centre, scale := f.Constant(math.Float64bits(1.5)), f.V()
	for i, s := range state {
		f.Load(s, saved, i*vecBytes)
	}

	miss, resume := f.NewLabel("miss"), f.NewLabel("resume")
	f.Until(draw, entryBytes, end, func() {
		row, rowEnd := f.Copy(draw.At(0)), f.R()
		f.multiplyAdd(row, rowBytes, tile)
		f.Op("ADD", steps*vecBytes, row, rowEnd)
		f.Op("FMOVD", draw.At(8), scale)
		f.Until(row, vecBytes, rowEnd, func() {
			each(f.ADD, random, state[0], state[3])
			packed := f.V()
			f.Scope(func() { narrow(f.Function, "VUZP2", packed, f.V(), random) })
			f.Op("VUSHR", 16-layerBits, packed.As("H8"), packed.As("H8"))
			for half := range layers {
				f.Op("VMOV", packed.As(fmt.Sprintf("D[%d]", half)), layers[half])
				f.Op("ADD", excess, layers[half], carries[half])
			}
			f.xoshiro(state)
			for part, r := range random {
				f.BIT(r, one, fixed)
				f.FSUB(r, r, centre)
				f.Scope(func() { f.FMUL(r, r, f.lookUp(widths, layers[part/2], part%2*32)) })
				f.FMULElement(r, r, scale, 0)
			}
			f.Store(random, row, 0)
			f.Op("ORR", carries[0], carries[1], either)
			f.Op("TST", eachLayer<<layerBits, either)
			f.Op("BNE", miss)
			f.Place(resume)
			f.Op("ADD", 1, slot)
		})
	})
	for i, s := range state {
		f.Store(s, saved, i*vecBytes)
	}
	f.Op("MOVD", found, f.Result(0))
	f.Op("RET")

	f.Place(miss)
	entry, bit := either, layers[0] // a new register could be one that the loop is using
	f.Op("LSL", 8, slot, entry)
	for lane := range 8 {
		f.Op("UBFX", lane%4*16+layerBits, carries[lane/4], 1, bit)
		f.Op("ORR", bit.Shifted(lane), entry)
	}
	f.Op("MOVD", entry, fmt.Sprintf("(%v)(%v)", misses, found.Shifted(3)))
	f.Op("ADD", 1, found)
	f.Op("B", resume)
}

// multiplyAdd turns an index into the address of an element of the given size.
func (f neonNormals) multiplyAdd(index arm64.R, size int, base arm64.R) {
	f.Scope(func() { f.Op("MADD", f.Copy(size), base, index, index) })
}

// lookUp returns the widths of the two layers that start at a bit of layers.
func (f neonNormals) lookUp(widths, layers arm64.R, bit int) arm64.V {
	pair, layer := f.Vs(2), f.R()
	for i, width := range pair {
		f.Op("UBFX", bit+16*i, layers, layerBits, layer)
		f.Op("FMOVD", fmt.Sprintf("(%v)(%v)", widths, layer.Shifted(3)), width)
	}
	f.Op("VZIP1", pair[1].As("D2"), pair[0].As("D2"), pair[0].As("D2"))
	return pair[0]
}

// xoshiro advances the generators, whose four words are Vecs.
func (f neonNormals) xoshiro(s [][]arm64.V) {
	f.Scope(func() {
		shifted, mixed := f.V(), f.V()
		for part := range neonParts {
			f.Op("VSHL", 17, s[1][part].As("D2"), shifted.As("D2"))
			f.EOR(s[2][part], s[2][part], s[0][part])
			f.EOR(mixed, s[3][part], s[1][part])
			f.EOR(s[1][part], s[1][part], s[2][part])
			f.EOR(s[0][part], s[0][part], mixed)
			f.EOR(s[2][part], s[2][part], shifted)
			f.Op("VSHL", 45, mixed.As("D2"), s[3][part].As("D2"))
			f.Op("VSRI", 64-45, mixed.As("D2"), s[3][part].As("D2"))
		}
	})
}
