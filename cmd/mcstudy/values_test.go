package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A valuesFit is the part of either kind's JSON that these tests compare.
type valuesFit struct {
	N          int
	Remarks    []string
	Categories []struct{ Name, Reference string }
	Models     []struct {
		ChiSq, LogLik float64
		Scaled        float64 `json:"chisq_scaled"`
		Parameters    []struct {
			Name         string
			Estimate, SE float64
		}
		Baselines []struct{ Times, Probability []float64 }
	}
}

func fitValues(t *testing.T, config string, flags ...string) (f valuesFit) {
	t.Helper()
	out := must(t, append([]string{"fit", "-json", "-config", config}, flags...)...)
	if err := json.Unmarshal([]byte(out), &f); err != nil {
		t.Fatal(err)
	}
	return f
}

// want compares numbers of the first model, to the digits with which they are written.
func (f valuesFit) want(t *testing.T, want map[string]string) {
	t.Helper()
	m := f.Models[0]
	got := map[string]float64{"chisq": m.ChiSq, "scaled": m.Scaled, "loglik": m.LogLik}
	for _, p := range m.Parameters {
		got[p.Name], got["se "+p.Name] = p.Estimate, p.SE
	}
	for name, text := range want {
		_, decimals, _ := strings.Cut(text, ".")
		if strconv.FormatFloat(got[name], 'f', len(decimals), 64) != text {
			t.Errorf("%s is %v; want %s", name, got[name], text)
		}
	}
}

func writeScratch(t *testing.T, name, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), name), text)
}

func TestRawScores(t *testing.T) {
	const dir = "testdata/faults/raw-scores/"
	config := read(t, dir, "observations.toml")
	for _, values := range []string{"increments", "levels", "prices"} {
		wrong := writeScratch(t, "m.toml", strings.Replace(config, "observations", values, 1))
		wantExit(t, 2, `values = "observations"`, "fit", "-config", wrong, "-data", dir+"scores.csv")
	}
	wantExit(t, 2, "far from zero", "fit", "-config", dir+"increments.toml", "-data", dir+"scores.csv")
	wantExit(t, 2, "does not apply", "fit", "-config", dir+"observations.toml", "-data", dir+"scores.csv", "-D", "1")

	// These are lavaan's, with estimator = "MLM", which also leaves out incomplete rows.
	lavaan := map[string]string{
		"chisq": "3.9847", "scaled": "3.9702",
		"f=~b": "0.6321", "se f=~b": "0.1089", "f~~f": "0.7557", "se f~~f": "0.1772",
	}
	for _, data := range []string{dir + "scores.csv",
		writeScratch(t, "d.csv", read(t, dir, "scores.csv")+"9,NA,1,1\n")} {
		fitValues(t, dir+"observations.toml", "-data", data, "-out", t.TempDir()).want(t, lavaan)
	}
}

func TestPricesAreNeitherIncrementsNorCases(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	text, x := "a,b,c\n", [3]float64{100, 100, 100}
	for range 500 {
		common := rng.NormFloat64()
		for k := range x {
			x[k] *= math.Exp(0.01 * (common + rng.NormFloat64()))
		}
		text += fmt.Sprintf("%v,%v,%v\n", x[0], x[1], x[2])
	}
	for _, values := range []string{"increments", "observations"} {
		config := read(t, candidates(t, "f =~ a + b + c")) + fmt.Sprintf("[data]\nvalues = %q\n", values)
		wantExit(t, 2, "close to the one before",
			"fit", "-config", writeScratch(t, "m.toml", config), "-data", writeScratch(t, "d.csv", text))
	}
}

func TestPublishedMatrices(t *testing.T) {
	const sd, spaces = "testdata/faults/correlations-with-sd/", "testdata/faults/triangle-with-spaces/"
	numpy := map[string]string{"chisq": "50.122", "f=~focus": "3.763", "f=~trust": "5.106", "trust~~trust": "42.45"}
	for _, file := range []string{
		sd + "table.csv", sd + "sd-row.csv", spaces + "table.csv", spaces + "comma-header.csv", spaces +
			"count-first.csv",
	} {
		fitValues(t, filepath.Join(filepath.Dir(file), "m.toml"), "-cov", file, "-nobs", "400").want(t, numpy)
	}
	flags := []string{"-cov", sd + "sd-diagonal.csv", "-nobs", "400"}
	if f := fitValues(t, sd+"m.toml", flags...); !strings.Contains(fmt.Sprint(f.Remarks), `diagonal = "sd"`) {
		t.Errorf("the remarks are %q", f.Remarks)
	}
	fitValues(t, writeScratch(t, "m.toml", read(t, sd, "m.toml")+"[data]\ndiagonal = \"sd\"\n"), flags...).want(t,
		numpy)
}

func TestStatusesAndGroupsAsText(t *testing.T) {
	const dir = "testdata/faults/status-and-group-as-text/"
	subjects := read(t, dir, "subjects.csv")
	yesNo := writeScratch(t, "d.csv", strings.NewReplacer("TRUE", "Yes", "FALSE", "no").Replace(subjects))
	for config, term := range map[string]string{"logical": "treated", "group": "arm=treated", "numbers": "treated"} {
		for _, data := range []string{dir + "subjects.csv", yesNo} {
			f := fitValues(t, dir+config+".toml", "-data", data)
			f.want(t, map[string]string{term: "0.5625", "loglik": "-32.5082"}) // from SciPy
			if config == "group" && fmt.Sprint(f.Categories) != "[{arm control}]" {
				t.Errorf("the categories are %v", f.Categories)
			}
		}
	}
	for row, message := range map[string]string{"5,TRUE,1,Control,0": "letter case", "5,TRUE,1,NA,0": "missing"} {
		wantExit(t, 2, message, "fit", "-config", dir+"group.toml", "-data", writeScratch(t, "d.csv", subjects+row))
	}
	for row, message := range map[string]string{"5,maybe,1,control,0": "not a status",
		"5,T,1,control,x": "not a number"} {
		wantExit(t, 2, message, "fit", "-config", dir+"logical.toml", "-data", writeScratch(t, "d.csv", subjects+row))
	}

	// The isotonic regression at t is the max over u <= t of the min over v >= t of the mean on [u, v].
	var days, events []float64
	for _, row := range rows(t, subjects) {
		day, _ := strconv.ParseFloat(row["day"], 64)
		event, _ := strconv.ParseFloat(row["event01"], 64)
		days, events = append(days, day), append(events, event)
	}
	mean := func(u, v float64) float64 {
		var sum, n float64
		for i, day := range days {
			if u <= day && day <= v {
				sum, n = sum+events[i], n+1
			}
		}
		return sum / n
	}
	b := fitValues(t, dir+"baseline-only.toml", "-data", dir+"subjects.csv").Models[0].Baselines[0]
	sorted := slices.Sorted(slices.Values(days))
	for i, day := range sorted {
		want := 0.0
		for _, u := range sorted[:i+1] {
			least := 1.0
			for _, v := range sorted[i:] {
				least = min(least, mean(u, v))
			}
			want = max(want, least)
		}
		step, _ := slices.BinarySearch(b.Times, day+0.5)
		if got := b.Probability[step-1]; math.Abs(got-want) > 1e-9 {
			t.Errorf("the baseline on day %v is %v; want %v", day, got, want)
		}
	}
}

// sameFitUnderAnyNames simulates and fits a config under each list of names.
func sameFitUnderAnyNames(t *testing.T, config func(names []string) string, lists ...[]string) {
	t.Helper()
	var want float64
	for i, names := range lists {
		path := writeScratch(t, "m.toml", config(names))
		f := fitValues(t, path, "-data", writeScratch(t, "d.csv", must(t, "simulate", "-config", path)))
		got := f.Models[0].Parameters[1].Estimate
		if i == 0 {
			want = got
		} else if got != want {
			t.Errorf("with the names %q, the estimate is %v; want %v", names, got, want)
		}
	}
}

func TestFitReadsSimulatedSubjects(t *testing.T) {
	sameFitUnderAnyNames(t, func(names []string) string {
		return fmt.Sprintf(`kind = "current-status"
design = {n = 300, sigma2 = 0.2}
data = {times = "time1", statuses = "status1", measurements = ["w1", "w2"], covariates = [%[1]q, %[2]q]}
[truth]
margin = [{intercept = 0}]
examination = {from = 0.1, to = 3}
measurements = 2
x = {effect = 1}
covariate = [{name = %[1]q, effect = 1}, {name = %[2]q, effect = -1}]
`, names[0], names[1])
	}, []string{"a", "b"}, []string{"time", "NA"}, []string{"Total", "X"}, []string{"z", "Z"}, []string{"=a", "-b"},
		[]string{`a, "b"`, " c d "}, []string{"a;b|c", "# d"}, []string{"[a]", "1"}, []string{"Time1", "W1"})
}

func TestFitReadsSimulatedPaths(t *testing.T) {
	sameFitUnderAnyNames(t, func(names []string) string {
		return fmt.Sprintf(`design = {n = 300}
candidate = [{name = "M", model = %[4]q}]
[truth]
model = %[5]q
process = [{of = ["f", %[1]q, %[2]q, %[3]q], kappa = 1, sigma = 1}]
`, names[0], names[1], names[2],
			"f =~ `"+strings.Join(names, "` + `")+"`", "f =~ 1*`"+strings.Join(names, "` + 2*`")+"`")
	}, []string{"a", "b", "c"}, []string{"time", "t", "date"}, []string{"Time", "symbol", "price"},
		[]string{"Total", "x", "X"}, []string{"TIME", "time", "timestamp"}, []string{"Close", "Ticker", "NA"},
		[]string{"=a", `b, "c"`, "d e"}, []string{"time", "simulated time", "a;b;c;d;e"}, []string{"[a]", "1", "-x"})
}
