package simulate

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"mcstudy/internal/fmath"
)

func TestCheckStep(t *testing.T) {
	square := func(values ...float64) Block { return Block{Drift: mat.NewDense(2, 2, values)} }
	for _, test := range []struct {
		name  string
		block Block
		grid  Grid
		want  string // empty if the step is fine
		least int64
	}{
		{"mild", square(2, 0, 0, 0), Grid{2, 1}, "", 0},
		{"tiny step", square(1e-9, 0, 0, 1), Grid{1e10, 1}, "", 0},
		{"singular", square(1, -1, -1, 1), Grid{2, 1}, "", 0},
		{"nilpotent", square(3, -9, 1, -3), Grid{2, 1}, "", 0},
		{"mildly explosive", square(-3, 0, 0, 1), Grid{2, 1}, "", 0},
		{"fine rotation", square(1, -2, 5, -1), Grid{1000, 1}, "", 0},
		{"on the edge", square(200, 0, 0, 1), Grid{100, 1}, "eigenvalue 200; n must be at least 101", 101},
		{"the worse of two", square(300, 0, 0, 1000), Grid{100, 3}, "eigenvalue 1000", 1501},
		{"hidden by the diagonal", square(150, 149, 149, 150), Grid{100, 1}, "eigenvalue 299", 150},
		{"damped rotation", square(1, -30, 30, 1), Grid{100, 1}, "1 ± 30i", 451},   // n > |λ|²/2
		{"pure rotation", square(0, -30, 30, 0), Grid{100, 1}, "0 ± 30i", 649},     // (1 + 900/n²)^n <= 4
		{"explosive", square(-400, 0, 0, 1), Grid{1e6, 1}, "eigenvalue -400", 0},   // at any n
		{"hopeless", square(1e300, 0, 0, 1), Grid{100, 1}, "any n up to 1e+15", 0}, // its square overflows
		{"busy", Block{Jumps: Jumps{Rate: []float64{3e5, 3e5}, Together: true}}, Grid{100, 1}, "6000 jumps", 120},
		{"busy and unstable", Block{Drift: diagonal(300), Jumps: Jumps{Rate: []float64{1e6}}}, Grid{100, 1}, "jumps",
			200},
	} {
		m := &Model{Blocks: []Block{{Drift: diagonal(1)}, test.block}, Observed: []int{0}}
		err := m.CheckStep(test.grid)
		if test.want == "" {
			if err != nil {
				t.Errorf("%s: %v", test.name, err)
			}
			continue
		}
		var step *StepError
		if !errors.As(err, &step) || step.Block != 1 || step.LeastN != test.least ||
			!strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %#v, want %q and n = %d", test.name, err, test.want, test.least)
		}
	}
	if paperModel().CheckStep(Grid{}) == nil || new(Model).CheckStep(Grid{N: 1, T: 1}) == nil {
		t.Error("an invalid grid or model was accepted")
	}
}

func TestAdvisedStepIsTheFirstToPass(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	advised := 0
	for range 200 {
		drift := mat.NewDense(3, 3, nil)
		drift.Apply(func(int, int, float64) float64 { return 20 * r.NormFloat64() }, drift)
		m := &Model{Blocks: []Block{{Drift: drift}}, Observed: []int{0}}
		var step *StepError
		if !errors.As(m.CheckStep(Grid{N: 5, T: 1}), &step) {
			continue
		}
		advised++
		if m.CheckStep(Grid{N: step.LeastN, T: 1}) != nil || m.CheckStep(Grid{N: step.LeastN - 1, T: 1}) == nil {
			t.Errorf("%v is wrong for %v", step, drift.RawMatrix().Data)
		}
	}
	if advised < 50 {
		t.Errorf("only %d drifts were refused", advised)
	}
}

func TestAdmittedGrowthStaysFinite(t *testing.T) {
	m := &Model{Blocks: []Block{{Drift: diagonal(-230), Diffusion: diagonal(1e6)}}, Observed: []int{0}}
	g := Grid{N: 1e4, T: 1}
	if err := m.CheckStep(g); err != nil {
		t.Fatal(err)
	}
	r := run(t, newEuler(t, m, g, Auto), Batch{Replicates: []int{1}, Cutoffs: []float64{math.Inf(1)}})[0][0]
	if r.Kept != g.N || !fmath.IsFinite(r.Cov.At(0, 0)) {
		t.Errorf("kept %d increments, with variance %g", r.Kept, r.Cov.At(0, 0))
	}
}
