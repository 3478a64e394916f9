package syntax

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A row is a line of lavaan's parameter table.
type row struct {
	LHS, Op, RHS, Label string
	User, Free          int
	Ustart              *float64
	Lower, Upper        *float64
}

// refusedProbes are the probes that are errors here, and what the error says.
var refusedProbes = map[string]string{
	// lavaan refuses these too.
	"no_separator": `expected "+", ";" or a new line, found "g"`,
	"missing_plus": `expected "+", ";" or a new line, found "x2"`,
	"minus":        `terms are joined by "+"`,
	"c_two":        "several groups",
	"self_reg":     "regressed on itself",
	"interaction":  "interactions",
	"intercept":    "intercepts",
	"empty":        "the model is empty",
	// These are the differences listed in docs/syntax.md.
	"dangling_plus": "a term is missing",
	"double_plus":   "a term is missing",
	"expr":          "R expressions are not supported",
	"ineq2":         "constraints are not supported",
	"eq_nonlinear":  "nonlinear constraints are not supported",
	"dup_line":      "typed twice",
	"dup_term":      "typed twice",
	"self_load":     "cannot measure itself",
	"label_as_var":  "is also a variable",
	"digit_name":    "backticks",
}

// acceptedProbes are those that lavaan refuses for their line ends or for
// names missing from its data, with the observed variables found here.
var acceptedProbes = map[string][]string{
	"crlf_tab": {"x1", "x2", "x3"},
	"unknown":  {"x1", "x2", "zz"},
	"case":     {"X1", "x2", "x3"},
}

func TestLavaanProbes(t *testing.T) {
	data, err := os.ReadFile("testdata/syntax-probes.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Probes map[string]struct {
			Model string
			Table []row
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	if len(file.Probes) != 75 {
		t.Fatalf("read %d probes, want 75", len(file.Probes))
	}
	for name, probe := range file.Probes {
		t.Run(name, func(t *testing.T) {
			m, err := Parse(probe.Model)
			if want, ok := refusedProbes[name]; ok {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Fatalf("got error %v, want %q", err, want)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if want, ok := acceptedProbes[name]; !ok {
				checkTable(t, m, probe.Table)
			} else if !slices.Equal(m.Observed, want) || m.Free != 6 {
				t.Errorf("got %v with %d free parameters, want %v with 6", m.Observed, m.Free, want)
			}
			checkRoundTrip(t, m, Parse)
		})
	}
}

// checkTable compares m with lavaan's table, in which equal parameters keep
// separate numbers and are tied by "==" rows.
func checkTable(t *testing.T, m *Model, table []row) {
	t.Helper()
	var params []row
	free, defined := 0, 0
	for _, r := range table {
		switch {
		case r.Op == ":=":
			defined++
		case r.Op == "==":
			free--
			for i := range params {
				if params[i].Label == r.LHS && r.RHS == "2" {
					params[i].Free, params[i].Ustart = 0, new(2.0)
				}
			}
		case r.Op != "=~" || r.LHS != r.RHS: // all but a phantom's row
			params = append(params, r)
			free += min(r.Free, 1)
		}
	}
	if len(m.Params) != len(params) || m.Free != free || len(m.Defined) != defined {
		t.Fatalf("%s\ngot %d parameters, %d free, %d defined; want %d, %d, %d",
			m, len(m.Params), m.Free, len(m.Defined), len(params), free, defined)
	}
	or := func(x *float64, def float64) float64 {
		if x == nil {
			return def
		}
		return *x
	}
	for i, r := range params {
		want := newParam(r.LHS, operators[r.Op], r.RHS, 0)
		want.Default = r.User == 0
		want.Free = min(r.Free, 1)
		if !strings.HasPrefix(r.Label, ".p") {
			want.Label = r.Label
		}
		if r.Free == 0 {
			want.Value = *r.Ustart
		} else {
			want.Start = or(r.Ustart, math.NaN())
			want.Lower = or(r.Lower, want.Lower)
			want.Upper = or(r.Upper, want.Upper)
		}
		got := m.Params[i]
		got.Offset = 0
		got.Marker = false
		got.Free = min(got.Free, 1)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%s\nparameter %d:\n got %+v\nwant %+v", m, i, got, want)
		}
	}
}

// randomModel mixes loadings, regressions and covariances with no regard for
// identification, so that variables take every combination of roles.
func randomModel(rng *rand.Rand) string {
	names := []string{"f", "g", "h", "k", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9"}
	modifiers := []string{"", "", "", "", "", "", "NA*", "0.5*", "a*", "b*"}
	seen := map[link]bool{}
	lines := []string{"y0 ~ x1"}
	for range 2 + rng.IntN(12) {
		op := []Op{Loading, Loading, Regression, Regression, Covariance}[rng.IntN(5)]
		lhs, rhs := names[rng.IntN(len(names))], names[rng.IntN(len(names))]
		if op == Loading {
			lhs = names[rng.IntN(4)]
		}
		if key := linkOf(lhs, op, rhs); !seen[key] && (lhs != rhs || op == Covariance) {
			seen[key] = true
			lines = append(lines, fmt.Sprintf("%s %v %s%s", lhs, op, modifiers[rng.IntN(len(modifiers))], rhs))
		}
	}
	rng.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return strings.Join(lines, "; ")
}

const lavaanScript = `
for (model in readLines(file("stdin"))) {
  p <- suppressWarnings(lavaan::lavaanify(model, auto = TRUE, fixed.x = FALSE))
  cat("[", paste(sprintf('{"lhs":"%s","op":"%s","rhs":"%s","label":"%s","user":%d,"free":%d,"ustart":%s}',
    p$lhs, p$op, p$rhs, p$label, p$user, p$free, ifelse(is.na(p$ustart), "null", p$ustart)), collapse = ","), "]\n")
}`

func TestRandomModelsAgainstLavaan(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts R")
	}
	if err := exec.Command("Rscript", "-e", `find.package("lavaan")`).Run(); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("Rscript with lavaan is needed: %v", err)
		}
		t.Skip("needs Rscript with lavaan")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	models := make([]string, 150)
	for i := range models {
		models[i] = randomModel(rng)
	}
	cmd := exec.Command("Rscript", "-e", strings.TrimSpace(lavaanScript))
	cmd.Stdin = strings.NewReader(strings.Join(models, "\n") + "\n")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	tables := json.NewDecoder(strings.NewReader(string(out)))
	for i, src := range models {
		var table []row
		if err := tables.Decode(&table); err != nil {
			t.Fatal(err)
		}
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			m, err := Parse(src)
			if err != nil {
				t.Fatalf("%s: %v", src, err)
			}
			checkTable(t, m, table)
		})
	}
}
