package simulate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/covest"
	"mcstudy/series"
)

// These hide the concrete types for which NewSampler has a fused path.
type (
	otherTruth     struct{ Truth }
	otherSource    struct{ Source }
	otherEstimator struct{ covest.Estimator }
)

func (o otherTruth) NewSource(g Grid, k Kernel) (Source, error) {
	source, err := o.Truth.NewSource(g, k)
	return otherSource{source}, err
}

// A runner yields estimates alone, as Euler and Collapsed do.
type runner interface {
	Run(context.Context, Batch, func(int, []covest.Estimate)) error
}

// estimatesOf makes a runner of a Sampler.
type estimatesOf struct{ Sampler }

func (s estimatesOf) Run(ctx context.Context, b Batch, yield func(int, []covest.Estimate)) error {
	return s.Sampler.Run(ctx, b, func(i int, o Outcome) { yield(i, o.Estimates) })
}

func newSampler(t *testing.T, truth Truth, g Grid, estimators []covest.Estimator, o SamplerOptions) estimatesOf {
	t.Helper()
	s, err := NewSampler(truth, g, estimators, o)
	if err != nil {
		t.Fatal(err)
	}
	return estimatesOf{s}
}

func TestFusedEulerAgreesWithTheGeneralPath(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	var missed, falseAlarms int64
	for _, n := range []int64{1, 17, 128, 129, 700} {
		g := Grid{N: n, T: float64(n) / 200}
		for _, m := range []*Model{paperModel(), randomModel(r, 1+r.IntN(20))} {
			var estimators []covest.Estimator
			for _, d := range []float64{0.01, 1, 2, 7, math.Inf(1)} {
				estimators = append(estimators, covest.Threshold{D: d * math.Sqrt(float64(len(m.Observed))), Rho: 0.5})
			}
			fused := newSampler(t, m, g, estimators, SamplerOptions{})
			general := newSampler(t, otherTruth{m}, g, estimators, SamplerOptions{})
			_, isFused := fused.Sampler.(fusedSampler)
			_, isGeneral := general.Sampler.(*generalSampler)
			if !isFused || !isGeneral {
				t.Fatalf("the samplers are %T and %T", fused, general)
			}
			b := Batch{Seed: 2, Replicates: sequence(Lanes + 1)} // the last runs in serial tiles
			wanted := run(t, general, b)
			for i, estimates := range run(t, fused, b) {
				for j, got := range estimates {
					want := wanted[i][j]
					if !mat.EqualApprox(got.Cov, want.Cov, 1e-11) {
						t.Errorf("n = %d, replicate %d, threshold %d: the covariances differ", n, i+1, j)
					}
					got.Cov = want.Cov // to compare the other fields
					if got != want {
						t.Errorf("n = %d, replicate %d, threshold %d: got %+v, want %+v", n, i+1, j, got, want)
					}
					missed += want.Missed
					falseAlarms += want.FalseAlarms
				}
			}
		}
	}
	if missed == 0 || falseAlarms == 0 {
		t.Errorf("the cases hold %d missed jumps and %d false alarms", missed, falseAlarms)
	}
}

func TestNewSamplerKeepsTheBitsOfEulerAndCollapsed(t *testing.T) {
	m, g := paperModel(), Grid{N: 1000, T: 1}
	estimators := []covest.Estimator{covest.Threshold{D: 10, Rho: 0.4}, &covest.Threshold{D: 20, Rho: 0.35}}
	b := Batch{Seed: 1, Replicates: []int{3, 1}}
	withCutoffs := b
	withCutoffs.Cutoffs = []float64{cutoffOn(g, 10, 0.4), cutoffOn(g, 20, 0.35)}
	for collapsed, direct := range map[bool]runner{false: newEuler(t, m, g, Auto), true: newCollapsed(t, m, g, Auto)} {
		s := newSampler(t, m, g, estimators, SamplerOptions{Collapsed: collapsed})
		if fingerprint(run(t, s, b)...) != fingerprint(run(t, direct, withCutoffs)...) {
			t.Errorf("NewSampler differs from %T", direct)
		}
	}
}

func TestGeneralProgressAndCancellation(t *testing.T) {
	estimators := []covest.Estimator{otherEstimator{covest.Threshold{D: 10, Rho: 0.4}}}
	var total int64
	b := Batch{Replicates: sequence(2), Progress: func(steps int64) { total += steps }}
	run(t, newSampler(t, paperModel(), Grid{N: 20_001, T: 1}, estimators, SamplerOptions{}), b)
	if total != 2*20_001 {
		t.Errorf("progress summed to %d", total)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b.Progress = func(int64) { cancel() }
	s := newSampler(t, paperModel(), Grid{N: 1e10, T: 1}, estimators, SamplerOptions{})
	if err := s.Run(ctx, b, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

// fixedTruth writes one block, whatever the grid.
type fixedTruth struct{ block series.Block }

func (fixedTruth) Covariance() (*mat.SymDense, error)       { return mat.NewSymDense(1, nil), nil }
func (fixedTruth) Start() ([]float64, error)                { return []float64{0}, nil }
func (f fixedTruth) NewSource(Grid, Kernel) (Source, error) { return f, nil }

func (f fixedTruth) Generate(_ context.Context, _ uint64, _ int, sink series.Sink) error {
	return sink.Write(f.block)
}

func TestSamplerErrors(t *testing.T) {
	m := paperModel()
	threshold := covest.Threshold{D: 10, Rho: 0.4}
	collapsed := SamplerOptions{Collapsed: true}
	one := Batch{Replicates: []int{1}}
	withCutoffs := Batch{Cutoffs: []float64{1}}
	for _, c := range []struct {
		want      string
		truth     Truth
		estimator covest.Estimator
		options   SamplerOptions
		batch     Batch
	}{
		{"needs a linear truth", otherTruth{m}, threshold, collapsed, one},
		{"only by thresholds", m, otherEstimator{threshold}, collapsed, one},
		{"cuts into the diffusion", m, covest.Threshold{D: 1, Rho: 0.4}, collapsed, one},
		{"not a non-negative number", m, covest.Threshold{D: -1}, SamplerOptions{}, one},
		{"the adaptive estimator", m, covest.Adaptive{Window: -1, FixedWindow: true}, SamplerOptions{}, one},
		{"unknown kernel", m, threshold, SamplerOptions{Kernel: "sse"}, one},
		{"the batch has cutoffs", m, threshold, SamplerOptions{}, withCutoffs},
		{"the batch has cutoffs", otherTruth{m}, threshold, SamplerOptions{}, withCutoffs},
		{"no replicate 0", otherTruth{m}, threshold, SamplerOptions{}, Batch{Replicates: []int{0}}},
		{"wrote 0 increments", fixedTruth{series.Block{Width: 1}}, threshold, SamplerOptions{}, one},
		{"has 2 series", fixedTruth{series.Block{Width: 2}}, threshold, SamplerOptions{}, one},
	} {
		s, err := NewSampler(c.truth, Grid{N: 1000, T: 1}, []covest.Estimator{c.estimator}, c.options)
		if err == nil {
			err = s.Run(t.Context(), c.batch, func(int, Outcome) {})
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
