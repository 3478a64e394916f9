package report

import "strings"

// A column holds what a writer must know to line up the digits of its cells.
type column struct {
	decimals int  // the largest number of decimals among its values
	se, star bool // whether any cell has a standard error, or an asterisk
}

// columns returns the alignment data of each column. Label columns get the zero value.
func (t *Table) columns() []column {
	columns := make([]column, len(t.Head))
	for _, g := range t.Groups {
		for _, row := range g {
			for j := t.Stubs; j < len(row); j++ {
				decimals, _ := row[j].decimals()
				col := &columns[j]
				col.decimals = max(col.decimals, decimals)
				col.se = col.se || row[j].SE != ""
				col.star = col.star || row[j].Star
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

// padding returns a string as wide as the space that must follow c to align its
// decimal point with the others in the column.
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

// apart reports whether a blank line precedes group i. There is none between two groups of one row each.
func (t *Table) apart(i int) bool { return i > 0 && len(t.Groups[i])+len(t.Groups[i-1]) > 2 }
