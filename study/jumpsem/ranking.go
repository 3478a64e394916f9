package jumpsem

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/fit/syntax"
	"mcstudy/study"
)

// Candidates are the models of a config, ready to be fitted to a user's data.
type Candidates struct {
	config *study.Config
	plan   *study.Plan // for its title and note
	lineup *lineup
}

// LoadCandidates decodes the candidates of a config, which needs no truth or
// design. Its errors are of type *[study.ConfigError].
func LoadCandidates(c *study.Config) (*Candidates, error) {
	plan := newPlan(c)
	candidates := decodeCandidates(c.Root().Get("candidate"))
	if err := c.Err(); err != nil {
		return nil, err
	}
	l, err := newLineup(candidates, candidates[0].parsed.Observed, fmt.Sprintf("%q", candidates[0].name))
	if err != nil {
		return nil, err
	}
	l.findNesting(func(_, _ int) bool { return true })
	return &Candidates{c, plan, l}, nil
}

// Variables returns the observed variables, in the order that a covariance's
// rows must have.
func (c *Candidates) Variables() []string { return slices.Clone(c.lineup.variables) }

// A Ranking is every candidate's fit to one covariance.
type Ranking struct {
	Title, Note string
	N, Kept     int64 // observations in all, and in the covariance
	Models      []Ranked

	Reading *Reading // nil for a covariance that was given
	Trials  []Trial  // if there are several thresholds
}

// Ranked is one candidate's part of a Ranking.
type Ranked struct {
	Name  string
	Q, DF int
	study.Fit
	Analysis *fit.Analysis // nil after a failure
	Err      error         // the cause of a failure

	parsed *syntax.Model
}

// FitCovariance fits the candidates to a covariance, with divisor n, of n
// observations. Its error is a *[fit.SingularError].
func (c *Candidates) FitCovariance(cov *mat.SymDense, n int64) (*Ranking, error) {
	b := c.lineup.newBench()
	r, err := c.rank(b, cov, n, n)
	if err == nil {
		c.analyze(b, cov, r, nil)
	}
	return r, err
}

// rank fits the candidates to a covariance of kept increments out of n.
func (c *Candidates) rank(b *bench, cov *mat.SymDense, kept, n int64) (*Ranking, error) {
	if err := b.sample.Set(cov, float64(kept)); err != nil {
		return nil, err
	}
	b.fit(nil)
	fits := make([]study.Fit, len(b.candidates))
	for m, cand := range b.candidates {
		fits[m] = study.NewFit(len(criteria), cand.model.Q()+len(cand.model.Defined()))
	}
	b.record(fits, float64(n))
	r := &Ranking{Title: c.plan.Title, Note: c.plan.Note, N: n, Kept: kept}
	for m, cand := range b.candidates {
		r.Models = append(r.Models, Ranked{Name: cand.name, Q: cand.model.Q(), DF: cand.model.DF(), Fit: fits[m], parsed: cand.parsed})
	}
	return r, nil
}

// analyze completes the ranking that was last made on b. Its standard errors
// are robust if the increments are given.
func (c *Candidates) analyze(b *bench, cov *mat.SymDense, r *Ranking, increments fit.Observations) {
	for m, cand := range b.candidates {
		switch ranked := &r.Models[m]; {
		case !ranked.Status.OK():
			// A thorough fit names the parameters at fault.
			ranked.Err = fmt.Errorf("the fit of %q failed: %s", cand.name, ranked.Status)
			if _, err := cand.model.Population(cov); err != nil {
				ranked.Err = cand.refuse("", err)
			}
		case increments != nil:
			ranked.Analysis = b.fitters[m].AnalyzeRobust(b.sample, &b.results[m], increments)
			for _, p := range ranked.Analysis.Parameters {
				if p.Free > 0 {
					ranked.SE[p.Free-1] = p.SE
				}
			}
			for j, d := range ranked.Analysis.Defined {
				ranked.SE[ranked.Q+j] = d.SE
			}
		default:
			ranked.Analysis = b.fitters[m].Analyze(b.sample, &b.results[m])
		}
	}
}

// Selected returns the name of the model that QAIC and that QBIC selects, or
// [study.Undecided] if a fit failed or the best ones tie.
func (r *Ranking) Selected() (byQAIC, byQBIC string) {
	var fits []study.Fit
	for _, m := range r.Models {
		fits = append(fits, m.Fit)
	}
	name := func(k int) string {
		if best, _ := study.Choose(fits, k); best >= 0 {
			return r.Models[best].Name
		}
		return study.Undecided
	}
	return name(qaic), name(qbic)
}

// Err returns the causes of all failed fits, or nil.
func (r *Ranking) Err() error {
	var all []error
	for _, m := range r.Models {
		all = append(all, m.Err)
	}
	return errors.Join(all...)
}
