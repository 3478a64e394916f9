package jumpsem

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/simulate"
	"mcstudy/study"
)

// The measures, in the order of a record.
const (
	threshold = iota
	dropped
	missed
	falseAlarms
)

var jumpMeasures = study.Measures{
	File:    "jumps",
	Caption: "Increments dropped as jumps, jumps missed and false alarms, as means per replicate.",
	Names:   []string{threshold: "threshold", dropped: "dropped", missed: "missed", falseAlarms: "false_alarms"},
}

// method describes the study for its report.
const method = "Each replicate is one path of the latent processes, which are Ornstein-Uhlenbeck processes with compound Poisson jumps, " +
	"simulated by the Euler scheme in n steps of length h = T/n and mapped linearly to the observables. " +
	"An increment is kept if its Euclidean norm is at most D h^rho. With N the number kept and C the sum of their outer products divided by N h, " +
	fitMethod + "Standard errors come from the expected information, and true values from each candidate's fit to the true covariance."

const fitMethod = "each candidate maximises the quasi-log-likelihood H = -N/2 (log det Sigma + tr(Sigma^-1 C)) over its q parameters. " +
	"The criteria are QAIC = -2H + 2q and QBIC = -2H + q log n (Kusano and Uchida, arXiv 2604.12093). "

// maxCutoffs bounds the thresholds of one pass over a path, and so its memory.
const maxCutoffs = 256

// A scenario is the cells that share their paths: one setting, n and T, under
// several thresholds.
type scenario struct {
	*Study
	*setting
	grid    simulate.Grid
	cutoffs []float64
}

func (s *Study) addScenarios() {
	p := s.plan
	p.Criteria, p.Measures = criteria, jumpMeasures
	p.Kind, p.StreamVersion, p.FitterVersion = Kind, simulate.StreamVersion, fit.Version
	p.Method, p.Figures, p.Typical, p.Mapped = method, s.figures, typical(p.Grid), []int{axisD, axisRho}
	thresholds := slices.Collect(p.Grid[axisD:axisFactors].Points())
	for _, set := range s.settings {
		truth := s.source.define(set.truth)
		for path := range p.Grid[:axisD].Points() {
			for chunk := range slices.Chunk(thresholds, maxCutoffs) {
				sc := &scenario{Study: s, setting: set, grid: s.gridAt(path)}
				var cells []*study.Cell
				for _, cut := range chunk {
					cell := &study.Cell{Point: slices.Concat(path, cut, set.point), Models: set.unlimited}
					if inTheory(p.Grid.At(cell.Point, axisRho).Number) {
						cell.Models = set.models
					}
					cell.Definition = []string{truth, s.defineCell(cell.Point)}
					cells = append(cells, cell)
					sc.cutoffs = append(sc.cutoffs, s.cutoffAt(cell.Point))
				}
				stepping, fitting := sc.costs()
				p.Scenarios = append(p.Scenarios, study.Scenario{
					Cells: cells, Width: simulate.Lanes, NewWorker: sc.newWorker,
					Cost: time.Duration(min(stepping+fitting, 1e18)),
				})
			}
		}
	}
}

func (s *Study) gridAt(p study.Point) simulate.Grid {
	return simulate.Grid{N: int64(s.plan.Grid.At(p, axisN).Number), T: s.plan.Grid.At(p, axisT).Number}
}

func (s *Study) cutoffAt(p study.Point) float64 {
	return s.gridAt(p).Cutoff(s.plan.Grid.At(p, axisD).Number, s.plan.Grid.At(p, axisRho).Number)
}

// costs returns rough nanoseconds for a replicate's steps and for its fits.
func (sc *scenario) costs() (stepping, fitting float64) {
	p := float64(len(sc.lineup.variables))
	for _, c := range sc.lineup.candidates {
		q := float64(c.model.Q())
		fitting += 5000 + p*p*p + q*q*q
	}
	return float64(sc.grid.N) * (p + 0.03*p*p), fitting * math.Sqrt(float64(len(sc.cutoffs)))
}

// A worker holds one goroutine's buffers for a scenario.
type worker struct {
	*scenario
	euler *simulate.Euler
	bench *bench
}

func (sc *scenario) newWorker() (study.Worker, error) {
	euler, err := simulate.NewEuler(sc.truth, sc.grid, sc.kernel)
	w := &worker{sc, euler, sc.lineup.newBench()}
	return w.run, err
}

func (w *worker) run(ctx context.Context, b *study.Batch) error {
	stepping, fitting := w.costs()
	perStep := stepping / (stepping + fitting) / float64(w.grid.N)
	batch := simulate.Batch{
		Seed: w.plan.Seed, Replicates: b.Replicates, Cutoffs: w.cutoffs,
		Progress: func(steps int64) { b.Progress(float64(steps) * perStep) },
	}
	err := w.euler.Run(ctx, batch, func(i int, byCutoff []simulate.Truncated) {
		for c, t := range byCutoff {
			if ctx.Err() != nil {
				return
			}
			r := &b.Records[c][i]
			copy(r.Measures, []float64{w.cutoffs[c], float64(w.grid.N - t.Kept), float64(t.Missed), float64(t.FalseAlarms)})

			// Thresholds that keep the same increments share their fits.
			twin := slices.IndexFunc(byCutoff[:c], func(u simulate.Truncated) bool { return u.Kept == t.Kept && mat.Equal(u.Cov, t.Cov) })
			if twin < 0 {
				_ = w.bench.sample.Set(t.Cov, float64(t.Kept)) // Fits to a bad sample get the status Singular.
				w.bench.fit(w.populations)
				w.bench.record(r.Fits, float64(w.grid.N))
				continue
			}
			for m := range r.Fits {
				r.Fits[m].Set(&b.Records[twin][i].Fits[m])
			}
		}
		b.Progress(fitting / (stepping + fitting))
	})
	return cmp.Or(err, ctx.Err())
}
