package jumpsem

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/internal/stream"
)

const (
	mostProbes = 32
	probeSize  = 1e8 // the N that a probe stands for
)

// mayNest returns a cheap test that rules out most pairs which are not nested,
// so that the dear one is not needed for every pair of many candidates.
//
// A model fits every covariance at least as well as one nested in it. So it fits
// each candidate to the true covariance and to some probes close by. Between
// models that fit about equally well, each probe halves the pairs left.
func (t *theory) mayNest(l *lineup) func(small, big int) bool {
	probes := probe(t.cov, l.variables, min(len(l.candidates)/2, mostProbes))
	misfits := make([][]float64, len(l.candidates)) // NaN where a fit failed
	parallel(len(misfits), func(m int) {
		if t.populations[m] == nil {
			return
		}
		misfits[m] = []float64{t.populations[m].Discrepancy}
		fitter := l.candidates[m].model.NewFitter()
		var r fit.Result
		for _, sample := range probes {
			fitter.FitNear(sample, t.populations[m], &r)
			misfits[m] = append(misfits[m], r.F)
		}
	})
	return func(small, big int) bool {
		if misfits[small] == nil || misfits[big] == nil {
			return false
		}
		for i, f := range misfits[small] {
			if misfits[big][i] > f*(1+1e-9)+0.01/probeSize {
				return false
			}
		}
		return true
	}
}

// probe returns samples that differ from cov about as sampling error would make them.
func probe(cov *mat.SymDense, variables []string, count int) []*fit.Sample {
	var samples []*fit.Sample
	p := len(variables)
	for i := range count {
		rng, near := stream.New(0, i+1), mat.NewSymDense(p, nil)
		for j := range p {
			for k := j; k < p; k++ {
				near.SetSym(j, k, cov.At(j, k)+rng.Normal()*math.Sqrt(cov.At(j, j)*cov.At(k, k)/probeSize))
			}
		}
		if s := fit.NewSample(variables); s.Set(near, probeSize) == nil {
			samples = append(samples, s)
		}
	}
	return samples
}
