//go:build !purego

package kernel

func init() {
	register(&Set{
		Name:        "neon",
		Supported:   true, // Go requires it of every arm64 processor
		Decay:       decayNEON,
		Combine:     combineNEON,
		Recur:       recurNEON,
		DecaySerial: decayScalar,
		RecurLane:   recurScalar,
		AddSteps:    addStepsNEON,
		Norms:       normsNEON,
		Drop:        dropNEON,
		execute:     executeNEON,
		normals:     normalsNEON,
		products:    productsNEON,

		decayCombine: decayCombineNEON,
	})
}

func decayScalar(tile []Row, decays []Decay, state []Vec)
func recurScalar(tile []Row, terms []Term, lane int)

func decayNEON(tile []Row, decays []Decay, state []Vec)
func decayCombineNEON(tile []Row, decays []Decay, state []Vec, terms []Term)
func combineNEON(tile []Row, terms []Term)
func recurNEON(tile []Row, terms []Term)
func addStepsNEON(totals, rows []Row, step, from, to int)
func normsNEON(rows []Row, norms *Row, limit float64, over *Mask)
func dropNEON(rows []Row, norms *Row, limit float64, over *Mask)
func executeNEON(tile []Row, code Code, first, from, to int) (step, entry int)
func normalsNEON(tile []Row, draws []Draw, state *xoshiro, widths *[layers]float64, misses []uint64) int
func productsNEON(sums []Vec, a, b []Row)
