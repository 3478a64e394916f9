package report

import "strings"

// A column holds what a writer must know to line up the digits of its cells.
type column struct {
	decimals int  // the most that a value has
	se, star bool // whether any cell has one
}

func (t *Table) columns() []column {
	columns := make([]column, len(t.Head))
	for _, g := range t.Groups {
		for _, row := range g {
			for j := t.Stubs; j < len(row); j++ {
				c, col := row[j], &columns[j]
				n, _ := c.decimals()
				*col = column{max(col.decimals, n), col.se || c.SE != "", col.star || c.Star}
			}
		}
	}
	return columns
}

// decimals counts the digits after the point. It reports false unless the cell
// is a number without an exponent.
func (c Cell) decimals() (int, bool) {
	if c.Math == "" || strings.Trim(c.Math, "<-.0123456789") != "" {
		return 0, false
	}
	_, fraction, _ := strings.Cut(c.Math, ".")
	return len(fraction), true
}

// padding returns the characters whose room must follow c to put its decimal
// point under the others.
func (col column) padding(c Cell) string {
	n, ok := c.decimals()
	switch {
	case !ok || n >= col.decimals:
		return ""
	case n == 0:
		return "." + strings.Repeat("0", col.decimals)
	}
	return strings.Repeat("0", col.decimals-n)
}

// indented reports whether a label belongs under the one above it.
func (c Cell) indented() bool { return strings.HasPrefix(c.Text, " ") }

// apart reports whether space precedes group i. Single rows need none.
func (t *Table) apart(i int) bool { return i > 0 && len(t.Groups[i])+len(t.Groups[i-1]) > 2 }
