package simulate

import (
	"context"
	"slices"

	"mcstudy/series"
)

// A Filter turns the increments of one path after another into those that are seen.
type Filter interface {
	// Start begins a replicate. x holds the true observables at time 0. Start
	// replaces them by those that are seen, and must not keep the slice.
	Start(seed uint64, replicate int, x []float64)
	// Apply replaces the next increments, and their Jumped, in place. The results
	// must not depend on where blocks end.
	Apply(series.Block)
}

// Filtered is a [Truth] seen through a [Filter]. Its Covariance and Start, and
// each replicate's Integrated, are those of the truth itself.
type Filtered struct {
	Truth
	// NewFilter returns a new filter for paths on the grid. Each lane has its own.
	NewFilter func(Grid) (Filter, error)
}

// NewSource implements [Truth]. The source is a [LaneSource] if the truth's is.
func (f Filtered) NewSource(g Grid, k Kernel) (Source, error) {
	source, err := f.Truth.NewSource(g, k)
	if err != nil {
		return nil, err
	}
	start, err := f.Start()
	if err != nil {
		return nil, err
	}
	s := &filteredSource{source: source, start: start}
	for lane := range s.filters {
		s.filters[lane], err = f.NewFilter(g)
		if err != nil {
			return nil, err
		}
	}
	if lanes, ok := source.(LaneSource); ok {
		return filteredLanes{filteredSource: s, lanes: lanes}, nil
	}
	return s, nil
}

// A startObserver is a source whose first values are not the true ones.
type startObserver interface {
	observeStart(seed uint64, replicate int, x []float64)
}

type filteredSource struct {
	source  Source
	start   []float64
	filters [Lanes]Filter
	block   series.Block
	sink    series.Sink // of the current call of Generate
}

func (s *filteredSource) observeStart(seed uint64, replicate int, x []float64) {
	s.startLane(0, seed, replicate, x)
}

func (s *filteredSource) startLane(lane int, seed uint64, replicate int, x []float64) {
	if inner, ok := s.source.(startObserver); ok {
		inner.observeStart(seed, replicate, x)
	}
	s.filters[lane].Start(seed, replicate, x)
}

// Generate implements [Source].
func (s *filteredSource) Generate(ctx context.Context, seed uint64, replicate int, sink series.Sink) error {
	s.startLane(0, seed, replicate, slices.Clone(s.start))
	s.sink = sink
	return s.source.Generate(ctx, seed, replicate, s)
}

// Write implements series.Sink. It filters a copy, since a sink must not change its block.
func (s *filteredSource) Write(b series.Block) error {
	s.block.Width = b.Width
	s.block.Values = append(s.block.Values[:0], b.Values...)
	s.block.Jumped = append(s.block.Jumped[:0], b.Jumped...)
	s.filters[0].Apply(s.block)
	return s.sink.Write(s.block)
}

type filteredLanes struct {
	*filteredSource
	lanes LaneSource
}

// Walk implements [LaneSource].
func (s filteredLanes) Walk(ctx context.Context, seed uint64, replicates []int, visit func(*Tile) error) error {
	for lane, replicate := range replicates {
		s.startLane(lane, seed, replicate, slices.Clone(s.start))
	}
	var block series.Block
	return s.lanes.Walk(ctx, seed, replicates, func(t *Tile) error {
		for lane := range replicates {
			t.copyLane(&block, lane)
			s.filters[lane].Apply(block)
			t.setLane(block, lane)
		}
		return visit(t)
	})
}

// Outcome implements [LaneSource].
func (s filteredLanes) Outcome(lane int) Outcome { return s.lanes.Outcome(lane) }
