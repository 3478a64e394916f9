package prices

import (
	"math"
	"slices"

	"mcstudy/internal/fmath"
)

// shortestPadding is the fewest flat increments in a row that may be padding.
const shortestPadding = 20

// A stretch is increments in which no series moves.
type stretch struct {
	first, n int
	resumes  bool // the next increment starts where this stretch ends
}

// increments replaces the rows by the increments that count as data.
func (f *file) increments(rows *frame, isGap gapTest) error {
	if err := f.checkPresent(rows); err != nil {
		return err
	}
	if f.Values == Levels && looksLikePrices(rows) {
		f.summary.remark(`The values look like prices, but are differenced as they are. ` +
			`Set values = "prices" in [data] to take logarithms first.`)
	}
	summary := &f.summary
	var (
		long      []stretch // those that may be padding
		flat      stretch   // the current one
		stretches int       // of any length
		out       int       // increments written
		moves     int       // those in which some series moves
	)
	endStretch := func(resumes bool) {
		flat.resumes = resumes
		if flat.n >= shortestPadding {
			long = append(long, flat)
		}
		stretches += min(flat.n, 1)
		flat.n = 0
	}
	first, from := 1, rows.time(0)
	if f.Values == Increments {
		first = 0
	}
	joined := false // to the last increment that was kept
	for i := first; i < rows.n; i++ {
		s := *rows.stamp(i)
		gap := i > 0 && isGap(from, s.time)
		from = s.time
		if gap {
			summary.Gaps++
			joined = false
			continue
		}
		// Row out is at most row i-1, which no later increment needs.
		dx, size := rows.row(out), 0.0
		if f.Values == Increments {
			for k, x := range rows.row(i) {
				dx[k] = x
				size += math.Abs(x)
			}
		} else {
			before := rows.row(i - 1)
			for k, x := range rows.row(i) {
				dx[k] = x - before[k]
				size += math.Abs(dx[k])
			}
		}
		switch {
		case math.IsNaN(size):
			summary.Missing++
			joined = false
			continue
		case size > 0:
			moves++
			endStretch(joined)
		case flat.n == 0:
			flat = stretch{first: out, n: 1}
		default:
			flat.n++
		}
		*rows.stamp(out) = s
		out, joined = out+1, true
	}
	endStretch(false)
	rows.n = out
	switch {
	case out == 0:
		return f.errorf("the file gives no increments (rows: %d, increments across gaps: %d, with missing values: %d)",
			summary.Rows, summary.Gaps, summary.Missing)
	case moves == 0:
		return f.errorf("no series ever moves")
	}
	if f.Values == Increments && summary.Gaps > 0 {
		summary.remark(`The first increment after each gap is left out, as it may span the gap. ` +
			`Set time = "none" in [data] to keep them.`)
	}
	if f.Values != Increments && summary.Gaps > 10 && 5*summary.Gaps > out {
		summary.remark("Many increments span more than one step, and are left out as gaps. " +
			"To keep those within a day, set gap or every in [data].")
	}
	// Thin markets stand still by chance. Padding is a stretch that the chance
	// of standing still would give in fewer than one file in a hundred.
	still := float64(stretches) / float64(moves+2)
	shortest := fmath.Log(100*float64(stretches+1)) / -fmath.Log(still)
	f.dropPadding(rows, slices.DeleteFunc(long, func(s stretch) bool { return float64(s.n) < shortest }))
	if rows.n == 0 {
		return f.errorf("the series move only after long stretches in which they are all flat")
	}
	return nil
}

// dropPadding also drops the move that ends a stretch, which spans all of it.
func (f *file) dropPadding(rows *frame, padding []stretch) {
	if len(padding) == 0 {
		return
	}
	out := padding[0].first
	for k, s := range padding {
		from, until := s.first+s.n, rows.n
		f.summary.Padded += s.n
		if s.resumes {
			f.summary.Gaps++
			from++
		}
		if k+1 < len(padding) {
			until = padding[k+1].first
		}
		for i := from; i < until; i++ {
			rows.move(out, i)
			out++
		}
	}
	rows.n = out
}

// checkPresent names a series that has no values at all.
func (f *file) checkPresent(rows *frame) error {
	for k, name := range f.series {
		i := 0
		for i < rows.n && math.IsNaN(rows.row(i)[k]) {
			i++
		}
		if i == rows.n {
			return f.errorf("every value of %s is missing", name)
		}
	}
	return nil
}

// looksLikePrices reports whether all series are positive, and some too large
// to be the logarithm of a price.
func looksLikePrices(rows *frame) bool {
	large := false
	for i := 0; i < rows.n; i += stride(rows.n) {
		for _, x := range rows.row(i) {
			if x <= 0 {
				return false
			}
			large = large || x > 15
		}
	}
	return large
}
