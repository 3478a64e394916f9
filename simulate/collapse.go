package simulate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
)

// docs/collapsed.md derives the rules in this file.
const (
	// crossingChance bounds the chance, in a replicate, that any collapsed step
	// would have passed its cutoff.
	crossingChance = 1e-9
	// headroom leaves the drift some room between the diffusion and any accepted
	// cutoff. With none, every step would be simulated, however large n is.
	headroom = 1.01
	// biasTolerance is in standard deviations of one replicate: a tenth of the
	// Monte Carlo error of a million.
	biasTolerance = 1e-4
	// A span's duration times the norm of the drift is at most longestSpan. At
	// finestSpan, the drift's own squares are right to a relative 1e-12.
	longestSpan, finestSpan = 1.0 / 8, 1.0 / 256
	// explicitPerSpan is how many of a span's degrees of freedom are drawn one by one.
	explicitPerSpan = 2
	// maxSteps is as far as the jumps' clock, a float64, counts steps exactly.
	maxSteps = 1 << 53
)

// Verdict says whether [Collapsed] can serve a cutoff.
type Verdict struct {
	OK     bool
	Reason string  // if not OK, a short phrase that says why
	Work   float64 // if OK, rough nanoseconds for a replicate
}

// Collapse returns a verdict for each cutoff, the same on every architecture. It
// refuses where collapsing would be wrong or there is nothing to collapse, and
// not where [Euler] is merely quicker.
func (m *Model) Collapse(g Grid, cutoffs []float64) ([]Verdict, error) {
	p, err := newPlan(m, g)
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(cutoffs))
	for i, c := range cutoffs {
		if verdicts[i], err = p.judge(c); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

// plan is a model on a grid, compiled for the collapsed sampler. Its vectors have
// an entry for each process, and states are distances from the mean.
type plan struct {
	*layout
	grid    Grid
	start   []float64
	pull    sparse // A = K h
	noise   sparse // S √h
	motions int
	groups  []group
	clocks  clocks

	span int64 // the most steps to collapse at once

	// With v the drift at the start of a span, no step of the span has a norm
	// above radius + |observe(v)| + bend·|v|, but for crossingChance.
	radius float64
	bend   []float64
	gain   []float64 // the norm of each process's effect on the observables

	usualDrift float64 // a rough norm of a step's drift after a jump or at the start
}

// group is a run of processes that neither drift nor diffusion links to others.
type group struct{ first, size int }

func newPlan(m *Model, g Grid) (*plan, error) {
	if err := g.validate(); err != nil {
		return nil, err
	}
	l, err := newLayout(m)
	if err != nil {
		return nil, err
	}
	if err := m.checkJumpLoad(g); err != nil {
		return nil, err
	}
	p := &plan{layout: l, grid: g}
	var shoves []float64 // the squared distance that the start and the jumps add
	for _, b := range m.Blocks {
		first, k := len(p.start), b.size()
		processes := make([]int, k)
		for i := range k {
			processes[i] = first + i
			y := 0.0
			if len(b.Start) > 0 {
				y = b.Start[i] - at(b.Mean, i)
			}
			p.start = append(p.start, y)
			size := squares([]float64{at(b.Jumps.Mean, i), at(b.Jumps.SD, i)})
			shoves = append(shoves, math.FMA(at(b.Jumps.Rate, i)*g.T, size, float64(y*y)))
		}
		p.clocks.add(b.Jumps, processes, g.Step())
		p.pull = p.pull.appendRows(b.Drift, k, first, g.Step())
		p.noise = p.noise.appendRows(b.Diffusion, k, p.motions, math.Sqrt(g.Step()))
		if b.Diffusion != nil {
			p.motions += b.Diffusion.RawMatrix().Cols
		}
		size := 1
		if b.Drift != nil && !isDiagonal(b.Drift) || b.Diffusion != nil && !isDiagonal(b.Diffusion) {
			size = k
		}
		for i := 0; i < k; i += size {
			p.groups = append(p.groups, group{first + i, size})
		}
	}
	values := make([]float64, l.rows)
	for _, row := range l.process {
		clear(values)
		values[row] = 1
		p.gain = append(p.gain, math.Sqrt(squares(l.observe(values))))
	}
	cov, leak := l.covariance(m), p.pull.times(p.noise, p.motions)
	p.chooseSpan(cov, leak, shoves)
	p.boundSteps(cov, leak)
	for i, row := range p.pull {
		for _, e := range row {
			p.usualDrift = max(p.usualDrift, p.gain[i]*math.Abs(e.value)*math.Sqrt(shoves[e.column]))
		}
	}
	return p, nil
}

// chooseSpan sets the longest span that keeps each error within biasTolerance.
// leak is A S √h, the noise that a step passes to the next through the drift.
func (p *plan) chooseSpan(cov *mat.SymDense, leak sparse, shoves []float64) {
	n, h := float64(p.grid.N), p.grid.Step()
	quietest := math.Inf(1) // the least variance of an observable's step
	for i := range p.observed {
		quietest = min(quietest, h*cov.At(i, i))
	}
	steps, fastest := n, 0.0

	// The squares of the drift, against the spread of its products with the noise.
	for _, g := range p.groups {
		a := p.pull[g.first:][:g.size].norm()
		if a == 0 {
			continue
		}
		signal, noise, gain := 0.0, math.Inf(1), 0.0
		for i := g.first; i < g.first+g.size; i++ {
			own := p.noise.rowSquares(i)
			signal, noise, gain = max(signal, math.FMA(a, shoves[i], own)), min(noise, own), max(gain, p.gain[i])
		}
		length := longestSpan
		if signal > 0 && gain > 0 {
			fourth := 720 * biasTolerance * math.Sqrt(max(noise, quietest/gain/gain)/signal)
			length = min(length, max(finestSpan, math.Sqrt(math.Sqrt(fourth))))
		}
		steps, fastest = min(steps, length/a), max(fastest, a)
	}

	// The variance of the products of noise and leaked noise, which counts for an
	// observable with little diffusion of its own.
	memory := min(n, 1/fastest)
	for i, leaked := range p.observedSquares(leak) {
		if leaked > 0 {
			steps = min(steps, 12*biasTolerance*(h*cov.At(i, i)/leaked+memory*memory/(4*n)))
		}
	}

	// The terms of fourth order that the Wishart scale leaves out.
	steps = math.Floor(steps)
	for steps > explicitPerSpan && math.Sqrt(n/2)*omitted(fastest, steps) > biasTolerance {
		steps = math.Floor(0.9 * steps)
	}
	p.span = 1
	if steps > 1 {
		p.span = int64(min(steps, maxSteps))
	}
}

// omitted bounds the relative bias of the noise's squares in a span of m steps,
// under a drift of norm a.
func omitted(a, m float64) float64 { return (a * a) * (a * a) * m * m * (m + 10) / 20 }

// observedSquares returns the variance of each observable when the processes are
// s times independent standard normals, one for each Brownian motion.
func (p *plan) observedSquares(s sparse) []float64 {
	sums, values := make([]float64, p.observed), make([]float64, p.rows)
	for _, column := range s.transpose(p.motions) {
		clear(values)
		for _, e := range column {
			values[p.process[e.column]] = e.value
		}
		for i, x := range p.observe(values) {
			sums[i] += float64(x * x)
		}
	}
	return sums
}

// boundSteps sets bend and radius.
func (p *plan) boundSteps(cov *mat.SymDense, leak sparse) {
	k := len(p.start)
	p.bend = make([]float64, k)
	// bend is gain (exp(span |A|) - I), whose series is spent after a few terms.
	term, next := slices.Clone(p.gain), make([]float64, k)
	for order := 1.0; order <= 10; order++ {
		clear(next)
		for i, row := range p.pull {
			for _, e := range row {
				next[e.column] += term[i] * math.Abs(e.value) * float64(p.span) / order
			}
		}
		term, next = next, term
		for i, x := range term {
			p.bend[i] += x
		}
	}
	leaked := make([]float64, p.motions)
	for i, row := range leak {
		for _, e := range row {
			leaked[e.column] += float64((p.gain[i] + p.bend[i]) * math.Abs(e.value))
		}
	}
	// A step's own noise, and what the earlier steps of its span leak into it,
	// each pass their bound with a chance below exp(-x), by Laurent and Massart.
	x := fmath.Log(2 * float64(p.grid.N) / crossingChance)
	trace, frobenius := 0.0, math.Sqrt(squares(cov.RawSymmetric().Data))
	for i := range p.observed {
		trace += cov.At(i, i)
	}
	own := math.FMA(2*x, min(frobenius, eigenvalueBound(cov)), math.FMA(2*math.Sqrt(x), frobenius, trace))
	p.radius = math.FMA(math.Sqrt(float64(p.span)*squares(leaked)), 1+math.Sqrt(2*x), math.Sqrt(own*p.grid.Step()))
}

// eigenvalueBound is at least the largest eigenvalue of cov. It is Collatz and
// Wielandt's bound for |cov|, sharpened by a few steps of the power method.
func eigenvalueBound(cov *mat.SymDense) float64 {
	p, data := cov.SymmetricDim(), cov.RawSymmetric().Data
	v, next := slices.Repeat([]float64{1}, p), make([]float64, p)
	var bound float64
	for range 6 {
		bound = 0
		for i := range p {
			next[i] = 0
			for j, x := range data[i*p:][:p] {
				next[i] += float64(math.Abs(x) * v[j])
			}
			bound = max(bound, next[i]/v[i])
		}
		if bound == 0 {
			break
		}
		for i := range v {
			v[i] = max(next[i]/bound, 1e-9) // the bound needs a positive vector
		}
	}
	return bound
}

func (p *plan) judge(cutoff float64) (Verdict, error) {
	n := float64(p.grid.N)
	switch {
	case !(cutoff >= 0):
		return Verdict{}, fmt.Errorf("the cutoff %g is not a non-negative number", cutoff)
	case p.grid.N > maxSteps:
		return Verdict{Reason: "n is too large to time the jumps exactly"}, nil
	case p.grid.N <= explicitPerSpan:
		return Verdict{Reason: "there are too few steps to collapse"}, nil
	case p.span <= explicitPerSpan:
		return Verdict{Reason: "the drift is too fast for blocks of several steps"}, nil
	case p.clocks.rate() > fmath.Log(n):
		return Verdict{Reason: "nearly every step holds a jump"}, nil
	case !(cutoff >= headroom*p.radius):
		return Verdict{Reason: "the threshold cuts into the diffusion"}, nil
	}
	return Verdict{OK: true, Work: p.work(cutoff)}, nil
}

// work returns rough nanoseconds for a replicate.
func (p *plan) work(cutoff float64) float64 {
	n, k, observed := float64(p.grid.N), float64(len(p.start)), float64(p.observed)
	jumps := float64(n * p.clocks.rate())
	vectors := min(n, math.FMA(3, jumps, 2*n/float64(p.span)))
	if p.usualDrift > cutoff-p.radius {
		vectors = n
	}
	return math.FMA(vectors+k, p.vectorWork(), math.FMA(100, jumps+k, math.FMA(4*observed, observed, 2000)))
}

// vectorWork returns rough nanoseconds to draw one vector and sum its products.
func (p *plan) vectorWork() float64 {
	entries := len(p.terms) + 3*len(p.start)
	for i := range p.start {
		entries += len(p.noise[i]) + len(p.pull[i]) + sweeps*max(0, len(p.pull[i])-1)
	}
	return math.FMA(0.03, float64(p.observed*p.observed), float64(entries))
}
