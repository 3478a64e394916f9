package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Without graphicx and longtable, LaTeX can neither shrink a table nor break
// it, so we measure. The page is that of a 10 pt article, the smallest in
// common use, less a margin for error.
const (
	pageWidth  = 343.0 // pt
	pageHeight = 530.0 // pt
	widestCell = 13.0  // em; longer text wraps
	wideGap    = 12.0  // pt between columns, if there is room
	narrowGap  = 5.0
)

type texFont struct {
	command  string
	em, line float64 // pt
	gap      float64 // pt between columns, below which a smaller font looks better
}

var (
	normalFont   = texFont{`\normalsize`, 10, 12, 10}
	smallFont    = texFont{`\small`, 9.25, 11, 8}
	footnoteFont = texFont{`\footnotesize`, 8.5, 9.5, narrowGap}
	scriptFont   = texFont{`\scriptsize`, 7.97, 8, narrowGap}
)

// A texLayout is one way to set a table.
type texLayout struct {
	*Table
	font    texFont
	lifted  int  // the number of leading stubs that become a heading over each group
	stacked bool // standard errors go under their values
	columns []column
	widths  []texWidth
}

// A texWidth holds the widths, in em, of the parts of a column.
type texWidth struct {
	head, value, se float64
	stacked         float64 // of a value over its standard error
}

// layout returns the plainest layout that fits the page. If none does, it
// returns a narrow one, whose columns are set in several panels.
func (t *Table) layout() *texLayout {
	columns, lifted := t.columns(), t.liftable()
	widths := make([]texWidth, len(t.Head))
	for j, c := range t.Head {
		widths[j].head = min(c.ems(), widestCell)
	}
	for _, g := range t.Groups {
		for _, row := range g {
			for j, c := range row {
				w := &widths[j]
				value, se, pad := min(c.ems(), widestCell), c.seCell().ems(), ems(columns[j].padding(c))
				w.value, w.se = max(w.value, value+pad), max(w.se, se)
				w.stacked = max(w.stacked, max(value+ems(")"), se)+pad)
			}
		}
	}
	var l texLayout
	for _, l = range []texLayout{
		{font: normalFont},
		{font: smallFont},
		{font: footnoteFont},
		{font: smallFont, lifted: lifted},
		{font: footnoteFont, lifted: lifted},
		{font: scriptFont, lifted: lifted},
		{font: footnoteFont, lifted: lifted, stacked: true},
	} {
		l.Table, l.columns, l.widths = t, columns, widths
		if panels := l.panels(); len(panels) == 1 && l.gap(panels[0]) >= l.font.gap {
			break
		}
	}
	return &l
}

// liftable counts the leading stubs that are named, and filled only in the
// first row of each group. The last stub always stays.
func (t *Table) liftable() int {
	n := 0
	for n < t.Stubs-1 && t.Head[n].Text != "" && !slices.ContainsFunc(t.Groups, func(g []Row) bool {
		return len(g) > 1 && slices.ContainsFunc(g[1:], func(row Row) bool { return row[n].Text != "" })
	}) {
		n++
	}
	return n
}

// panels shares the columns out among tables that fit, each with all the stubs.
func (l *texLayout) panels() [][]int {
	var stubs []int
	for j := l.lifted; j < l.Stubs; j++ {
		stubs = append(stubs, j)
	}
	var panels [][]int
	panel := slices.Clone(stubs)
	for j := l.Stubs; j < len(l.Head); j++ {
		if panel = append(panel, j); len(panel) > len(stubs)+1 && l.gap(panel) < narrowGap {
			panels = append(panels, panel[:len(panel)-1])
			panel = append(slices.Clone(stubs), j)
		}
	}
	return append(panels, panel)
}

// gap returns the space, in pt, that the page leaves between the columns of a panel.
func (l *texLayout) gap(panel []int) float64 {
	room := pageWidth
	for _, j := range panel {
		room -= l.font.em * max(l.widths[j].head, l.body(j))
	}
	return min(room/float64(max(len(panel)-1, 1)), wideGap)
}

// body returns the width in em of column j without its heading.
func (l *texLayout) body(j int) float64 {
	switch w := l.widths[j]; {
	case l.beside(j):
		return w.value + l.columns[j].seSpace() + w.se
	case l.columns[j].se:
		return w.stacked
	default:
		return w.value
	}
}

// beside reports whether column j has a second column for its standard errors.
func (l *texLayout) beside(j int) bool { return l.columns[j].se && !l.stacked }

// seSpace returns the space in em before a standard error, into which a star hangs.
func (col column) seSpace() float64 {
	if col.star {
		return 0.5
	}
	return 0.25
}

// ems estimates the width of the cell's value.
func (c Cell) ems() float64 {
	if c.Math != "" {
		width := ems(c.Text)
		if strings.Contains(c.Math, `\times`) {
			width += 1.3
		}
		return width + 0.6*float64(strings.Count(c.Math, "^"))
	}
	if c.Star || c.indented() {
		return ems(c.Text) + 0.5
	}
	return ems(c.Text)
}

// seCell returns the standard error in its parentheses, as a cell of its own.
func (c Cell) seCell() Cell {
	if c.SE == "" {
		return Cell{}
	}
	se := Text("(" + c.SE + ")")
	if _, err := strconv.ParseFloat(c.SE, 64); err == nil {
		se.Math = "(" + texNumber(c.SE) + ")"
	}
	return se
}

// lines estimates the lines that text of one width takes in a column of another.
func lines(width, column float64) float64 {
	if width <= column {
		return 1
	}
	return math.Ceil(1.15 * width / column)
}
