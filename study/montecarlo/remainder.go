package montecarlo

import "math"

// WithRemainder lists the models that have a remainder.
func (r *Results) WithRemainder() []int {
	var models []int
	for m, model := range r.Design.Models() {
		if model.Remainder != nil {
			models = append(models, m)
		}
	}
	return models
}

// RemainderLimit returns the limit of model m's remainder, or NaN.
func (c *CellSummary) RemainderLimit(m int) float64 {
	if c.Models[m].Remainder == nil {
		return math.NaN()
	}
	return c.Models[m].Remainder.Limit
}
