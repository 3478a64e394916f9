package main

import "mcstudy/internal/kernel/gen/arm64"

// A Vec takes four NEON registers.
const (
	neonParts = 4
	partBytes = vecBytes / neonParts
)

// describeNEON writes the arm64 versions of package kernel's loops.
func describeNEON(file *arm64.File) {
	vector := func(name, signature string) neon { return neon{file.Function(name+"NEON", signature), neonParts} }
	scalar := func(name, signature string) neon { return neon{file.Function(name+"Scalar", signature), 1} }
	vector("normals", "func(tile, draws []byte, state, widths *byte, misses []byte) int").normals()
	vector("decay", "func(tile, decays, state []byte)").decay(false, 4, 3, 2, 1)
	vector("decayCombine", "func(tile, decays, state, terms []byte)").decay(true, 4, 3, 2, 1)
	vector("combine", "func(tile, terms []byte)").combine()
	vector("recur", "func(tile, terms []byte)").recur()
	vector("norms", "func(rows []byte, norms *byte, limit float64, over *byte)").norms()
	vector("drop", "func(rows []byte, norms *byte, limit float64, over *byte)").drop()
	vector("products", "func(sums, a, b []byte)").products()
	constants := file.Table("constants", operationConstants)
	vector("execute", executeSignature).execute(constants)
	scalar("decay", "func(tile, decays, state []byte)").decay(false, 8, 6, 4, 3, 2, 1)
	scalar("recur", "func(tile, terms []byte, lane int)").recur()
}

// neon writes one function for arm64.
type neon struct {
	*arm64.Function
	parts int // registers to a Vec, or 1 if a register holds one lane, for serial tiles
}

func (f neon) scalar() bool { return f.parts == 1 }

// vecs returns the registers for n Vecs.
func (f neon) vecs(n int) [][]arm64.V {
	vecs := make([][]arm64.V, n)
	for i := range vecs {
		vecs[i] = f.Vs(f.parts)
	}
	return vecs
}

// load reads a Vec, or one lane of it. A lane leaves zero in the other half of
// its register, so that the vector arithmetic serves for both.
func (f neon) load(vec []arm64.V, base arm64.R, offset int) {
	if f.scalar() {
		f.Op("FMOVD", base.At(offset), vec[0])
		return
	}
	f.Load(vec, base, offset)
}

func (f neon) store(vec []arm64.V, base arm64.R, offset int) {
	if f.scalar() {
		f.Op("FMOVD", vec[0], base.At(offset))
		return
	}
	f.Store(vec, base, offset)
}

// addScaled adds to sum the product of x and the first half of weight.
func (f neon) addScaled(sum, x []arm64.V, weight arm64.V) {
	for part := range sum {
		f.FMLAElement(sum[part], x[part], weight, 0)
	}
}

// each applies an instruction to every part of Vecs.
func each(instruction func(d, n, m arm64.V), d, n, m []arm64.V) {
	for part := range d {
		instruction(d[part], n[part], m[part])
	}
}

// span returns the start and end of a slice whose elements have the given size.
func (f neon) span(name string, size int) (start, end arm64.R) {
	start, end = f.Base(name), f.Len(name)
	f.Scope(func() { f.Op("MADD", f.Copy(size), start, end, end) })
	return start, end
}

// rowAddress returns the address of the row whose number is at index.
func (f neon) rowAddress(tile arm64.R, index string) arm64.R {
	row := f.Copy(index)
	f.Scope(func() { f.Op("MADD", f.Copy(rowBytes), tile, row, row) })
	return row
}

// slotAddress returns the address of the slot whose number is at index.
func (f neon) slotAddress(tile arm64.R, index string) arm64.R {
	slot := f.R()
	f.Op("MOVWU", index, slot)
	f.Op("ADD", slot.Shifted(vecShift), tile, slot)
	return slot
}

// advance adds the same number of bytes to each address.
func (f neon) advance(bytes int, addresses ...arm64.R) {
	for _, address := range addresses {
		f.Op("ADD", bytes, address)
	}
}

// narrow packs 16 bits from each lane of a Vec into dst: the lowest with VUZP1, or the highest with VUZP2.
func (f neon) narrow(unzip string, dst arm64.V, vec []arm64.V) {
	f.Scope(func() {
		upper := f.V()
		f.Op(unzip, vec[1].As("S4"), vec[0].As("S4"), dst.As("S4"))
		f.Op(unzip, vec[3].As("S4"), vec[2].As("S4"), upper.As("S4"))
		f.Op(unzip, upper.As("H8"), dst.As("H8"), dst.As("H8"))
	})
}
