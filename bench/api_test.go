package bench

import (
	"fmt"
	"strings"
	"testing"

	"mcstudy/configs"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/currentstatus"
	"mcstudy/study/jumpsem"
)

func builtIn(name string) string {
	text, _ := configs.Get(name)
	return string(text)
}

// list returns n numbers from first on, as a flag would give them.
func list(first, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprint(first + i)
	}
	return strings.Join(items, ",")
}

// oneFactor returns a design of p observables, whose candidates after the first
// each free one residual covariance.
func oneFactor(p, candidates int) string {
	names := make([]string, p)
	for i := range names {
		names[i] = fmt.Sprint("x", i)
	}
	text := fmt.Sprintf("design = {n = 1e4, D = %d}\n", 10+p/5)
	text += fmt.Sprintf("[truth]\nmodel = 'f =~ 0.8*%s'\n", strings.Join(names, " + 0.8*"))
	text += fmt.Sprintf("process = [{of = ['f', '%s'], kappa = 2, sigma = 0.6, jumps = {rate = 0.2, sd = 3}}]\n",
		strings.Join(names, "', '"))
	for m := range candidates {
		extra := ""
		if m > 0 {
			extra = fmt.Sprintf("%s ~~ %s", names[m%p], names[(m+1+m/p)%p])
		}
		text += fmt.Sprintf("[[candidate]]\nname = 'M%d'\n", m)
		text += fmt.Sprintf("model = 'f =~ %s; %s'\n", strings.Join(names, " + "), extra)
	}
	return text
}

// BenchmarkStudy loads, runs and stores a study on one worker.
func BenchmarkStudy(b *testing.B) {
	for _, c := range []struct{ name, config, flags string }{
		{"observables=3", oneFactor(3, 1), "replicates=64"},
		{"observables=30", oneFactor(30, 1), "replicates=64"},
		{"observables=300", oneFactor(300, 1), "replicates=64"},
		{"candidates=5", oneFactor(15, 5), "replicates=200"},
		{"candidates=50", oneFactor(15, 50), "replicates=200"},
		{"n=100", builtIn("paper"), "replicates=64 design.n=100"},
		{"n=1e4", builtIn("paper"), "replicates=64 design.n=1e4"},
		{"n=1e5", builtIn("paper"), "replicates=64 design.n=1e5"},
		{"collapsed/n=1e5", builtIn("paper"), "replicates=4000 design.n=1e5 sampler=collapsed"},
		{"collapsed/n=1e9", builtIn("paper"), "replicates=4000 design.n=1e9 sampler=collapsed"},
		{"cells=50", builtIn("quick"), "replicates=8 design.n=" + list(2000, 50)},
		{"cells=500", builtIn("quick"), "replicates=8 design.n=" + list(2000, 500)},
		{"subjects=1e3", builtIn("current-status"), "replicates=10 design.n=1e3"},
		{"subjects=1e4", builtIn("current-status"), "replicates=10 design.n=1e4"},
	} {
		b.Run(c.name, func(b *testing.B) {
			replicates := 0
			for b.Loop() {
				plan, err := load(c.config, c.flags)
				if err != nil {
					b.Fatal(err)
				}
				summary, err := study.Run(b.Context(), plan, study.Options{Workers: 1, Dir: b.TempDir()})
				if err != nil {
					b.Fatal(err)
				}
				replicates += summary.Computed
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(replicates), "µs/replicate")
		})
	}
}

func load(text, flags string) (*study.Plan, error) {
	c, err := study.ParseConfig("bench.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	for flag := range strings.FieldsSeq(flags) {
		key, value, _ := strings.Cut(flag, "=")
		c.Override(key, value, strings.Split(key, ".")...)
	}
	if c.Root().Get("kind").Text("") == "current-status" {
		s, err := currentstatus.Load(c)
		if err != nil {
			return nil, err
		}
		return s.Plan(), nil
	}
	s, err := jumpsem.Load(c, simulate.Auto)
	if err != nil {
		return nil, err
	}
	return s.Plan(), nil
}
