package propodds

import (
	"fmt"
	"testing"
)

func fitAll(t testing.TB, f *Fitter, d *Data, r *Result, which ...Estimator) {
	if err := f.Set(d, Options{}); err != nil {
		t.Fatal(err)
	}
	for _, e := range which {
		f.Fit(e, r)
		if !r.Status.OK() {
			t.Fatal(e, r.Status)
		}
	}
}

func benchmark(b *testing.B, sizes []int, data func(n int) *Data, which ...Estimator) {
	for _, n := range sizes {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			var f Fitter
			var r Result
			d := data(n)
			fitAll(b, &f, d, &r, which...)
			b.ReportAllocs()
			for b.Loop() {
				fitAll(b, &f, d, &r, which...)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/subject")
		})
	}
}

func BenchmarkOneMargin(b *testing.B) {
	benchmark(b, []int{5000, 100_000, 1_000_000}, func(n int) *Data { return sample(1, n, 1) }, ConditionalScore)
}

// BenchmarkReplicate fits what one replicate of the shipped study does.
func BenchmarkReplicate(b *testing.B) {
	benchmark(b, []int{200, 1000}, func(n int) *Data { return sample(1, n, 3) }, estimators...)
}

// BenchmarkOrder uses orders of the statuses that make one block absorb all others.
func BenchmarkOrder(b *testing.B) {
	for _, c := range []struct {
		name  string
		event func(i, n int) bool
	}{
		{"alternating", func(i, _ int) bool { return i%2 == 0 }},
		{"falling", func(i, n int) bool { return i < n/2 }},
		{"cliff", func(i, n int) bool { return i < n/2 && i*i/n != (i+1)*(i+1)/n }},
	} {
		b.Run(c.name, func(b *testing.B) {
			benchmark(b, []int{5000, 1_000_000}, func(n int) *Data {
				d := sample(1, n, 1)
				for i := range n {
					d.Times[0][i], d.Statuses[0][i] = float64(i), 0
					if c.event(i, n) {
						d.Statuses[0][i] = 1
					}
				}
				return d
			}, ConditionalScore)
		})
	}
}
