// Package choice holds the rule by which a criterion selects a model, for
// studies and for fits to data alike.
package choice

import "math"

// None is the index that stands for no model.
const None = -1

// Close reports whether two values differ by no more than the error of an
// optimiser's stopping rule and of rounding.
func Close(a, b float64) bool {
	return a == b || math.Abs(a-b) <= 1e-6+1e-15*math.Abs(a)
}

// Least returns the index of the least value. It returns None if any value is
// NaN, or if the least is tied, so that neither the order of the models nor
// rounding ever decides.
//
// Equal values tie. Values that are only [Close] tie if equivalent, which may
// be nil, reports that the two models have the same fit.
func Least(values []float64, equivalent func(i, j int) bool) (best int, tied bool) {
	for i, x := range values {
		if math.IsNaN(x) {
			return None, false
		}
		if x < values[best] {
			best = i
		}
	}
	for i, x := range values {
		if i == best || !Close(values[best], x) {
			continue
		}
		if x == values[best] || equivalent != nil && equivalent(best, i) {
			return None, true
		}
	}
	return best, false
}
