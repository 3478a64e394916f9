package jumpsem

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/covest"
	"mcstudy/fit/selection"
	"mcstudy/simulate"
	"mcstudy/study"
)

// A worker holds one goroutine's buffers for a scenario.
type worker struct {
	scenario  *scenario
	sampler   simulate.Sampler
	workspace *selection.Workspace
	stored    []*mat.SymDense // by cell, for covariances from the store; made when needed
}

func (sc *scenario) newWorker() (study.Worker, error) {
	options := simulate.SamplerOptions{Kernel: sc.study.kernel, Collapsed: sc.sampler == collapsed}
	sampler, err := simulate.NewSampler(sc.setting.truth.Linear, sc.grid, sc.estimators, options)
	if err != nil {
		return nil, err
	}
	w := &worker{
		scenario:  sc,
		sampler:   sampler,
		workspace: sc.study.set.NewWorkspace(),
		stored:    make([]*mat.SymDense, len(sc.cells)),
	}
	return w.run, nil
}

// run fits the replicates whose covariances are stored, and simulates the others.
func (w *worker) run(ctx context.Context, b *study.Batch) error {
	var places []int // in the batch, of the replicates to simulate
	var replicates []int
	for i, replicate := range b.Replicates {
		if estimates := w.storedEstimates(b, i); estimates != nil {
			w.fit(ctx, b, i, estimates)
			b.Progress(1)
		} else {
			places = append(places, i)
			replicates = append(replicates, replicate)
		}
	}
	if len(replicates) == 0 {
		return ctx.Err()
	}

	sc := w.scenario
	samplingShare := sc.samplingWork / (sc.samplingWork + sc.study.fitWork(len(sc.cells)))
	batch := simulate.Batch{
		Seed:       sc.study.plan.Seed,
		Replicates: replicates,
		Progress:   func(steps int64) { b.Progress(samplingShare * float64(steps) / float64(sc.grid.N)) },
	}
	err := w.sampler.Run(ctx, batch, func(k int, o simulate.Outcome) {
		estimates := o.Estimates
		for c, e := range estimates {
			recordEstimate(&b.Records[c][places[k]], e, sc.grid.N, sc.cutoffs[c])
		}
		w.fit(ctx, b, places[k], estimates)
		b.Progress(1 - samplingShare)
	})
	return cmp.Or(err, ctx.Err())
}

// storedEstimates returns the estimates of the batch's replicate i, by cell, or nil
// unless every cell that lacks a fit has its data. The other cells get no estimate.
func (w *worker) storedEstimates(b *study.Batch, i int) []covest.Estimate {
	for _, records := range b.Records {
		if r := &records[i]; !r.HasData && !r.Complete() {
			return nil
		}
	}
	estimates := make([]covest.Estimate, len(b.Records))
	for c, records := range b.Records {
		if records[i].Complete() {
			continue
		}
		if w.stored[c] == nil {
			w.stored[c] = mat.NewSymDense(w.scenario.study.observed(), nil)
		}
		estimates[c] = storedEstimate(&records[i], w.stored[c])
	}
	return estimates
}

// fit makes the fits that the batch's replicate i lacks, in each cell.
func (w *worker) fit(ctx context.Context, b *study.Batch, i int, estimates []covest.Estimate) {
	for c, e := range estimates {
		if ctx.Err() != nil {
			return
		}
		r := &b.Records[c][i]
		if r.Complete() {
			continue
		}
		// Thresholds that keep the same increments share their fits.
		same := slices.IndexFunc(estimates[:c], func(other covest.Estimate) bool {
			return other.Cov != nil && other.Size == e.Size && mat.Equal(other.Cov, e.Cov)
		})
		lacking := func(m int) bool { return r.Fits[m].Status == "" }
		if same < 0 {
			_ = w.workspace.Sample.Set(e.Cov, e.Size) // Fits to a bad sample get the status Singular.
			w.workspace.Fit(w.scenario.setting.theory, lacking)
		}
		for m := range r.Fits {
			switch {
			case !lacking(m):
			case same < 0:
				recordFit(&r.Fits[m], &w.workspace.Results[m], w.scenario.grid.N)
			default:
				r.Fits[m].Set(&b.Records[same][i].Fits[m])
			}
		}
	}
}
