package datafile

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

// FuzzRead checks that any bytes give a sound result or an *Error.
func FuzzRead(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	for _, text := range matrices {
		f.Add(text)
	}
	for text := range faults {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		succeeded := func(err error) bool {
			if _, ok := errors.AsType[*Error](err); err != nil && !ok {
				t.Fatalf("%v is not an *Error", err)
			}
			return err == nil
		}
		if table, err := read(text, "a", "b"); succeeded(err) {
			for _, column := range table.Numbers {
				infinite := slices.ContainsFunc(column, func(x float64) bool { return math.IsInf(x, 0) })
				if len(column) != len(table.Lines) || infinite {
					t.Errorf("column %v on lines %v", column, table.Lines)
				}
			}
		}
		if s, err := ReadCovariance("cov.csv", strings.NewReader(text), []string{"a", "b"}); succeeded(err) {
			if s.At(0, 0) <= 0 || s.At(1, 1) <= 0 || math.IsNaN(s.At(0, 1)) || math.IsInf(s.At(0, 1), 0) {
				t.Errorf("matrix %v", s)
			}
		}
	})
}
