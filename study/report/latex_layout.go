package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Without graphicx and longtable, LaTeX can neither shrink a table nor break
// it, so this file estimates sizes itself. The page is the text block of a 10 pt
// article, the smallest in common use, less a margin for error.
const (
	pageWidth  = 343.0 // pt
	pageHeight = 530.0 // pt
	widestCell = 13.0  // em; longer text wraps
	wideGap    = 12.0  // pt between columns, if there is room
	narrowGap  = 5.0   // pt between columns, at the least
)

type texFont struct {
	command  string
	em, line float64 // the width of an em and the height of a line, in pt
	gap      float64 // pt between columns, below which a smaller font looks better
}

var (
	normalFont   = texFont{command: `\normalsize`, em: 10, line: 12, gap: 10}
	smallFont    = texFont{command: `\small`, em: 9.25, line: 11, gap: 8}
	footnoteFont = texFont{command: `\footnotesize`, em: 8.5, line: 9.5, gap: narrowGap}
	scriptFont   = texFont{command: `\scriptsize`, em: 7.97, line: 8, gap: narrowGap}
)

// A texLayout is a table with one choice of font and arrangement.
type texLayout struct {
	*Table
	font         texFont
	headingStubs int  // the number of leading stubs that become a heading over each group
	stacked      bool // standard errors go under their values
	columns      []column
	widths       []texWidth
}

// A texWidth holds the widths, in em, of the parts of a column.
type texWidth struct {
	head, value, se float64
	stacked         float64 // of a value over its standard error
}

// layout returns the simplest layout that fits the page. If none does, it
// returns the last one tried, whose columns are split into several panels.
func (t *Table) layout() *texLayout {
	columns := t.columns()
	widths := t.texWidths(columns)
	settings := t.settingStubs()
	var l texLayout
	for _, l = range []texLayout{
		{font: normalFont},
		{font: smallFont},
		{font: footnoteFont},
		{font: smallFont, headingStubs: settings},
		{font: footnoteFont, headingStubs: settings},
		{font: scriptFont, headingStubs: settings},
		{font: footnoteFont, headingStubs: settings, stacked: true},
	} {
		l.Table = t
		l.columns = columns
		l.widths = widths
		panels := l.panels()
		if len(panels) == 1 && l.gap(panels[0]) >= l.font.gap {
			break
		}
	}
	return &l
}

// texWidths estimates the widths of each column.
func (t *Table) texWidths(columns []column) []texWidth {
	widths := make([]texWidth, len(t.Head))
	for j, c := range t.Head {
		widths[j].head = min(c.ems(), widestCell)
	}
	for _, g := range t.Groups {
		for _, row := range g {
			for j, c := range row {
				value := min(c.ems(), widestCell)
				se := c.seCell().ems()
				pad := ems(columns[j].padding(c))
				w := &widths[j]
				w.value = max(w.value, value+pad)
				w.se = max(w.se, se)
				w.stacked = max(w.stacked, max(value+ems(")"), se)+pad)
			}
		}
	}
	return widths
}

// settingStubs counts the leading label columns that could become headings over the groups: those that have a name
// and are filled only in the first row of each group. The last label column never counts.
func (t *Table) settingStubs() int {
	n := 0
	for n < t.Stubs-1 && t.Head[n].Text != "" && t.onlyInFirstRows(n) {
		n++
	}
	return n
}

// onlyInFirstRows reports whether column j is empty below the first row of every group.
func (t *Table) onlyInFirstRows(j int) bool {
	for _, g := range t.Groups {
		for r, row := range g {
			if r > 0 && row[j].Text != "" {
				return false
			}
		}
	}
	return true
}

// panels splits the columns into sets that each fit the page. Every set repeats the label columns.
func (l *texLayout) panels() [][]int {
	var stubs []int
	for j := l.headingStubs; j < l.Stubs; j++ {
		stubs = append(stubs, j)
	}
	var panels [][]int
	panel := slices.Clone(stubs)
	for j := l.Stubs; j < len(l.Head); j++ {
		panel = append(panel, j)
		if len(panel) > len(stubs)+1 && l.gap(panel) < narrowGap {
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
		room -= l.font.em * max(l.widths[j].head, l.bodyWidth(j))
	}
	return min(room/float64(max(len(panel)-1, 1)), wideGap)
}

// bodyWidth returns the width in em of column j without its heading.
func (l *texLayout) bodyWidth(j int) float64 {
	w := l.widths[j]
	switch {
	case l.seBeside(j):
		return w.value + l.columns[j].seSpace() + w.se
	case l.columns[j].se:
		return w.stacked
	default:
		return w.value
	}
}

// seBeside reports whether column j has a second column for its standard errors.
func (l *texLayout) seBeside(j int) bool { return l.columns[j].se && !l.stacked }

// seSpace returns the space in em before a standard error. It leaves room for the value's asterisk.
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

// lines estimates how many lines text of the given width takes in a column. It allows 15% for ragged line ends.
func lines(width, column float64) float64 {
	if width <= column {
		return 1
	}
	return math.Ceil(1.15 * width / column)
}
