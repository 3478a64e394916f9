package jumpsem

import (
	"cmp"
	"slices"

	"mcstudy/fit"
	"mcstudy/study"
)

// A lineup is the candidates, compiled for one order of the variables.
type lineup struct {
	variables  []string
	candidates []*candidate

	// order lists the candidates from small to large, whatever their order
	// in the config, and inside[m] lists in that order those nested in m.
	order  []int
	inside [][]int

	definitions [][]string // by candidate
}

func newLineup(candidates []*candidate, variables []string, owner string) (*lineup, error) {
	l := &lineup{variables: variables, candidates: candidates, inside: make([][]int, len(candidates))}
	for m, c := range candidates {
		if err := c.compile(variables, owner); err != nil {
			return nil, err
		}
		l.order = append(l.order, m)
	}
	slices.SortStableFunc(l.order, func(a, b int) int {
		if c := cmp.Compare(l.q(a), l.q(b)); c != 0 {
			return c
		}
		return cmp.Compare(candidates[a].parsed.String(), candidates[b].parsed.String())
	})
	return l, nil
}

func (l *lineup) q(m int) int { return l.candidates[m].model.Q() }

// findNesting fills in inside. It tests only the pairs that possible allows.
func (l *lineup) findNesting(possible func(small, big int) bool) {
	parallel(len(l.candidates), func(big int) {
		for _, small := range l.order {
			if small != big && l.q(small) <= l.q(big) && possible(small, big) &&
				fit.Nested(l.candidates[small].model, l.candidates[big].model) {
				l.inside[big] = append(l.inside[big], small)
			}
		}
	})
	l.define()
}

func (l *lineup) nested(small, big int) bool { return slices.Contains(l.inside[big], small) }

// A bench is one goroutine's workspace for fitting a lineup.
type bench struct {
	*lineup
	sample  *fit.Sample
	fitters []*fit.Fitter
	results []fit.Result
}

func (l *lineup) newBench() *bench {
	b := &bench{lineup: l, sample: fit.NewSample(l.variables), results: make([]fit.Result, len(l.candidates))}
	for _, c := range l.candidates {
		b.fitters = append(b.fitters, c.model.NewFitter())
	}
	return b
}

// fit fits every candidate to the sample, from its fit to the truth if near is
// given. None ends up worse than a model that is nested in it.
func (b *bench) fit(near []*fit.Population) {
	for m, f := range b.fitters {
		if near != nil {
			f.FitNear(b.sample, near[m], &b.results[m])
		} else {
			f.Fit(b.sample, &b.results[m])
		}
	}
	for _, big := range b.order {
		for _, small := range b.inside[big] {
			b.fitters[big].Improve(b.sample, b.candidates[small].model, &b.results[small], &b.results[big])
		}
	}
}

// record copies the results into fits. There were n increments, kept or not.
func (b *bench) record(fits []study.Fit, n float64) {
	for m := range fits {
		r, f := &b.results[m], &fits[m]
		if f.Status = study.Status(r.Status.String()); !f.Status.OK() {
			continue
		}
		f.H, f.ChiSq = r.H, r.ChiSq
		f.Criteria[qaic], f.Criteria[qbic] = r.QAIC(), r.QBIC(n)
		copy(f.Estimates[copy(f.Estimates, r.Estimates):], r.Defined)
		copy(f.SE[copy(f.SE, r.SE):], r.DefinedSE)
	}
}
