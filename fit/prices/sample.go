package prices

import (
	"context"
	"math"
	"time"
)

// longestSilence is the longest that all series may be silent within a session, unless
// the rows are sparser than that or a gap is set.
const longestSilence = 30 * time.Minute

// A session is a stretch of time with no gap.
type session struct{ first, last int64 }

// sample returns the latest value of each series at each multiple of f.Every.
func (f *file) sample(ctx context.Context, tracks []*frame) (*frame, gapTest, error) {
	every := f.axis.ticks(f.Every)
	f.summary.Step = f.axis.length(every)
	var steps distribution
	eachStep(tracks, func(from, to int64) { steps.add(to - from) })
	step := steps.median()
	longest := f.longestStep(step, max(f.axis.ticks(longestSilence), 5*min(step, maxTicks/5)))

	start := newCursor(tracks).next()
	sessions := []session{{start, start}}
	var span int64
	eachStep(tracks, func(from, to int64) {
		if to-from > longest {
			sessions = append(sessions, session{first: to})
		} else {
			span += to - from
		}
		sessions[len(sessions)-1].last = to
	})
	points := span / every
	if points > 1e6+10*int64(steps.n) {
		return nil, nil, f.errorf("every = %q would make %d rows out of %d times; choose a longer step",
			f.Every, points, steps.n+1)
	}

	rows, c := &frame{p: len(f.series)}, newCursor(tracks)
	latest, seen := make([]float64, rows.p), make([]int64, rows.p)
	opens := make(map[int64]bool)
	for _, s := range sessions {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		for k := range seen {
			seen[k] = math.MinInt64
		}
		open := false
		for t := s.first + (every-s.first%every)%every; t <= s.last; t += every {
			c.advance(t, latest, seen)
			if !open {
				open = allSince(seen, s.first)
				if !open {
					continue
				}
				opens[t] = true
			}
			row := rows.add(stamp{time: t})
			for k, x := range latest {
				row[k] = x
				// A series that has stopped trading is not known to be flat.
				if t-seen[k] > max(longest, every) {
					row[k] = math.NaN()
				}
			}
		}
	}
	if rows.n == len(opens) {
		return nil, nil, f.errorf("no session has two points of the grid at which all series have traded; "+
			"choose a shorter every, or a longer gap than %s, in [data]", f.axis.length(longest))
	}
	if n := len(sessions) - len(opens); n > 0 {
		f.summary.remark("Sessions left out, as they end before all series have traded at a point of the grid: "+
			"%d of %d.", n, len(sessions))
	}
	return rows, func(_, to int64) bool { return opens[to] }, nil
}

// eachStep calls visit with each pair of distinct times that follow each other.
// Rows with no values, as some files have through the night, do not count.
func eachStep(tracks []*frame, visit func(from, to int64)) {
	c := newCursor(tracks)
	var from int64
	started := false
	for now := c.next(); now != never; now = c.next() {
		if !c.advance(now, nil, nil) {
			continue
		}
		if started {
			visit(from, now)
		}
		from, started = now, true
	}
}

// advance passes the rows up to a time, and reports whether any held a value.
// Unless latest is nil, it notes the last value of each series and its time.
func (c *cursor) advance(until int64, latest []float64, seen []int64) (traded bool) {
	for k := range c.times {
		for c.times[k] <= until {
			row, s := c.take(k)
			for j, x := range row {
				if math.IsNaN(x) {
					continue
				}
				traded = true
				if latest != nil {
					// There is one track of all series, or one for each.
					latest[k+j], seen[k+j] = x, s.time
				}
			}
		}
	}
	return traded
}

func allSince(times []int64, since int64) bool {
	for _, t := range times {
		if t < since {
			return false
		}
	}
	return true
}
