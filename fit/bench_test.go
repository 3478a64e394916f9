package fit

import (
	"fmt"
	"testing"
)

// BenchmarkPaperReplicate does a replicate's work: one sample and three fits.
func BenchmarkPaperReplicate(b *testing.B) {
	truth, models := paper(b)
	for _, n := range []float64{100, 1e3, 5e4, 1e6, 1e9} {
		b.Run(fmt.Sprintf("N=%g", n), func(b *testing.B) {
			var fitters []*Fitter
			var populations []*Population
			for _, m := range models {
				fitters, populations = append(fitters, m.NewFitter()), append(populations, population(b, m, truth))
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
