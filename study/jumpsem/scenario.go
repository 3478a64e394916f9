package jumpsem

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/fit/covest"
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

// maxCutoffs bounds the thresholds of one pass over a path, and so its memory.
const maxCutoffs = 256

// A scenario is the cells that share their draws: one setting, n, T and
// sampler, under several thresholds.
type scenario struct {
	*Study
	*setting
	grid    simulate.Grid
	sampler sampler
	cells   []*study.Cell
	cutoffs []float64

	sampling float64 // rough nanoseconds for a replicate's draws
}

func (s *Study) addScenarios() error {
	p := s.plan
	p.Criteria, p.Measures, p.Tags = criteria, jumpMeasures, []string{"sampler"}
	p.Kind, p.StreamVersion, p.FitterVersion = Kind, simulate.StreamVersion, fit.Version
	p.Method, p.Figures, p.Typical, p.Mapped = s.method(), s.figures, typical(p.Grid), []int{axisD, axisRho}
	var refused []refusal
	for _, set := range s.settings {
		truth := s.source.define(set.truth)
		for points := range s.sharingPaths(set) {
			verdicts, err := s.verdicts(set, points, s.sampler)
			if err != nil {
				return s.source.table.Errorf("%v%s", err, set.where)
			}
			grid := s.gridAt(points[0])
			bySampler := [...]scenario{euler: {sampling: s.eulerWork(grid)}, collapsed: {sampler: collapsed}}
			for i, point := range points {
				sc := &bySampler[euler]
				if verdicts[i].OK {
					sc = &bySampler[collapsed]
					sc.sampling = max(sc.sampling, verdicts[i].Work)
				} else if s.sampler == collapsed {
					refused = append(refused, refusal{point, verdicts[i].Reason})
				}
				sc.Study, sc.setting, sc.grid = s, set, grid
				sc.addCell(point, truth)
			}
			for _, sc := range bySampler {
				if sc.cells != nil {
					p.Scenarios = append(p.Scenarios, sc.scenario())
				}
			}
		}
	}
	if s.sampler == collapsed {
		p.Remarks = append(p.Remarks, s.describeSamplers(refused))
	}
	return nil
}

// sharingPaths yields a setting's points in groups that differ only in their
// thresholds.
func (s *Study) sharingPaths(set *setting) iter.Seq[[]study.Point] {
	return func(yield func([]study.Point) bool) {
		for path := range s.plan.Grid[:axisD].Points() {
			var points []study.Point
			for threshold := range s.plan.Grid[axisD:axisFactors].Points() {
				points = append(points, slices.Concat(path, threshold, set.point))
			}
			for chunk := range slices.Chunk(points, maxCutoffs) {
				if !yield(chunk) {
					return
				}
			}
		}
	}
}

func (sc *scenario) addCell(point study.Point, truth string) {
	cell := &study.Cell{
		Point: point, Models: sc.unlimited, Tags: []string{sc.sampler.String()},
		Definition: []string{truth, sc.defineCell(point, sc.sampler)},
	}
	if inTheory(sc.plan.Grid.At(point, axisRho).Number) {
		cell.Models = sc.models
	}
	sc.cells, sc.cutoffs = append(sc.cells, cell), append(sc.cutoffs, sc.cutoffAt(point))
}

func (sc *scenario) scenario() study.Scenario {
	return study.Scenario{
		Cells: sc.cells, Width: simulate.Lanes, NewWorker: sc.newWorker,
		Cost: time.Duration(min(sc.sampling+sc.fitWork(len(sc.cutoffs)), 1e18)),
	}
}

func (s *Study) gridAt(p study.Point) simulate.Grid {
	return simulate.Grid{N: int64(s.plan.Grid.At(p, axisN).Number), T: s.plan.Grid.At(p, axisT).Number}
}

func (s *Study) cutoffAt(p study.Point) float64 {
	t := covest.Threshold{D: s.plan.Grid.At(p, axisD).Number, Rho: s.plan.Grid.At(p, axisRho).Number}
	return t.Cutoff(s.gridAt(p).Step())
}

// fitWork returns rough nanoseconds for fitting all candidates under some
// thresholds, which often share their fits.
func (s *Study) fitWork(thresholds int) float64 {
	p, work := float64(len(s.lineup.variables)), 0.0
	for _, c := range s.lineup.candidates {
		q := float64(c.model.Q())
		work += 5000 + 30*q*q + (p*p*p+q*q*q)/8
	}
	return work * math.Sqrt(float64(thresholds))
}

// A worker holds one goroutine's buffers for a scenario.
type worker struct {
	*scenario
	source source
	bench  *bench
}

func (sc *scenario) newWorker() (study.Worker, error) {
	source, err := sc.sampler.new(sc.truth, sc.grid, sc.kernel)
	w := &worker{sc, source, sc.lineup.newBench()}
	return w.run, err
}

func (w *worker) run(ctx context.Context, b *study.Batch) error {
	sampling := w.sampling / (w.sampling + w.fitWork(len(w.cutoffs))) // its share of the work
	perStep := sampling / float64(w.grid.N)
	batch := simulate.Batch{
		Seed: w.plan.Seed, Replicates: b.Replicates, Cutoffs: w.cutoffs,
		Progress: func(steps int64) { b.Progress(float64(steps) * perStep) },
	}
	err := w.source.Run(ctx, batch, func(i int, byCutoff []simulate.Truncated) {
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
		b.Progress(1 - sampling)
	})
	return cmp.Or(err, ctx.Err())
}
