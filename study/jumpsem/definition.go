package jumpsem

import "mcstudy/study"

// The definitions here decide which stored replicates are reused, so they hold
// everything that determines a replicate and nothing else. They are part of the
// stored format: a change to their text orphans users' results.

func (s *Study) defineCell(p study.Point, by sampler) string {
	grid, threshold := s.axes.timeGrid(p), s.axes.threshold(p)
	return study.Define(struct {
		N       float64 `json:"n"`
		T, D    float64
		Rho     float64 `json:"rho"`
		Sampler string  `json:"sampler"`
	}{float64(grid.N), grid.T, threshold.D, threshold.Rho, by.String()})
}

// defineCandidates returns each candidate's definition. It has its own model, and
// then those nested in it, whose solutions can be its starts.
func (s *Study) defineCandidates() [][]string {
	own := make([]string, len(s.candidates))
	for m, c := range s.candidates {
		own[m] = study.Define(struct {
			Model             string `json:"model"`
			NegativeVariances bool   `json:"negative_variances"`
		}{c.Syntax.String(), c.NegativeVariances})
	}
	definitions := make([][]string, len(own))
	for m := range own {
		definitions[m] = []string{own[m]}
		for _, small := range s.set.Inside(m) {
			definitions[m] = append(definitions[m], own[small])
		}
	}
	return definitions
}
