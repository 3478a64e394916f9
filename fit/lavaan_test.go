package fit

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit/syntax"
)

// reference is a fit by lavaan; see testdata/README.md.
type reference struct {
	Model     string
	Variables []string
	N         float64
	Cov       [][]float64 `json:"sample_cov"`
	Results   referenceFit
	Bounded   *referenceFit `json:"results_bounded"`
	Paper     *struct{ N, H, QAIC, QBIC float64 }
}

type referenceFit struct {
	Npar, DF    int
	ChiSq, Logl float64
	Parameters  []struct {
		LHS, Op, RHS string
		Free         int
		Est, SE      float64
	}
}

func load(t testing.TB, name string) (reference, *mat.SymDense) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	var c reference
	if err := json.Unmarshal(data, &c); err != nil {
		t.Fatal(err)
	}
	return c, mat.NewSymDense(len(c.Cov), slices.Concat(c.Cov...))
}

func compile(t testing.TB, text string, o Options) *Model {
	t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	m, err := Compile(parsed, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func sampleOf(t testing.TB, m *Model, cov *mat.SymDense, n float64) *Sample {
	t.Helper()
	s := NewSample(m.Variables())
	if err := s.Set(cov, n); err != nil {
		t.Fatal(err)
	}
	return s
}

func coldFit(t testing.TB, m *Model, cov *mat.SymDense, n float64) *Result {
	t.Helper()
	r := new(Result)
	m.NewFitter().Fit(sampleOf(t, m, cov, n), r)
	return r
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.12g, want %.12g within %.2g", what, got, want, tolerance)
	}
}

func TestLavaanCases(t *testing.T) {
	for _, name := range []string{
		"01_paper_model1", "02_paper_model2", "03_paper_model3", "04_hs_cfa", "05_poldem", "07_wheaton",
		"08_hs_free_marker", "09_hs_second_order", "11_path_observed", "14_heywood",
	} {
		t.Run(name, func(t *testing.T) {
			c, cov := load(t, name)
			check := func(want *referenceFit, negative bool, status Status) {
				m := compile(t, c.Model, Options{Variables: c.Variables, NegativeVariances: negative})
				r := coldFit(t, m, cov, c.N)
				if r.Status != status || m.Q() != want.Npar || m.DF() != want.DF {
					t.Fatalf("%v with q = %d and df = %d, want %v, %d and %d", r.Status, m.Q(), m.DF(), status, want.Npar, want.DF)
				}
				near(t, "chi-square", r.ChiSq, want.ChiSq, 1e-6)
				near(t, "-2H", -2*r.H, -2*want.Logl-c.N*float64(m.p)*math.Log(2*math.Pi), 1e-6)
				if c.Paper != nil {
					near(t, "QAIC", r.QAIC(), c.Paper.QAIC, 1e-6)
					near(t, "QBIC", r.QBIC(c.Paper.N), c.Paper.QBIC, 1e-6)
				}
				for _, p := range want.Parameters {
					if p.Free == 0 {
						continue
					}
					name := p.LHS + p.Op + p.RHS
					i := slices.Index(m.Names(), name)
					if i < 0 {
						t.Fatalf("no parameter %s", name)
					}
					if p.SE == 0 { // on its bound
						if r.Estimates[i] != 0 || !math.IsNaN(r.SE[i]) {
							t.Errorf("%s = %g (%g), want 0 (NaN)", name, r.Estimates[i], r.SE[i])
						}
						continue
					}
					near(t, name, r.Estimates[i], p.Est, 1e-4*p.SE)
					near(t, "standard error of "+name, r.SE[i], p.SE, 1e-4*p.SE)
				}
			}
			check(&c.Results, true, Converged)
			if c.Bounded != nil {
				check(c.Bounded, false, Boundary)
			} else {
				check(&c.Results, false, Converged)
			}
		})
	}
}

func TestLavaanNotIdentified(t *testing.T) {
	c, cov := load(t, "17_not_identified")
	m := compile(t, c.Model, Options{Variables: c.Variables})
	r := coldFit(t, m, cov, c.N)
	if r.Status != NotIdentified {
		t.Errorf("status is %v", r.Status)
	}
	near(t, "chi-square", r.ChiSq, c.Results.ChiSq, 1e-6)
	_, err := m.Population(cov)
	if e, ok := errors.AsType[*IdentificationError](err); !ok || e.Q != 22 || e.Rank != 21 {
		t.Errorf("got %v, want rank 21 of 22", err)
	}
}
