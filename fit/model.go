package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/internal/dense"
	"mcstudy/fit/syntax"
)

// The largest model that Compile accepts.
const (
	MaxObserved   = 1000
	MaxLatent     = 1000
	MaxParameters = 5000 // free ones
)

// Options says how Compile reads a model.
type Options struct {
	// Variables names the rows of the covariances to be fitted. It must hold
	// exactly the model's observed variables, whose own order is the default.
	Variables []string
	// NegativeVariances lifts the constraint that the covariance matrices of the
	// factors and residuals are positive semidefinite, and so the bound on variances.
	NegativeVariances bool
}

// Model is a compiled model. It is immutable and safe for concurrent use.
//
// It is held in RAM form. Variables are numbered with the p observed ones
// first. A holds the paths and S the residual covariances. The variables that
// are latent or have a path leaving them are sources: only they need a row in
// the inverse of I - A.
type Model struct {
	parsed    *syntax.Model
	options   Options
	anchored  bool     // made by Anchored
	variables []string // observed, then latent
	p, q      int      // the numbers of observed variables and of free parameters
	names     []string // of the free parameters
	entries   []entry
	source    []int // each variable's number among the sources, or -1
	sources   int

	// The full parameter vector, which a descent works on, has the q free
	// parameters and then the markers.
	lower, upper []float64 // bounds on the full parameter vector
	terms        []term    // ordered by parameter
	markers      []scaleMarker
	signGroups   []signGroup

	semidefinite bool // whether S must be positive semidefinite
	impossible   bool // whether the fixed values are known to rule that out
	blocks       []block
	largestBlock int // its number of variables

	parents, children [][]int // the entries of the paths into and out of each variable
	latents           []int   // each after the latents that measure it
}

// entry is an element of A or S that is not fixed at zero.
type entry struct {
	op       syntax.Op
	row, col int     // a path leads from col to row
	param    int     // its place in the full parameter vector, or -1 if fixed
	value    float64 // if fixed
	start    float64 // from start(), or NaN
}

// entryOf returns the entry for p, given each variable's number.
func entryOf(p syntax.Param, index map[string]int) entry {
	e := entry{
		op: p.Op, row: index[p.Lhs], col: index[p.Rhs],
		param: p.Free - 1, value: p.Value, start: p.Start,
	}
	if p.Op == syntax.Loading {
		e.row, e.col = e.col, e.row
	}
	return e
}

func (e *entry) isPath() bool     { return e.op != syntax.Covariance }
func (e *entry) isVariance() bool { return !e.isPath() && e.row == e.col }

// at returns the entry's value. A marker has its fixed value unless theta is a
// full parameter vector.
func (e *entry) at(theta []float64) float64 {
	if e.param >= 0 && e.param < len(theta) {
		return theta[e.param]
	}
	return e.value
}

// term is the derivative of Sigma by one entry: weight (a b' + b a'), where a
// and b are the numbers of two derivative vectors; see objective.
type term struct {
	param  int
	a, b   int
	weight float64
	// The entry's row and column as sources. One that is not a source has the
	// number after the last, where objective keeps zeros.
	row, col int
	path     bool
}

// Compile prepares a parsed model for fitting. The result keeps src, which must
// not change afterwards.
func Compile(src *syntax.Model, o Options) (*Model, error) {
	switch {
	case len(src.Observed) == 0:
		return nil, fmt.Errorf("the model has no observed variable")
	case len(src.Observed) > MaxObserved:
		return nil, fmt.Errorf("the model has %d observed variables; the limit is %d", len(src.Observed), MaxObserved)
	case len(src.Latent) > MaxLatent:
		return nil, fmt.Errorf("the model has %d latent variables; the limit is %d", len(src.Latent), MaxLatent)
	case src.Free > MaxParameters:
		return nil, fmt.Errorf("the model has %d free parameters; the limit is %d", src.Free, MaxParameters)
	}
	observed := src.Observed
	if o.Variables != nil {
		if err := sameVariables(src.Observed, o.Variables); err != nil {
			return nil, err
		}
		observed = o.Variables
	}
	m := &Model{parsed: src, variables: slices.Concat(observed, src.Latent), p: len(observed), q: src.Free}
	m.options = o
	m.options.Variables = m.variables[:m.p]
	if err := m.addEntries(src.Params, o.NegativeVariances); err != nil {
		return nil, err
	}
	m.semidefinite = !o.NegativeVariances
	m.findBlocks()
	m.buildGraph()
	m.findSignGroups()
	m.findMarkers()
	m.addTerms()
	return m, nil
}

// positions maps each name to its index.
func positions(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

// sameVariables checks that the model and the data have the same names, in any order.
func sameVariables(model, data []string) error {
	index := positions(data)
	for i, name := range data {
		if index[name] != i {
			return fmt.Errorf("variable %s is listed twice", name)
		}
	}
	without := func(names []string, index map[string]int) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, ok := index[name]
			return ok
		}), ", ")
	}
	if unknown := without(model, index); unknown != "" {
		return fmt.Errorf("the model names variables that are not observed: %s", unknown)
	}
	if unused := without(data, positions(model)); unused != "" {
		return fmt.Errorf("the model leaves out observed variables: %s", unused)
	}
	return nil
}

// addEntries sets the entries, and the names and bounds of the free parameters.
func (m *Model) addEntries(params []syntax.Param, negativeVariances bool) error {
	index := positions(m.variables)
	m.names = make([]string, m.q)
	m.lower = slices.Repeat([]float64{math.Inf(-1)}, m.q)
	m.upper = slices.Repeat([]float64{math.Inf(1)}, m.q)
	for _, p := range params {
		e := entryOf(p, index)
		if i := e.param; i >= 0 {
			m.names[i] = cmp.Or(m.names[i], p.Name())
			lower := p.Lower
			if e.isVariance() && !negativeVariances {
				lower = max(lower, 0)
			}
			m.lower[i] = max(m.lower[i], lower)
			m.upper[i] = min(m.upper[i], p.Upper)
			if m.lower[i] > m.upper[i] {
				return fmt.Errorf("%s must be at least %g and at most %g", p.Name(), m.lower[i], m.upper[i])
			}
		} else if e.value == 0 {
			continue
		}
		m.entries = append(m.entries, e)
	}
	return nil
}

// buildGraph derives the parents, children and sources, and orders the latents.
func (m *Model) buildGraph() {
	n := len(m.variables)
	m.parents, m.children = make([][]int, n), make([][]int, n)
	for i, e := range m.entries {
		if e.isPath() {
			m.parents[e.row] = append(m.parents[e.row], i)
			m.children[e.col] = append(m.children[e.col], i)
		}
	}
	m.source = slices.Repeat([]int{-1}, n)
	for v := range n {
		if v >= m.p || len(m.children[v]) > 0 {
			m.source[v] = m.sources
			m.sources++
		}
	}
	seen := make([]bool, n)
	var visit func(v int)
	visit = func(v int) {
		if v < m.p || seen[v] {
			return
		}
		seen[v] = true
		for _, i := range m.children[v] {
			if m.entries[i].op == syntax.Loading {
				visit(m.entries[i].row)
			}
		}
		m.latents = append(m.latents, v)
	}
	for v := range n {
		visit(v)
	}
}

// termOf returns the derivative by e. The column of a path must be a source.
func (m *Model) termOf(e entry) term {
	locate := func(v int) (source, effect int) {
		if s := m.source[v]; s >= 0 {
			return s, dense.Pad(m.p) + s
		}
		return m.sources, v
	}
	t := term{param: e.param, weight: 1, path: e.isPath()}
	t.row, t.a = locate(e.row)
	t.col, t.b = locate(e.col)
	if t.path {
		t.b += m.sources // the source's covariances, in place of its effects
	} else if e.isVariance() {
		t.weight = 0.5
	}
	return t
}

func (m *Model) addTerms() {
	for _, e := range m.entries {
		if e.param >= 0 {
			m.terms = append(m.terms, m.termOf(e))
		}
	}
	slices.SortStableFunc(m.terms, func(a, b term) int { return a.param - b.param })
}

// Variables returns the observed variables, in the order of a covariance's rows.
func (m *Model) Variables() []string { return slices.Clone(m.variables[:m.p]) }

// Q returns the number of distinct free parameters.
func (m *Model) Q() int { return m.q }

// DF returns the degrees of freedom of the test of fit, p(p+1)/2 - q.
func (m *Model) DF() int { return m.p*(m.p+1)/2 - m.q }

// Names returns the name of each free parameter, such as "f=~x2". Parameters
// that are held equal go by the name of the first.
func (m *Model) Names() []string { return slices.Clone(m.names) }

// Defined returns the names that the model defines with ":=", in order.
func (m *Model) Defined() []string {
	var names []string
	for _, d := range m.parsed.Defined {
		names = append(names, d.Name)
	}
	return names
}

// define returns the value of each definition at theta.
func (m *Model) define(theta []float64) []float64 {
	var values []float64
	for _, d := range m.parsed.Defined {
		values = append(values, d.Eval(theta, nil))
	}
	return values
}

// Implied returns the covariance of the observed variables at theta, or nil
// if a feedback loop has a gain of 1 there. It panics unless theta has Q
// elements.
func (m *Model) Implied(theta []float64) *mat.SymDense {
	if len(theta) != m.q {
		panic("fit: wrong number of parameters")
	}
	r := newRAM(m)
	if !r.set(theta) {
		return nil
	}
	cov := mat.NewSymDense(m.p, nil)
	for i := range m.p {
		for j := i; j < m.p; j++ {
			cov.SetSym(i, j, r.sigma.At(i, j))
		}
	}
	return cov
}
