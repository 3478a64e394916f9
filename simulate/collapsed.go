package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/stream"
)

const (
	// sweeps solve a span's equations under a drift that is not diagonal. Each
	// shrinks the error by a factor of 10 or more.
	sweeps = 10
	// checkInterval is rough nanoseconds between looks at the context and reports
	// of progress.
	checkInterval = 1e6
)

// Collapsed draws what [Euler.Run] draws, from other random numbers and at a cost
// that does not grow with n. It simulates each step that holds a jump, or whose
// drift could carry it to the cutoff. Of each span of other steps it draws only
// the total and the trend, and one Wishart matrix stands for the rest.
//
// It owns its buffers, so each goroutine needs its own, and it keeps no
// reference to the model.
type Collapsed struct {
	plan *plan

	normals normalQueue
	gammas  stream.Stream
	jumper  jumper
	shared  outerSum // what all the cutoffs of a pass keep
	wishart wishart

	state, drift         []float64
	total, trend         []float64
	totalPush, trendPush []float64 // what drives them, besides each other
	z, values, sums      []float64

	cutoffs []float64
	tallies []tally // by rising cutoff
	out     []Truncated

	movesPerCheck int
	moves         int   // spans, steps and jumps since the last check
	unreported    int64 // steps
}

// tally is what one cutoff makes of the steps that are simulated.
type tally struct {
	index                int // in Batch.Cutoffs
	cutoff               float64
	jumps                extra // the steps with a jump that it keeps
	dropped, falseAlarms int64
}

// NewCollapsed returns a collapsed sampler of m on g.
func NewCollapsed(m *Model, g Grid, k Kernel) (*Collapsed, error) {
	k, err := k.resolve()
	if err != nil {
		return nil, err
	}
	p, err := newPlan(m, g)
	if err != nil {
		return nil, err
	}
	c := &Collapsed{
		plan:    p,
		normals: newNormalQueue(k.set()),
		shared:  newOuterSum(k.set(), p.layout),
		wishart: newWishart(p),
		z:       make([]float64, p.motions),
		values:  make([]float64, p.rows),
		sums:    make([]float64, p.observed*(p.observed+1)/2),
	}
	c.movesPerCheck = int(checkInterval / p.vectorWork())
	for _, v := range []*[]float64{&c.state, &c.drift, &c.total, &c.trend, &c.totalPush, &c.trendPush} {
		*v = make([]float64, len(p.start))
	}
	return c, nil
}

// Run is as [Euler.Run]. It is an error to give a cutoff that [Model.Collapse] refuses.
func (c *Collapsed) Run(ctx context.Context, b Batch, yield func(i int, byCutoff []Truncated)) error {
	if err := checkReplicates(b.Replicates...); err != nil {
		return err
	}
	if err := c.setCutoffs(b.Cutoffs); err != nil {
		return err
	}
	c.moves, c.unreported = 0, 0
	for i, replicate := range b.Replicates {
		if err := ctx.Err(); err != nil {
			return err
		}
		for pending := c.tallies; len(pending) > 0; {
			served, err := c.pass(ctx, &b, replicate, pending)
			if err != nil {
				return err
			}
			c.finish(served)
			pending = pending[len(served):]
		}
		if len(c.tallies) == 0 {
			c.unreported += c.plan.grid.N
		}
		yield(i, c.out)
	}
	c.report(&b)
	return nil
}

func (c *Collapsed) report(b *Batch) {
	if b.Progress != nil && c.unreported > 0 {
		b.Progress(c.unreported)
	}
	c.moves, c.unreported = 0, 0
}

// setCutoffs allocates the results, unless the last batch's will do.
func (c *Collapsed) setCutoffs(cutoffs []float64) error {
	if slices.Equal(cutoffs, c.cutoffs) {
		return nil
	}
	tallies, out := make([]tally, len(cutoffs)), make([]Truncated, len(cutoffs))
	for i, cutoff := range cutoffs {
		verdict, err := c.plan.judge(cutoff)
		if err != nil {
			return err
		}
		if !verdict.OK {
			return fmt.Errorf("the collapsed sampler cannot serve the cutoff %g: %s", cutoff, verdict.Reason)
		}
		tallies[i] = tally{index: i, cutoff: cutoff}
		out[i].Cov = mat.NewSymDense(c.plan.observed, nil)
	}
	slices.SortFunc(tallies, func(a, b tally) int { return cmp.Compare(a.cutoff, b.cutoff) })
	c.cutoffs, c.tallies, c.out = slices.Clone(cutoffs), tallies, out
	return nil
}

// pass walks a replicate for the lowest of the pending cutoffs, and returns those
// that it served. While the drift keeps clear of the lowest, each of the others
// would walk alike, and is carried along.
func (c *Collapsed) pass(ctx context.Context, b *Batch, replicate int, pending []tally) ([]tally, error) {
	p := c.plan
	c.start(b.Seed, replicate, pending)
	margin, counted := pending[0].cutoff-p.radius, len(pending) == len(c.tallies)
	for done := int64(0); done < p.grid.N; {
		free := p.grid.N - done // steps before the next jump
		if c.jumper.next < float64(p.grid.N) {
			free = int64(c.jumper.next) - done
		}
		for i, row := range p.pull {
			c.drift[i] = -dot(row, c.state)
		}
		steps := int64(1)
		switch {
		case free == 0:
			c.jumpStep(done, pending)
		case c.driftWithin(margin):
			steps = min(free, p.span)
			c.collapse(steps)
		default:
			pending = pending[:1]
			c.plainStep(&pending[0])
		}
		done += steps
		if counted {
			c.unreported += steps
		}
		if c.moves++; c.moves >= c.movesPerCheck {
			c.report(b)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	return pending, nil
}

func (c *Collapsed) start(seed uint64, replicate int, pending []tally) {
	p := c.plan
	c.normals.seed(p.grid, seed, replicate)
	c.gammas = p.grid.stream(seed, replicate, collapsedGammaStream)
	c.jumper = jumper{stream: p.grid.stream(seed, replicate, collapsedJumpStream)}
	c.jumper.wait(&p.clocks)
	copy(c.state, p.start)
	c.shared.reset()
	c.wishart.df, c.wishart.dfSquares = 0, 0
	for i, t := range pending {
		pending[i] = tally{index: t.index, cutoff: t.cutoff, jumps: extra{sums: t.jumps.sums[:0]}}
	}
}

// driftWithin reports whether the observables' drift is sure to stay within
// margin for a span.
func (c *Collapsed) driftWithin(margin float64) bool {
	var atMost, change float64
	for i, v := range c.drift {
		atMost += float64(c.plan.gain[i] * math.Abs(v))
		change += float64(c.plan.bend[i] * math.Abs(v))
	}
	return atMost+change <= margin || math.Sqrt(squares(c.observe(c.drift)))+change <= margin
}

// observe returns the observables for one value of each process.
func (c *Collapsed) observe(v []float64) []float64 {
	clear(c.values)
	for i, row := range c.plan.process {
		c.values[row] = v[i]
	}
	return c.plan.observe(c.values)
}

// push stores in v a step's diffusion plus weight times its drift.
func (c *Collapsed) push(v []float64, weight float64) {
	c.normals.fill(c.z)
	for i, row := range c.plan.noise {
		v[i] = dot(row, c.z) + float64(weight*c.drift[i])
	}
}

// move adds weight times the total to the state.
func (c *Collapsed) move(weight float64) {
	for i, d := range c.total {
		c.state[i] += float64(weight * d)
	}
}

// jumpStep simulates the step after done, which holds at least one jump.
func (c *Collapsed) jumpStep(done int64, tallies []tally) {
	c.push(c.total, 1)
	for c.jumper.next < float64(done+1) {
		c.jumper.jump(&c.plan.clocks, func(process int, size float64) { c.total[process] += size })
		c.moves++
	}
	c.move(1)
	x := c.observe(c.total)
	norm := squares(x)
	for i := range tallies {
		if t := &tallies[i]; norm <= t.cutoff*t.cutoff {
			t.jumps.add(x, 1)
		} else {
			t.dropped++
		}
	}
}

// plainStep simulates a step without a jump, in a pass that serves only t.
func (c *Collapsed) plainStep(t *tally) {
	c.push(c.total, 1)
	c.move(1)
	if squares(c.observe(c.total)) <= t.cutoff*t.cutoff {
		c.shared.add(c.total)
	} else {
		t.dropped++
		t.falseAlarms++
	}
}

// collapse draws a span of steps, all of which are kept.
func (c *Collapsed) collapse(steps int64) {
	root := math.Sqrt(float64(steps))
	if steps == 1 {
		c.push(c.total, 1)
	} else {
		c.push(c.totalPush, root)
		c.push(c.trendPush, 0)
		c.solveSpan(float64(steps))
		c.shared.add(c.trend)
		c.wishart.add(steps - explicitPerSpan)
	}
	c.shared.add(c.total)
	c.move(root)
}

// solveSpan finds the coefficients of m increments on the constant and the
// linear sequence of unit norm. The scheme, projected on those two, is
//
//	total = totalPush - A (a total - b trend)
//	trend = trendPush - A (b total - trend/2)
//
// Gauss-Seidel solves it, and in one sweep where a process drifts on its own.
func (c *Collapsed) solveSpan(m float64) {
	a, b := float64((m-1)/2), math.Sqrt((m-1)*(m+1)/12)
	total, trend := c.total, c.trend
	clear(total)
	clear(trend)
	for range sweeps {
		coupled := false
		for i, row := range c.plan.pull {
			var own, totals, trends float64
			for _, e := range row {
				if e.column == i {
					own = e.value
					continue
				}
				coupled = true
				totals += float64(e.value * total[e.column])
				trends += float64(e.value * trend[e.column])
			}
			u := c.totalPush[i] - float64(a*totals) + float64(b*trends)
			v := c.trendPush[i] - float64(b*totals) + float64(trends/2)
			first, second, across := 1+float64(a*own), 1-float64(own/2), float64(b*own)
			inverse := 1 / (float64(first*second) + float64(across*across))
			total[i] = (float64(second*u) + float64(across*v)) * inverse
			trend[i] = (float64(first*v) - float64(across*u)) * inverse
		}
		if !coupled {
			return
		}
	}
}

// addWishart adds the columns of Bartlett's decomposition. With fewer degrees of
// freedom than processes, there is a column for each degree.
func (c *Collapsed) addWishart() {
	w, column := &c.wishart, c.total
	if w.df == 0 {
		return
	}
	w.factorize(c.plan.groups)
	for j := range min(w.df, int64(len(column))) {
		clear(column[:j])
		column[j] = math.Sqrt(2 * c.gammas.Gamma(float64(w.df-j)/2))
		c.normals.fill(column[j+1:])
		w.scale(c.plan.groups, column)
		c.shared.add(column)
		c.moves++
	}
}

// finish stores the results of the cutoffs that a pass served.
func (c *Collapsed) finish(served []tally) {
	c.addWishart()
	c.shared.total(c.sums)
	g, p := c.plan.grid, c.plan.observed
	for _, t := range served {
		out := &c.out[t.index]
		out.Kept, out.Missed, out.FalseAlarms = g.N-t.dropped, t.jumps.kept, t.falseAlarms
		duration := float64(max(out.Kept, 1)) * g.Step()
		cov := out.Cov.RawSymmetric().Data
		for i := range p {
			for j, sum := range triangleRow(c.sums, i) {
				cov[j*p+i] = (sum + at(t.jumps.sums, i*(i+1)/2+j)) / duration
				cov[i*p+j] = cov[j*p+i]
			}
		}
	}
}
