package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A machine simulates noisy measurements. Its speed flips between two levels 40%
// apart, each run has 5% noise of its own, one in twenty is held up, and the
// second run of a pair gains 3% from the first.
type machine struct {
	random *rand.Rand
	busy   bool
	runs   int
	growth func(workload string, m metric) float64 // of the new revision, as a factor
}

func (c *machine) measure(t *trial, side int) (usage, error) {
	if c.random.Float64() < 0.03 {
		c.busy = !c.busy
	}
	seconds := math.Exp(0.05 * c.random.NormFloat64())
	if c.busy {
		seconds *= 1.4
	}
	if c.random.Float64() < 0.05 {
		seconds *= 1 + c.random.Float64()
	}
	c.runs++
	if c.runs%2 == 0 {
		seconds *= 0.97
	}
	u := usage{cpuTime: seconds, wallTime: seconds, memory: math.Exp(0.03 * c.random.NormFloat64())}
	if side == newSide {
		for m := range numMetrics {
			u[m] *= c.growth(t.name, m)
		}
	}
	return u, nil
}

func quickRule() rule {
	r := fullRule
	r.batch = quickBatch
	return r
}

func newTrials() (trials []*trial) {
	for _, w := range workloads {
		trials = append(trials, &trial{workload: w})
	}
	return trials
}

// regressions counts the quick comparisons that find something worse, when one
// metric of one workload grows by a factor.
func regressions(comparisons int, name string, grown metric, factor float64) (count int) {
	const runsInBudget = 300 // 45 s at 0.15 s each
	random := rand.New(rand.NewPCG(1, 2))
	for range comparisons {
		c := machine{random: random, growth: func(workload string, m metric) float64 {
			if workload == name && m == grown {
				return factor
			}
			return 1
		}}
		trials := newTrials()
		quickRule().sample(trials, c.measure, func() bool { return c.runs < runsInBudget })
		if slices.ContainsFunc(trials, (*trial).regressed) {
			count++
		}
	}
	return count
}

func TestFalseAlarmsAndPower(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const comparisons = 500
	for _, c := range []struct {
		name, workload string
		metric         metric
		factor         float64
		least, most    int
	}{
		{"identical", "Euler", cpuTime, 1, 0, comparisons / 100},
		{"faster", "Euler", cpuTime, 0.7, 0, comparisons / 100},
		{"2% slower", "Euler", cpuTime, 1.02, 0, comparisons / 100},
		{"15% slower", "Tiny", cpuTime, 1.15, comparisons * 95 / 100, comparisons},
		{"15% worse scaling", "Parallel", wallTime, 1.15, comparisons * 95 / 100, comparisons},
		{"20% more memory", "Report", memory, 1.2, comparisons * 95 / 100, comparisons},
	} {
		if c.metric == memory && !measuresMemory {
			continue
		}
		got := regressions(comparisons, c.workload, c.metric, c.factor)
		t.Logf("%s: %d of %d fail", c.name, got, comparisons)
		if got < c.least || got > c.most {
			t.Errorf("%s: want %d to %d", c.name, c.least, c.most)
		}
	}
}

// Where noise swamps the tolerance, only the correction stops false alarms.
func TestFalseAlarmsUnderAnyNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const comparisons = 200
	random := rand.New(rand.NewPCG(3, 4))
	wild := func(*trial, int) (u usage, _ error) {
		for m := range u {
			u[m] = random.ExpFloat64()
		}
		return u, nil
	}
	alarms := 0
	for range comparisons {
		trials := newTrials()
		quickRule().sample(trials, wild, func() bool { return true })
		if slices.ContainsFunc(trials, (*trial).regressed) {
			alarms++
		}
	}
	// At a rate of 1%, more than 7 in 200 has a chance of 0.001.
	if alarms > 7 {
		t.Errorf("%d false alarms in %d comparisons", alarms, comparisons)
	}
}

func TestOnlyInconclusiveTrialsAreSampledAgain(t *testing.T) {
	for _, timeLeft := range []bool{true, false} {
		trials := newTrials()
		var order []int
		quickRule().sample(trials, func(t *trial, side int) (usage, error) {
			switch {
			case t == trials[0]:
				order = append(order, side)
			case t == trials[1] && side == newSide:
				return usage{1.15, 1, 1}, nil
			case t == trials[2] && side == newSide:
				return usage{}, errors.New("crashed")
			case t == trials[3] && side == newSide:
				return usage{0.7 + 0.6*float64(len(t.pairs)%2), 1, 1}, nil
			}
			return usage{1, 1, 1}, nil
		}, func() bool { return timeLeft })

		if len(order) != 2*quickBatch || !slices.Equal(order[:6], []int{0, 1, 1, 0, 0, 1}) {
			t.Errorf("a clear workload ran in the order %v", order)
		}
		// Ten slow pairs in a row have a probability of 1/1024, which is not significant after the correction.
		slow := trials[1]
		if len(slow.pairs) != 2*quickBatch || slow.findings[cpuTime].verdict != worse {
			t.Errorf("the slow workload has %d pairs and %+v", len(slow.pairs), slow.findings[cpuTime])
		}
		pairs := quickBatch
		if timeLeft {
			pairs *= maxBatches
		}
		noisy := trials[3]
		if len(noisy.pairs) != pairs || noisy.findings[cpuTime].verdict != inconclusive {
			t.Errorf("the noisy workload has %d pairs and %+v", len(noisy.pairs), noisy.findings[cpuTime])
		}
		broken := trials[2]
		if broken.errs[newSide] == nil || broken.errs[oldSide] != nil || len(broken.pairs) > 0 {
			t.Errorf("the broken workload has %d pairs and errors %v", len(broken.pairs), broken.errs)
		}
	}
}
