package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	pilots    = 4
	pilotTime = 80 * time.Millisecond
)

// Forecast returns a sentence on how long a run would take with the given
// number of workers. It times a moment of work on a few scenarios, spread from
// the cheapest to the dearest, and scales the others by their Cost.
func (p *Plan) Forecast(ctx context.Context, workers int) (string, error) {
	if err := p.validate(); err != nil {
		return "", err
	}
	order := p.byCost()
	var total, longest float64
	for group := range slices.Chunk(order, (len(order)+pilots-1)/pilots) {
		pilot := group[len(group)/2]
		seconds, err := p.time(ctx, pilot)
		if err != nil {
			return "", err
		}
		for _, s := range group {
			width := float64(max(s.Width, 1))
			batch := seconds * s.cost() / pilot.cost() * width
			total += batch * math.Ceil(float64(p.Replicates)/width)
			longest = max(longest, batch)
		}
	}
	workers = defaultWorkers(workers)
	return fmt.Sprintf("A run from the start would take about %s with -workers %d on this machine, or %s of processor time.",
		roughly(max(total/float64(workers), longest)), workers, roughly(total)), nil
}

// time returns the seconds that a replicate of the scenario takes.
func (p *Plan) time(ctx context.Context, s *Scenario) (float64, error) {
	worker, err := s.NewWorker()
	if err != nil {
		return 0, err
	}
	pilot, stop := context.WithCancel(ctx)
	defer stop()
	width, done, started := max(s.Width, 1), 0.0, time.Now()
	for first := 1; time.Since(started) < pilotTime; first += width {
		b := p.NewBatch(s, first, first+width-1)
		b.Progress = func(replicates float64) {
			if done += replicates; time.Since(started) > pilotTime && done > 0 {
				stop()
			}
		}
		if err := worker(pilot, b); err == nil {
			done = float64(first + width - 1)
		} else if ctx.Err() != nil || !errors.Is(err, context.Canceled) {
			return 0, err
		}
	}
	return time.Since(started).Seconds() / done, nil
}

// roughly returns a time to two digits, in a unit that suits it.
func roughly(seconds float64) string {
	value, unit := max(seconds, 0.1), "seconds"
	switch {
	case seconds > 48*3600:
		value, unit = seconds/86400, "days"
	case seconds > 90*60:
		value, unit = seconds/3600, "hours"
	case seconds > 90:
		value, unit = seconds/60, "minutes"
	}
	if value < 10 {
		return fmt.Sprintf("%.1f %s", value, unit)
	}
	return fmt.Sprintf("%.0f %s", value, unit)
}
