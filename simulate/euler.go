package simulate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"mcstudy/internal/stream"
	"mcstudy/simulate/internal/kernel"
)

// The last label of each of a replicate's streams.
const (
	diffusionStream = iota
	jumpStream
	collapsedJumpStream
	collapsedGammaStream
	collapsedNormalStreams // the first of Lanes
)

// Work is counted in multiply-adds on a whole tile, each 5 to 50 ns.
const (
	workPerCheck = 1 << 18 // between looks at the context and reports of progress
	workPerRow   = 16
	workPerJump  = 8
)

// mostSerial is the most replicates that are quicker one by one than side by side.
const mostSerial = 3

// Euler simulates a model by the Euler scheme. It owns its buffers, so each
// goroutine needs its own, and it keeps no reference to the model.
type Euler struct {
	scheme *scheme
	grid   Grid
	set    *kernel.Set

	serial  bool // the lanes hold consecutive tiles of one replicate
	tile    []kernel.Row
	state   []kernel.Vec // of the processes with diagonal drift
	normals kernel.Normals
	jumpers []jumper    // one for each replicate
	nextDue float64     // the earliest jump in any lane
	jumped  kernel.Mask // the steps of the tile that hold a jump
	work    int         // since the last check

	truncator truncator
}

// NewEuler returns a simulator of m on g.
func NewEuler(m *Model, g Grid, k Kernel) (*Euler, error) {
	k, err := k.resolve()
	if err != nil {
		return nil, err
	}
	if err := g.validate(); err != nil {
		return nil, err
	}
	s, err := newScheme(m, g)
	if err != nil {
		return nil, err
	}
	return &Euler{
		scheme:    s,
		grid:      g,
		set:       k.set(),
		tile:      kernel.Alloc[kernel.Row](s.rows),
		state:     kernel.Alloc[kernel.Vec](len(s.decays)),
		truncator: newTruncator(k.set(), s.covariance(m), g),
	}, nil
}

// Batch is a set of replicates and the cutoffs to apply to each.
type Batch struct {
	Seed uint64
	// Replicates are numbered from 1, and may come in any order.
	Replicates []int
	// An increment is kept when its Euclidean norm is at most the cutoff.
	Cutoffs []float64
	// Progress, if not nil, is called every few milliseconds with the number of
	// steps done since its last call, summed over replicates.
	Progress func(steps int64)
}

// Run simulates the batch, and calls yield for each replicate in order with its
// index in b.Replicates and its result for each cutoff. The results are valid
// only until yield returns. None depends on the other replicates or cutoffs.
//
// Run returns the context's error soon after it is cancelled.
func (e *Euler) Run(ctx context.Context, b Batch, yield func(i int, byCutoff []Truncated)) error {
	if err := checkReplicates(b.Replicates...); err != nil {
		return err
	}
	t := &e.truncator
	if err := t.setCutoffs(b.Cutoffs); err != nil {
		return err
	}
	for first := 0; first < len(b.Replicates); {
		replicates := b.Replicates[first:min(first+Lanes, len(b.Replicates))]
		if len(replicates) <= mostSerial {
			replicates = replicates[:1]
		}
		t.reset(len(replicates))
		err := e.walk(ctx, b.Seed, replicates, b.Progress, func(int64, int) error {
			e.work += t.add(e.tile[:e.scheme.observed], &e.jumped)
			return nil
		})
		if err != nil {
			return err
		}
		for lane := range replicates {
			yield(first+lane, t.results(lane))
		}
		first += len(replicates)
	}
	return nil
}

// Path calls yield with the observables at steps 0 to N of the path that Run
// uses for a replicate, and whether any process jumped since the step before.
// x is valid only until yield returns. An error from yield ends the path.
func (e *Euler) Path(ctx context.Context, seed uint64, replicate int, yield func(step int64, x []float64, jumped bool) error) error {
	if err := checkReplicates(replicate); err != nil {
		return err
	}
	level := slices.Clone(e.scheme.origin)
	x := slices.Clone(level) // a copy, so that yield cannot disturb the path
	if err := yield(0, x, false); err != nil {
		return err
	}
	return e.walk(ctx, seed, []int{replicate}, nil, func(done int64, steps int) error {
		for k := range steps {
			step, lane := k%kernel.Steps, k/kernel.Steps
			e.addStep(level, x, step, lane)
			if err := yield(done+int64(k)+1, x, e.jumped[step]>>lane&1 != 0); err != nil {
				return err
			}
		}
		return ctx.Err() // the time that yield takes is not counted as work
	})
}

// addStep adds one slot's increments to level, and copies the result to x.
func (e *Euler) addStep(level, x []float64, step, lane int) {
	rows, x := e.tile[:len(level)], x[:len(level)]
	for i, y := range level {
		y += rows[i][step][lane]
		level[i], x[i] = y, y
	}
}

func checkReplicates(replicates ...int) error {
	for _, r := range replicates {
		if r < 1 {
			return fmt.Errorf("there is no replicate %d: they are numbered from 1", r)
		}
	}
	return nil
}

// walk simulates up to Lanes replicates, and a lone one in serial tiles. It calls
// visit for each tile with the number of steps before the tile and in it.
func (e *Euler) walk(ctx context.Context, seed uint64, replicates []int, progress func(int64), visit func(done int64, steps int) error) error {
	s := e.scheme
	workPerTile := workPerRow*s.rows + len(s.mixing) + len(s.coupling) + len(s.terms)
	e.start(seed, replicates)
	for done := int64(0); done < e.grid.N; {
		if err := ctx.Err(); err != nil {
			return err
		}
		from := done
		for e.work = 0; e.work < workPerCheck && done < e.grid.N; e.work += workPerTile {
			steps := int(min(int64(e.span()), e.grid.N-done))
			e.advance(done, steps)
			if err := visit(done, steps); err != nil {
				return err
			}
			done += int64(steps)
		}
		if progress != nil {
			progress((done - from) * int64(len(replicates)))
		}
	}
	return nil
}

// span returns the number of steps in a full tile.
func (e *Euler) span() int {
	if e.serial {
		return slotsPerTile
	}
	return kernel.Steps
}

// stream returns one of a replicate's streams.
func (g Grid) stream(seed uint64, replicate int, purpose uint64) stream.Stream {
	return stream.New(seed, replicate, uint64(g.N), math.Float64bits(g.T), purpose)
}

// start puts each lane at time 0. Idle lanes repeat a replicate without its jumps.
func (e *Euler) start(seed uint64, replicates []int) {
	s := e.scheme
	e.serial = len(replicates) == 1
	for lane := range Lanes {
		e.normals.Seed(lane, e.grid.stream(seed, replicates[lane%len(replicates)], diffusionStream))
		if e.serial { // the other lanes follow from the first
			break
		}
	}
	e.jumpers, e.nextDue = e.jumpers[:0], 0
	for _, r := range replicates {
		j := jumper{stream: e.grid.stream(seed, r, jumpStream)}
		j.wait(&s.clocks)
		e.jumpers = append(e.jumpers, j)
	}
	for i, y := range s.decayStart {
		e.state[i] = broadcast(y)
	}
	for i, y := range s.coupleStart {
		e.tile[s.stateRows[i]][kernel.Steps] = broadcast(y)
	}
}

func broadcast(x float64) (v kernel.Vec) {
	for lane := range v {
		v[lane] = x
	}
	return v
}

// advance fills the first rows of the tile with the observables' increments over
// the given number of steps after step done, and with zeros past those.
func (e *Euler) advance(done int64, steps int) {
	s, tile := e.scheme, e.tile
	for _, row := range s.blank {
		clear(tile[row][:kernel.Steps])
	}
	if len(s.draws) > 0 && e.serial {
		e.normals.FillSerial(e.set, tile, s.draws)
	} else if len(s.draws) > 0 {
		e.normals.Fill(e.set, tile, s.draws)
	}
	if len(s.mixing) > 0 {
		e.set.Combine(tile, s.mixing)
	}
	e.addJumps(done, steps)
	if e.serial {
		e.observeSerial()
	} else {
		e.observe()
	}
	for k := steps; k < e.span(); k++ {
		for row := range s.observed {
			if e.serial {
				tile[row][k%kernel.Steps][k/kernel.Steps] = 0
			} else {
				tile[row][k] = kernel.Vec{}
			}
		}
	}
}

// observe adds the drift to the noise and applies the paths.
func (e *Euler) observe() {
	s, tile := e.scheme, e.tile
	early := len(s.decays) - len(s.loadings)
	if early > 0 {
		e.set.Decay(tile, s.decays[:early], e.state)
	}
	if len(s.coupling) > 0 {
		for _, row := range s.stateRows {
			tile[row][0], tile[row][kernel.Steps] = tile[row][kernel.Steps], kernel.Vec{}
		}
		e.set.Recur(tile, s.coupling)
	}
	if len(s.paths) > 0 {
		e.set.Combine(tile, s.paths)
	}
	if len(s.loadings) > 0 {
		e.set.DecayCombine(tile, s.decays[early:], e.state[early:], s.loadings)
	}
}

// observeSerial is observe with each lane starting where the one before ended.
func (e *Euler) observeSerial() {
	s, tile := e.scheme, e.tile
	if len(s.decays) > 0 {
		e.set.DecaySerial(tile, s.decays, e.state)
	}
	if len(s.coupling) > 0 {
		for lane := range Lanes {
			for _, row := range s.stateRows {
				end := &tile[row][kernel.Steps]
				tile[row][0][lane], *end = end[(lane+Lanes-1)%Lanes], kernel.Vec{}
			}
			e.set.RecurLane(tile, s.coupling, lane)
		}
	}
	if len(s.terms) > 0 {
		e.set.Combine(tile, s.terms)
	}
}

func (e *Euler) addJumps(done int64, steps int) {
	e.jumped = kernel.Mask{}
	end := float64(done + int64(steps))
	if e.nextDue >= end {
		return
	}
	e.nextDue = math.Inf(1)
	for i := range e.jumpers {
		j := &e.jumpers[i]
		for j.next < end {
			k := uint(int64(j.next) - done)
			step, lane := k%kernel.Steps, uint(i)+k/kernel.Steps // only a serial tile has k past Steps
			j.jump(&e.scheme.clocks, func(row int, size float64) {
				e.tile[row][step][lane] += size
				e.work += workPerJump
			})
			e.jumped[step] |= 1 << lane
		}
		e.nextDue = min(e.nextDue, j.next)
	}
}
