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

// A metric is a quantity measured on each run.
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

// usage holds the metrics of one run, in seconds and bytes.
type usage [numMetrics]float64

// metrics returns the metrics that are compared for the workload.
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

// A trial holds the measurements and conclusions for one workload.
type trial struct {
	workload
	pairs    [][2]usage // each a run of both revisions, back to back
	errs     [2]error   // why a revision cannot run it
	findings [numMetrics]finding
	results  outcome
}

// runs reports whether both revisions can run the workload.
func (t *trial) runs() bool { return t.errs[oldSide] == nil && t.errs[newSide] == nil }

// regressed reports whether any metric is significantly worse.
func (t *trial) regressed() bool {
	return slices.ContainsFunc(t.findings[:], func(f finding) bool { return f.verdict == worse })
}

// A verdict is the decision on one metric of one workload.
type verdict int

const (
	acceptable verdict = iota
	inconclusive
	worse
)

// A finding is a verdict and its evidence.
type finding struct {
	verdict verdict
	change  benchmath.Summary // from old to new in a pair, in percent
}

// A rule says how many samples to take, and how to classify the result.
type rule struct {
	time, memory float64 // the tolerated growth, in percent
	alpha        float64 // the family-wise false-positive rate
	batch        int     // the number of pairs between two looks at the data
}

var fullRule = rule{time: 7, memory: 10, alpha: 0.01, batch: 40}

const (
	quickBatch = 10
	maxBatches = 8    // of one workload
	confidence = 0.95 // of the intervals that are printed, and that decide whether a change is acceptable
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

// classify returns the verdict on one metric. tests is the number of metrics tested over all workloads.
//
// It uses the change within each pair, because a machine's speed drifts by
// more than the tolerance, but little between two consecutive runs.
func (r rule) classify(pairs [][2]usage, m metric, tests int) finding {
	changes := make([]float64, len(pairs))
	for i, p := range pairs {
		changes[i] = 100 * (p[newSide][m]/p[oldSide][m] - 1)
	}
	f := finding{change: summarize(changes, confidence)}
	// Bonferroni's correction counts every possible look at every test. The test is
	// one-sided, so only the lower end of this interval is used.
	strict := summarize(changes, 1-2*r.alpha/float64(tests*maxBatches))
	tolerance := r.tolerance(m)
	switch {
	case f.change.Center > tolerance && strict.Lo > 0:
		f.verdict = worse
	case f.change.Center > tolerance || f.change.Hi > 2*tolerance:
		f.verdict = inconclusive
	}
	return f
}

// priority ranks a trial for further sampling: it is the largest inconclusive change, as a multiple of its
// tolerance. The result is false if the trial needs no more samples, or has reached the limit.
func (r rule) priority(t *trial) (float64, bool) {
	if !t.runs() || t.regressed() || len(t.pairs) >= maxBatches*r.batch {
		return 0, false
	}
	var changes []float64
	for m, f := range t.findings {
		if f.verdict == inconclusive {
			changes = append(changes, f.change.Center/r.tolerance(metric(m)))
		}
	}
	if len(changes) == 0 {
		return 0, false
	}
	return slices.Max(changes), true
}

// sample takes a batch of pairs for every trial. It then takes further batches for the inconclusive
// trial of highest priority, while there is one and timeLeft holds. Until some trial has regressed,
// a change above the tolerance is sampled even when time has run out; otherwise a slow machine would
// pass everything.
func (r rule) sample(trials []*trial, measure func(t *trial, side int) (usage, error), timeLeft func() bool) {
	tests := 0
	for _, t := range trials {
		tests += len(t.metrics())
	}
	for next := trials; ; {
		// Interleaving the trials keeps a burst of noise from falling on one of them.
		for range r.batch {
			for _, t := range next {
				t.addPair(measure)
			}
		}
		var first *trial // the one of highest priority
		var highest float64
		for _, t := range trials {
			if !t.runs() {
				continue
			}
			for _, m := range t.metrics() {
				t.findings[m] = r.classify(t.pairs, m, tests)
			}
			p, ok := r.priority(t)
			if ok && (first == nil || p > highest) {
				first, highest = t, p
			}
		}
		mayFail := highest > 1 && !slices.ContainsFunc(trials, (*trial).regressed)
		if first == nil || (!mayFail && !timeLeft()) {
			return
		}
		next = []*trial{first}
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
