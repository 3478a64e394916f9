package main

import "mcstudy/internal/kernel/gen/arm64"

// decay takes the processes in groups of the given sizes, as large as remain.
// With combine, each row also takes one term before it is stored.
func (f neon) decay(combine bool, groups ...int) {
	tile, state := f.Base("tile"), f.Base("state")
	decay, left := f.Base("decays"), f.Len("decays")
	var term arm64.R
	if combine {
		term = f.Base("terms")
	}
	for _, group := range groups {
		loop, smaller := f.Here("group"), f.NewLabel("smaller")
		f.If(left, "LT", group, smaller)
		f.Scope(func() {
			y, rates := f.vecs(group), f.Vs(group)
			var rows, sources []arm64.R
			var weights []arm64.V
			for i := range group {
				rows = append(rows, f.rowAddress(tile, decay.At(i*entryBytes)))
				f.Op("FMOVD", decay.At(i*entryBytes+8), rates[i])
				f.load(y[i], state, i*vecBytes)
				if combine {
					sources = append(sources, f.slotAddress(tile, term.At(i*entryBytes+4)))
					weights = append(weights, f.V())
					f.Op("FMOVD", term.At(i*entryBytes+8), weights[i])
				}
			}
			d, x := f.Vs(f.parts), f.Vs(f.parts)
			step := func(offset int) {
				for i, row := range rows {
					f.load(d, row, offset)
					f.addScaled(d, y[i], rates[i])
					each(f.FADD, y[i], y[i], d)
					if combine {
						f.load(x, sources[i], offset)
						f.addScaled(d, x, weights[i])
					}
					f.store(d, row, offset)
				}
			}
			lanes, unrolled := 1, 2 // lanes go one after another
			if f.scalar() {
				lanes, unrolled = vecBytes/8, 4
			}
			f.Repeat(lanes, func() {
				f.Repeat(steps/unrolled, func() {
					for i := range unrolled {
						step(i * vecBytes)
					}
					f.advance(unrolled*vecBytes, append(sources, rows...)...)
				})
				if f.scalar() {
					f.advance(8-steps*vecBytes, rows...)
				}
			})
			for i := range y {
				f.store(y[i], state, i*vecBytes)
			}
		})
		if combine {
			f.advance(group*entryBytes, term)
		}
		f.advance(group*entryBytes, decay)
		f.advance(group*vecBytes, state)
		f.Op("SUB", group, left)
		f.Op("B", loop)
		f.Place(smaller)
	}
	f.Op("RET")
}

// whileSameTarget moves on by n terms, and jumps to loop if the next has the destination target.
func (f neon) whileSameTarget(term, end, target arm64.R, n int, loop, done arm64.Label) {
	f.advance(n*entryBytes, term)
	f.If(term, "EQ", end, done)
	f.Scope(func() {
		next := f.R()
		f.Op("MOVWU", term.At(0), next)
		f.If(next, "EQ", target, loop)
	})
}

// combine applies the whole list to a few steps at a time, holding each
// destination in registers for as long as the terms name it.
func (f neon) combine() {
	const atOnce = 4
	tile := f.Base("tile")
	first, end := f.span("terms", entryBytes)
	sums, weight := f.vecs(atOnce), f.V()
	x := f.Vs(f.parts)
	f.Repeat(steps/atOnce, func() {
		term, target := f.Copy(first), f.R()
		destination, store := f.Here("destination"), f.NewLabel("store")
		f.Op("MOVWU", term.At(0), target)
		dst := f.slotAddress(tile, term.At(0))
		for i, sum := range sums {
			f.load(sum, dst, i*vecBytes)
		}

		loop := f.Here("term")
		src := f.slotAddress(tile, term.At(4))
		f.Op("FMOVD", term.At(8), weight)
		for i, sum := range sums {
			f.load(x, src, i*vecBytes)
			f.addScaled(sum, x, weight)
		}
		f.whileSameTarget(term, end, target, 1, loop, store)

		f.Place(store)
		for i, sum := range sums {
			f.store(sum, dst, i*vecBytes)
		}
		f.If(term, "NE", end, destination)
		f.advance(atOnce*vecBytes, tile)
	})
	f.Op("RET")
}

// recur applies the whole list to one step at a time. The terms take turns among
// interleave destinations, which all change when the first does.
func (f neon) recur() {
	tile := f.Base("tile")
	if f.scalar() {
		f.Op("ADD", f.Param("lane").Shifted(3), tile)
	}
	first, end := f.span("terms", entryBytes)
	sums, weight := f.vecs(interleave), f.V()
	x := f.Vs(f.parts)
	f.Repeat(steps, func() {
		term, target := f.Copy(first), f.R()
		destinations, store := f.Here("destinations"), f.NewLabel("store")
		f.Op("MOVWU", term.At(0), target)
		dst := make([]arm64.R, interleave)
		for i, sum := range sums {
			dst[i] = f.slotAddress(tile, term.At(i*entryBytes))
			f.load(sum, dst[i], 0)
		}

		loop := f.Here("terms")
		for i, sum := range sums {
			f.load(x, f.slotAddress(tile, term.At(i*entryBytes+4)), 0)
			f.Op("FMOVD", term.At(i*entryBytes+8), weight)
			f.addScaled(sum, x, weight)
		}
		f.whileSameTarget(term, end, target, interleave, loop, store)

		f.Place(store)
		for i, sum := range sums {
			f.store(sum, dst[i], 0)
		}
		f.If(term, "NE", end, destinations)
		f.advance(vecBytes, tile)
	})
	f.Op("RET")
}
