//go:build linux || darwin

package kernel

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"unsafe"
)

// arena hands out slices that touch an unreadable page, at their start or their
// end, so that a stray access faults.
type arena struct {
	t       *testing.T
	atStart bool
	used    [][]byte
}

func guarded[T any](a *arena, n int) []T {
	var zero T
	size, page := n*int(unsafe.Sizeof(zero)), os.Getpagesize()
	inner := (size + page - 1) / page * page
	all, err := syscall.Mmap(-1, 0, inner+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() { _ = syscall.Munmap(all) })
	usable := all[page : page+inner]
	if err := syscall.Mprotect(usable, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		a.t.Fatal(err)
	}
	a.used = append(a.used, usable)
	if !a.atStart {
		usable = usable[inner-size:]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&usable[0])), n)
}

// exercise runs every loop on p rows, and returns all the memory it could write.
func exercise(t *testing.T, set *Set, p int, atStart bool) []byte {
	a, r := &arena{t: t, atStart: atStart}, rand.New(rand.NewPCG(1, uint64(p)))
	tile, state, norms := guarded[Row](a, p), guarded[Vec](a, p), &guarded[Row](a, 1)[0]
	draws, decays, masks := guarded[Draw](a, p), guarded[Decay](a, p), guarded[Mask](a, 2)
	for i, row := range r.Perm(p) {
		draws[i] = Draw{Row: int64(row), Scale: 0.5 + r.Float64()}
		decays[i] = Decay{Row: int64(p - 1 - row), Rate: -r.Float64()}
	}
	normals := &guarded[Normals](a, 1)[0]
	*normals = *seeded(uint64(p))
	normals.misses = guarded[uint64](a, p*Steps)
	for range 2 {
		normals.Fill(set, tile, draws)
		set.Decay(tile, decays, state)
		set.DecaySerial(tile, decays, state)
	}
	clear(normals.misses) // a set may scribble past the entries that it reports
	normals.misses = nil  // its address differs from run to run

	terms := guarded[Term](a, 2*p)
	for i := range terms {
		dst := r.IntN(p)
		if i%2 == 1 {
			dst = int(terms[i-1].Dst / Stride)
		}
		terms[i] = Term{Dst: uint32(dst * Stride), Src: uint32((dst + 1 + r.IntN(max(p-1, 1))) % p * Stride),
			Weight: r.Float64() - 0.5}
	}
	if p > 1 {
		set.Combine(tile, terms)
		loadings := guarded[Term](a, p-1)
		for i, d := range decays[1:] {
			loadings[i] = Term{Dst: uint32(d.Row * Stride), Src: uint32(decays[0].Row * Stride), Weight: r.Float64()}
		}
		set.DecayCombine(tile, decays[1:], state[1:], loadings)
		decayAndMeasure(a, set, r, p-1)
	}
	runs := make([][]Term, p) // of differing lengths, and some empty
	for _, t := range terms {
		runs[t.Dst/Stride] = append(runs[t.Dst/Stride], Term{Dst: t.Dst + 1, Src: t.Src, Weight: t.Weight})
	}
	interleaved := Interleave(runs, p, p+1)
	terms = guarded[Term](a, len(interleaved))
	copy(terms, interleaved)
	padded := guarded[Row](a, p+2)
	copy(padded, tile)
	set.Recur(padded, terms)
	set.RecurLane(padded, terms, p%Lanes)
	padded[p+1] = Row{} // the sink may hold anything

	totals, from := guarded[Row](a, p), r.IntN(Steps)
	for range 2 {
		set.AddSteps(totals, tile, p%Steps, from, from+1+r.IntN(Steps-from))
	}

	tile[0][3][5], tile[p-1][15][2] = math.Inf(1), math.Inf(-1)
	set.Norms(tile, norms, float64(p), &masks[0])
	norms[7][7] = math.NaN()
	set.Drop(tile, norms, norms[0][0], &masks[1])
	Gram(guarded[Vec](a, len(NewGram(p)))).Add(set, tile)
	return bytes.Join(a.used, nil)
}

// decayAndMeasure runs DecayNorms, or the loops that define it, on p rows that follow
// three sources in runs of random length.
func decayAndMeasure(a *arena, set *Set, r *rand.Rand, p int) {
	tile, state, norms := guarded[Row](a, p+3), guarded[Vec](a, p), &guarded[Row](a, 1)[0]
	decays, terms, over := guarded[Decay](a, p), guarded[Term](a, p), &guarded[Mask](a, 1)[0]
	for i := range tile {
		seeded(r.Uint64()).Fill(Portable, tile, []Draw{{Row: int64(i), Scale: 1}})
	}
	source := 0
	for i := range decays {
		if r.IntN(4) == 0 {
			source = (source + 1) % 3
		}
		decays[i] = Decay{Row: int64(i), Rate: -r.Float64()}
		terms[i] = Term{Dst: uint32(i * Stride), Src: uint32((p + source) * Stride), Weight: r.Float64()}
	}
	limit := 3 * float64(p) // which some norms pass
	set.DecayCombine(tile, decays, state, terms)
	if set.DecayNorms != nil {
		set.DecayNorms(tile, decays, state, terms, norms, limit, over)
		return
	}
	set.DecayCombine(tile, decays, state, terms)
	set.Norms(tile[:p], norms, limit, over)
}

func TestInterleavingChangesNoBit(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 3))
	for p := 1; p <= 11; p++ {
		start, runs := Alloc[Row](p+2), make([][]Term, p)
		for i := range runs {
			start[i][0] = Vec{r.NormFloat64(), r.NormFloat64(), math.Copysign(0, -1)}
			start[i][1][2] = math.Copysign(0, -1)
			for _, j := range r.Perm(p)[:r.IntN(p+1)] {
				runs[i] = append(runs[i], Term{Dst: uint32(i*Stride + 1), Src: uint32(j * Stride), Weight: r.Float64()})
			}
		}
		want, terms := slices.Clone(start), Interleave(runs, p, p+1)
		recur(want, slices.Concat(runs...))
		for _, set := range Supported() {
			name := set.Name
			got := slices.Clone(start)
			if len(terms) > 0 {
				set.Recur(got, terms)
			}
			if fmt.Sprint(got[:p+1]) != fmt.Sprint(want[:p+1]) { // unlike ==, this tells -0 from 0
				t.Errorf("%s differs from the runs one by one, on %d rows", name, p)
			}
		}
	}
}

func TestAssemblyMatchesPortableBetweenGuardPages(t *testing.T) {
	largest := 47
	if testing.Short() {
		largest = 20
	}
	for p := 1; p <= largest; p++ {
		for _, atStart := range []bool{false, true} {
			want := exercise(t, Portable, p, atStart)
			for _, set := range Supported() {
				name := set.Name
				if set != Portable && !bytes.Equal(exercise(t, set, p, atStart), want) {
					t.Errorf("%s differs from the portable code on %d rows", name, p)
				}
			}
		}
	}
}
