package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcstudy/study/report"
)

// IntBetween returns a whole number from lo to hi, or def.
func (v Value) IntBetween(def, lo, hi int64) int64 {
	n := v.Int(def)
	if n < lo || n > hi {
		v.Failf("must be from %s to %s, not %s", report.Count(lo), report.Count(hi), report.Count(n))
		return def
	}
	return n
}

// FloatBetween is Float for a number from lo to hi.
func (v Value) FloatBetween(def, lo, hi float64) float64 {
	x := v.Float(def)
	v.CheckBetween(x, lo, hi)
	return x
}

// CheckBetween records an error unless x, which v stands for, is from lo to hi.
func (v Value) CheckBetween(x, lo, hi float64) {
	if x < lo {
		v.Failf("must be at least %v, not %v", lo, x)
	} else if x > hi {
		v.Failf("must be at most %v, not %v", hi, x)
	}
}

// Positive is Float for a number above zero.
func (v Value) Positive(def float64) float64 {
	x := v.Float(def)
	if x <= 0 {
		v.Failf("must be positive, not %v", x)
	}
	return x
}

// Name returns a required name that can stand in a table and is not yet taken.
func (v Value) Name(taken []string) string {
	name := v.Required().Text("")
	switch {
	case strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl):
		v.Failf("must be one line of text")
	case slices.Contains(taken, name):
		v.Failf("%q is used twice", name)
	}
	return name
}

// Choose returns the option that v names. The first is the default.
func Choose[T fmt.Stringer](v Value, options ...T) T {
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = option.String()
	}
	return options[slices.Index(names, v.Choice(names[0], names...))]
}
