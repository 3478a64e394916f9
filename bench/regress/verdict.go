package main

import (
	"slices"

	"golang.org/x/perf/benchmath"
)

// The two revisions, as indices.
const (
	oldSide = iota
	newSide
)

var sideNames = [2]string{"old", "new"}

// A metric is something measured of a run.
type metric int

const (
	cpuTime metric = iota
	wallTime
	memory
	numMetrics
)

var (
	metricNames = [numMetrics]string{"CPU time", "wall time", "peak memory"}
	metricUnits = [numMetrics]string{"cpu-sec/op", "sec/op", "peak-RSS-B/op"}
)

// usage is what one run took, in seconds and bytes.
type usage [numMetrics]float64

// metrics returns those by which the workload is judged.
func (w workload) metrics() []metric {
	m := []metric{cpuTime}
	if w.parallel {
		m = append(m, wallTime)
	}
	if measuresMemory {
		m = append(m, memory)
	}
	return m
}

// A trial is what is known so far of one workload.
type trial struct {
	workload
	pairs    [][2]usage // each a run of both revisions, back to back
	errs     [2]error   // why a revision cannot run it
	findings [numMetrics]finding
	results  outcome
}

func (t *trial) runs() bool { return t.errs[oldSide] == nil && t.errs[newSide] == nil }

func (t *trial) convicted() bool {
	return slices.ContainsFunc(t.findings[:], func(f finding) bool { return f.verdict == worse })
}

// A verdict is the decision on one metric of one workload.
type verdict int

const (
	cleared verdict = iota
	suspect
	worse
)

// A finding is a verdict and its evidence.
type finding struct {
	verdict verdict
	change  benchmath.Summary // from old to new in a pair, in percent
}

// A rule says how many samples to take, and how to judge them.
type rule struct {
	time, memory float64 // the tolerated growth, in percent
	alpha        float64 // the greatest chance of any false conviction
	batch        int     // the pairs between one judgement and the next
}

var fullRule = rule{time: 7, memory: 10, alpha: 0.01, batch: 40}

const (
	quickBatch = 10
	maxBatches = 8    // of one workload
	confidence = 0.95 // of the intervals that are printed, and that clear a workload
)

func (r rule) tolerance(m metric) float64 {
	if m == memory {
		return r.memory
	}
	return r.time
}

// summarize returns the median and its distribution-free interval. It sorts values.
func summarize(values []float64, confidence float64) benchmath.Summary {
	return benchmath.AssumeNothing.Summary(benchmath.NewSample(values, &benchmath.DefaultThresholds), confidence)
}

// judge decides on one metric, which is one of so many tests in all.
//
// It looks at the change within each pair, since a machine's speed wanders by
// more than the tolerance but is much the same for two runs in a row.
func (r rule) judge(pairs [][2]usage, m metric, tests int) finding {
	changes := make([]float64, len(pairs))
	for i, p := range pairs {
		changes[i] = 100 * (p[newSide][m]/p[oldSide][m] - 1)
	}
	f := finding{change: summarize(changes, confidence)}
	// Bonferroni's correction covers every look at every test, whichever are
	// taken. Only the lower end of the interval can convict.
	strict := summarize(changes, 1-2*r.alpha/float64(tests*maxBatches))
	switch tolerance := r.tolerance(m); {
	case f.change.Center > tolerance && strict.Lo > 0:
		f.verdict = worse
	case f.change.Center > tolerance || f.change.Hi > 2*tolerance:
		f.verdict = suspect
	}
	return f
}

// suspicion ranks the trials that need more samples by their greatest doubtful
// change, in tolerances. It returns false for one that needs or may have no more.
func (r rule) suspicion(t *trial) (float64, bool) {
	if !t.runs() || t.convicted() || len(t.pairs) >= maxBatches*r.batch {
		return 0, false
	}
	var doubts []float64
	for m, f := range t.findings {
		if f.verdict == suspect {
			doubts = append(doubts, f.change.Center/r.tolerance(metric(m)))
		}
	}
	if len(doubts) == 0 {
		return 0, false
	}
	return slices.Max(doubts), true
}

// examine takes a batch of pairs of every trial, and then more of the likeliest
// suspect for as long as there is one and timeLeft holds. Until one is
// convicted, a change that stands beyond the tolerance is pursued whatever the
// time, or else a slow machine would pass everything.
func (r rule) examine(trials []*trial, measure func(t *trial, side int) (usage, error), timeLeft func() bool) {
	tests := 0
	for _, t := range trials {
		tests += len(t.metrics())
	}
	for next := trials; ; {
		// Taking turns spreads each trial's pairs over any burst of noise.
		for range r.batch {
			for _, t := range next {
				t.addPair(measure)
			}
		}
		var likeliest *trial
		var most float64
		for _, t := range trials {
			if !t.runs() {
				continue
			}
			for _, m := range t.metrics() {
				t.findings[m] = r.judge(t.pairs, m, tests)
			}
			if s, ok := r.suspicion(t); ok && (likeliest == nil || s > most) {
				likeliest, most = t, s
			}
		}
		decisive := most > 1 && !slices.ContainsFunc(trials, (*trial).convicted)
		if likeliest == nil || (!decisive && !timeLeft()) {
			return
		}
		next = []*trial{likeliest}
	}
}

// addPair runs both revisions, in the opposite order to the last time.
func (t *trial) addPair(measure func(t *trial, side int) (usage, error)) {
	if !t.runs() {
		return
	}
	var pair [2]usage
	for turn := range pair {
		side := (len(t.pairs) + turn) % 2
		pair[side], t.errs[side] = measure(t, side)
	}
	if t.runs() {
		t.pairs = append(t.pairs, pair)
	}
}
