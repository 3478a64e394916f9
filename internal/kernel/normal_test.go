package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"mcstudy/internal/stream"
)

func seeded(seed uint64) *Normals {
	n := new(Normals)
	for lane := range Lanes {
		n.Seed(lane, stream.New(seed, lane+1))
	}
	return n
}

// sample calls visit with the given number of consecutive steps of normals.
func sample(t *testing.T, seed uint64, steps int, visit func(*Vec)) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a large sample")
	}
	n, tile := seeded(seed), Alloc[Row](1)
	for range steps / Steps {
		n.Fill(Portable, tile, []Draw{{Scale: 1}})
		for step := range Steps {
			visit(&tile[0][step])
		}
	}
}

func near(t *testing.T, name string, got, want, se float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 4.5*se) {
		t.Errorf("%s is %g, want %g with standard error %.2g", name, got, want, se)
	}
}

// checkCounts is Pearson's test at the level 1e-4.
func checkCounts(t *testing.T, counts []float64, expected func(bin int) float64) {
	t.Helper()
	var statistic float64
	for bin, count := range counts {
		want := expected(bin)
		statistic += (count - want) * (count - want) / want
	}
	if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(statistic); !(p > 1e-4) {
		t.Errorf("chi-square is %.1f on %d bins, p = %g", statistic, len(counts), p)
	}
}

// Each rectangle must have its share of the area and its corner on the curve.
// An error in height bounds the error in the density that is drawn.
func TestZigguratFitsTheDensity(t *testing.T) {
	z := theZiggurat()
	if got := slices.Index(z.widths[:], 0); got != rectangles || len(z.edges) != rectangles+1 {
		t.Fatalf("%d rectangles and %d edges, want %d and one more", got, len(z.edges), rectangles)
	}
	density := func(x float64) float64 { return math.Exp(-x * x / 2) }
	height := 0.0
	for i, width := range z.widths[:rectangles] {
		height += math.Sqrt(2*math.Pi) / layers / width
		if want := density(width / 2); math.Abs(height/want-1) > 1e-14 {
			t.Errorf("rectangle %d reaches %g, but the density is %g", i, height, want)
		}
	}
	for i, e := range z.edges[1:] {
		for across := 0.125; across < 1; across += 0.125 {
			if up := (density(e.x+across*e.dx) - e.y) / e.dy; math.Abs(across+up-1) > e.bulge {
				t.Errorf("edge %d strays %g from its chord, beyond %g", i+1, across+up-1, e.bulge)
			}
		}
	}
}

func TestMomentsAndDistribution(t *testing.T) {
	const steps, n = 1 << 21, Lanes << 21
	const binsPerSD, bins = 20, 180 // out to 4.5
	var moments [4]float64
	counts := make([]float64, bins)
	sample(t, 1, steps, func(v *Vec) {
		for _, x := range v {
			moments[0] += x
			moments[1] += x * x
			moments[2] += x * x * x
			moments[3] += x * x * x * x
			counts[min(max(int(x*binsPerSD+bins/2), 0), bins-1)]++
		}
	})
	for i, variance := range []float64{1, 2, 15, 96} {
		near(t, "a moment", moments[i]/n, []float64{0, 1, 0, 3}[i], math.Sqrt(variance/n))
	}
	cdf := func(edge int) float64 {
		if edge == 0 || edge == bins {
			return float64(edge / bins)
		}
		return distuv.UnitNormal.CDF(float64(edge-bins/2) / binsPerSD)
	}
	checkCounts(t, counts, func(bin int) float64 { return n * (cdf(bin+1) - cdf(bin)) })
}

func TestLeftOversAreThoseThatTheDefiningTestAccepts(t *testing.T) {
	var room batch
	spare := leftOvers{stream: stream.New(3, 1), batches: 4 * maxAttempts} // so that every batch is full
	for range 5000 {
		spare.refill(&room)
		var want []float64
		for _, a := range room.attempts {
			if a.decide(&theZiggurat().edges[a.edge]) {
				want = append(want, math.Copysign(a.x, a.sign))
			}
		}
		if got := spare.values[:spare.count]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// One normal in 683 is left over, and all of the tail is, so drawing these alone
// tests the slivers and the tail as 1.4 billion normals would.
func TestLeftOverAndTail(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large sample")
	}
	const n, binsPerSD, bins = 1 << 21, 40, 221 // out to 5.5
	var room batch
	z, spare := theZiggurat(), leftOvers{stream: stream.New(2, 1)}
	counts, negative := make([]float64, bins), 0.0
	for range n {
		x := spare.next(&room)
		counts[min(int(math.Abs(x)*binsPerSD), bins-1)]++
		if x < 0 {
			negative++
		}
	}
	near(t, "the share of negative draws", negative/n, 0.5, 0.5/math.Sqrt(n))
	beyond := func(edge int) float64 {
		if edge == bins {
			return 0
		}
		x := float64(edge) / binsPerSD
		p := math.Erfc(x / math.Sqrt2)
		for _, width := range z.widths[:rectangles] {
			p -= max(0, 1-2*x/width) / layers
		}
		return p * layers / (layers - rectangles)
	}
	checkCounts(t, counts, func(bin int) float64 { return n * (beyond(bin) - beyond(bin+1)) })
}

func TestLanesAndStepsAreIndependent(t *testing.T) {
	const n = 1 << 18
	// Each lane meets the later lanes of its step and all lanes of the step before.
	var linear, squared [Lanes][2 * Lanes]float64
	var window [2 * Lanes]float64
	sample(t, 3, n, func(v *Vec) {
		copy(window[Lanes:], window[:Lanes])
		copy(window[:], v[:])
		for i, x := range v {
			for j := i + 1; j < len(window); j++ {
				linear[i][j] += x * window[j]
				squared[i][j] += (x*x - 1) * (window[j]*window[j] - 1) / 2
			}
		}
	})
	for i := range Lanes {
		for j := i + 1; j < len(window); j++ {
			near(t, "a correlation", linear[i][j]/n, 0, 1/math.Sqrt(n))
			near(t, "a correlation of squares", squared[i][j]/n, 0, 1/math.Sqrt(n))
		}
	}
}

func BenchmarkNormals(b *testing.B) {
	for _, set := range Supported() {
		name := set.Name
		b.Run(name, func(b *testing.B) {
			n, tile, draws := seeded(1), Alloc[Row](16), make([]Draw, 16)
			for i := range draws {
				draws[i] = Draw{Row: int64(i), Scale: 1}
			}
			for b.Loop() {
				n.Fill(set, tile, draws)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(draws)*Steps*Lanes), "ns/normal")
		})
	}
}
