package fit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// BenchmarkPaperReplicate does a replicate's work: one sample and three fits.
func BenchmarkPaperReplicate(b *testing.B) {
	truth, models := paper(b)
	for _, n := range []float64{100, 1e3, 5e4, 1e6, 1e9} {
		b.Run(fmt.Sprintf("N=%g", n), func(b *testing.B) {
			var fitters []*Fitter
			var populations []*Population
			for _, m := range models {
				fitters = append(fitters, m.NewFitter())
				populations = append(populations, population(b, m, truth))
			}
			covs, s := draws(b, truth, n, 64), NewSample(models[0].Variables())
			var r Result
			iterations := 0
			for i := 0; b.Loop(); i++ {
				if err := s.Set(covs[i%len(covs)], n); err != nil {
					b.Fatal(err)
				}
				for k, f := range fitters {
					f.FitNear(s, populations[k], &r)
					iterations += r.Iterations
				}
			}
			b.ReportMetric(float64(iterations)/float64(b.N), "steps/op")
		})
	}
}

func BenchmarkColdFit(b *testing.B) {
	for _, c := range []struct{ factors, each int }{{3, 5}, {10, 6}, {50, 10}} {
		b.Run(fmt.Sprintf("variables=%d", c.factors*c.each), func(b *testing.B) {
			m, truth := simpleStructure(b, c.factors, c.each)
			s, f := sampleOf(b, m, draws(b, truth, 5000, 1)[0], 5000), m.NewFitter()
			var r Result
			for b.Loop() {
				f.Fit(s, &r)
			}
			if !r.Status.OK() {
				b.Fatal(r.Status)
			}
			b.ReportMetric(float64(r.Iterations), "steps/op")
		})
	}
}

func BenchmarkAnalyze(b *testing.B) {
	for _, c := range []struct{ factors, each int }{{10, 6}, {50, 10}} {
		b.Run(fmt.Sprintf("variables=%d", c.factors*c.each), func(b *testing.B) {
			m, truth := simpleStructure(b, c.factors, c.each)
			cov := draws(b, truth, 5000, 1)[0]
			s := sampleOf(b, m, cov, 5000)
			r := coldFit(b, m, cov, 5000)
			f := m.NewFitter()
			for b.Loop() {
				if f.Analyze(s, r) == nil {
					b.Fatal(r.Status)
				}
			}
		})
	}
}

// chain returns a model in which each factor causes the next, and a covariance that it fits.
func chain(t testing.TB, factors, each int) (*Model, *mat.SymDense) {
	var text strings.Builder
	for i := range factors * each {
		fmt.Fprintf(&text, "f%d =~ x%d\n", i/each, i)
	}
	for k := 1; k < factors; k++ {
		fmt.Fprintf(&text, "f%d ~ f%d\n", k, k-1)
	}
	m := compile(t, text.String(), Options{})
	return m, m.Implied(m.arbitrary(rand.NewPCG(1, 1)))
}

// BenchmarkLarge does what a study does once, and then for each replicate.
func BenchmarkLarge(b *testing.B) {
	for _, c := range []struct{ factors, each int }{{8, 5}, {15, 10}, {30, 10}} {
		m, truth := chain(b, c.factors, c.each)
		b.Run(fmt.Sprintf("population/variables=%d", m.p), func(b *testing.B) {
			for b.Loop() {
				population(b, m, truth)
			}
		})
		for _, n := range []float64{5e3, 5e4} {
			b.Run(fmt.Sprintf("warm/variables=%d/N=%g", m.p, n), func(b *testing.B) {
				s := sampleOf(b, m, draws(b, truth, n, 1)[0], n)
				p := population(b, m, truth)
				f := m.NewFitter()
				var r Result
				for b.Loop() {
					f.FitNear(s, p, &r)
				}
				b.ReportMetric(float64(r.Iterations), "steps/op")
			})
		}
	}
}
