package figure

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"mcstudy/study/report"
)

// An Axis is one dimension of a panel. Its range covers the panel's data.
type Axis struct {
	Label string
	Log   bool

	// Ticks, if set, are the only places to label. Some lose their labels
	// if those would touch.
	Ticks []Tick

	// Include are values that the range must cover as well.
	Include []float64
}

// A Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Categories returns an axis with a name at each of 0, 1, 2 and so on.
func Categories(label string, names []string) Axis {
	a := Axis{Label: label, Include: []float64{-0.5, float64(len(names)) - 0.5}}
	for i, name := range names {
		a.Ticks = append(a.Ticks, Tick{float64(i), name})
	}
	return a
}

// shows reports whether v can be plotted on the axis.
func (a *Axis) shows(v float64) bool { return math.Abs(v) < 1e300 && (!a.Log || v > 0) }

// apply sets the label, range and ticks of a panel's axis, whose length is about length. The range covers the values,
// and is extended at each end by the fraction pad.
func (a *Axis) apply(to *plot.Axis, values []float64, pad float64, length vg.Length, vertical bool) {
	values = slices.DeleteFunc(slices.Concat(values, a.Include), func(v float64) bool { return !a.shows(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	lo, hi := slices.Min(values), slices.Max(values)
	if a.Log {
		lo, hi = math.Log10(lo), math.Log10(hi)
	}
	room := pad * (hi - lo)
	if hi-lo <= 1e-9*math.Abs(hi) {
		room = max(math.Abs(hi)/10, 0.01)
	}
	to.Label.Text = a.Label
	to.Min, to.Max = lo-room, hi+room

	ticks := a.Ticks
	if ticks == nil {
		ticks = roundTicks(to.Min, to.Max, a.Log)
	}
	if a.Log {
		to.Scale = plot.LogScale{}
		to.Min, to.Max = math.Pow(10, to.Min), math.Pow(10, to.Max)
	}
	to.Tick.Marker = thinLabels(to, ticks, length, vertical)
}

// thinLabels returns the ticks in order, without each label that would touch the one before it.
func thinLabels(axis *plot.Axis, ticks []Tick, length vg.Length, vertical bool) plot.ConstantTicks {
	var marks plot.ConstantTicks
	labelEnd := vg.Length(math.Inf(-1)) // of the last label kept
	for _, t := range slices.SortedFunc(slices.Values(ticks), func(a, b Tick) int { return cmp.Compare(a.At, b.At) }) {
		half := textWidth(t.Label, tickSize)/2 + 2
		if vertical {
			half = tickSize / 2
		}
		at := length * vg.Length(axis.Norm(t.At))
		if at-half >= labelEnd {
			labelEnd = at + half
		} else {
			t.Label = ""
		}
		marks = append(marks, plot.Tick{Value: t.At, Label: t.Label})
	}
	return marks
}

// roundTicks returns three to six ticks at multiples of 1, 2 or 5 times a power
// of ten. On a log scale, lo and hi are exponents. The library's own ticks
// often miss zero, and print 1e+06.
func roundTicks(lo, hi float64, log bool) []Tick {
	rough := (hi - lo) / 6
	power := math.Floor(math.Log10(rough))
	step := math.Pow(10, power)
	for _, multiple := range []float64{1, 2, 5, 10} {
		if multiple*step >= rough {
			step *= multiple
			break
		}
	}
	if log && hi-lo >= 2 {
		step = math.Ceil(step)
	} else if log {
		return roundTicks(math.Pow(10, lo), math.Pow(10, hi), false)
	}
	var ticks []Tick
	for i := math.Ceil(lo / step); i*step <= hi && len(ticks) < 10; i++ {
		v := i*step + 0 // Adding zero turns -0 into 0.
		if log {
			v = math.Pow(10, v)
		}
		ticks = append(ticks, Tick{v, tickLabel(v)})
	}
	return ticks
}

// tickLabel formats v without the rounding error of its computation, and with a true minus sign.
func tickLabel(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 10, 64), 64)
	return strings.Replace(report.Level(rounded).Text, "-", "−", 1)
}
