package study

import (
	"cmp"
	"iter"
	"slices"

	"mcstudy/study/report"
)

// MaxCells is the largest grid that a study may have.
const MaxCells = 100_000

// An Axis is one setting of a design, with the values that it takes.
type Axis struct {
	Name   string
	Levels []Level
}

// A Level is one value of an axis: a word if Word is set, otherwise a number.
type Level struct {
	Number float64
	Word   string
}

// Numbers returns an axis of numbers.
func Numbers(name string, values ...float64) Axis {
	a := Axis{Name: name, Levels: make([]Level, len(values))}
	for i, v := range values {
		a.Levels[i].Number = v
	}
	return a
}

func (l Level) cell() report.Cell {
	if l.Word != "" {
		return report.Text(l.Word)
	}
	return report.Level(l.Number)
}

// String returns the level as it would be typed.
func (l Level) String() string { return l.cell().Text }

// Ordered returns the indices of the levels by increasing number. If there are
// more than most, it spreads so many among them, the ends included.
func (a Axis) Ordered(most int) []int {
	all := make([]int, len(a.Levels))
	for i := range all {
		all[i] = i
	}
	slices.SortStableFunc(all, func(i, j int) int { return cmp.Compare(a.Levels[i].Number, a.Levels[j].Number) })
	if len(all) <= most {
		return all
	}
	spread := make([]int, most)
	for i := range spread {
		spread[i] = all[i*(len(all)-1)/max(most-1, 1)]
	}
	return spread
}

// A Point of a grid holds the index of a level for each axis.
type Point []int

// With returns a copy of the point with another level on one axis.
func (p Point) With(axis, level int) Point {
	p = slices.Clone(p)
	p[axis] = level
	return p
}

// A Grid is all combinations of the levels of its axes.
type Grid []Axis

// Size returns the number of points, as a float64 so that it cannot overflow.
func (g Grid) Size() float64 {
	size := 1.0
	for _, a := range g {
		size *= float64(len(a.Levels))
	}
	return size
}

// Points yields each point, with the last axis varying fastest.
func (g Grid) Points() iter.Seq[Point] {
	return func(yield func(Point) bool) {
		p := make(Point, len(g))
		for range int(g.Size()) {
			if !yield(slices.Clone(p)) {
				return
			}
			for i := len(g) - 1; i >= 0; i-- {
				if p[i]++; p[i] < len(g[i].Levels) {
					break
				}
				p[i] = 0
			}
		}
	}
}

// At returns the level of an axis at a point.
func (g Grid) At(p Point, axis int) Level { return g[axis].Levels[p[axis]] }

// Varying returns the indices of the axes that have several levels.
func (g Grid) Varying() []int {
	var axes []int
	for i, a := range g {
		if len(a.Levels) > 1 {
			axes = append(axes, i)
		}
	}
	return axes
}

// Describe names a point by the axes that vary, or by the first axis if none
// does: "n = 5e4, D = 10".
func (g Grid) Describe(p Point) string {
	axes := g.Varying()
	if len(axes) == 0 && len(g) > 0 {
		axes = []int{0}
	}
	return g.DescribeAxes(p, axes...)
}

// DescribeAxes names a point by the given axes.
func (g Grid) DescribeAxes(p Point, axes ...int) string {
	s := ""
	for i, a := range axes {
		if i > 0 {
			s += ", "
		}
		s += g[a].Name + " = " + g.At(p, a).String()
	}
	return s
}
