package main

import (
	"fmt"
	"log"
	"math"
	"strings"

	"mcstudy/configs"
	"mcstudy/simulate"
)

// A formulaDesign is a truth in formulas, which formula_numba.py also implements.
type formulaDesign struct {
	label, peer string // in the table, and for the peer
	truth       string // the [truth] of a config
	factors     string // the inside of an inline table
	variables   []string
	n           int64
	replicates  int // for Numba
	want        target
}

// sections returns the truth and the candidates of a built-in config.
func sections(name string) (truth, candidates string) {
	data, _ := configs.Get(name)
	text := string(data)
	first := strings.Index(text, "[[candidate]]")
	return text[strings.Index(text, "[truth]"):first], text[first:]
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}

// marketSD is about the standard deviation of x1's integrated variance in the config robustness, at vol = 0.4.
const marketSD = 0.35

func formulaDesigns() []formulaDesign {
	truth, _ := sections("nonlinear")
	sine := formulaDesign{
		label: "`nonlinear`, with a sine in the drift", peer: "sine", truth: truth,
		variables: append(numbered("x", 5), numbered("y", 10)...), n: 1e5, replicates: 48,
		want: target{mean: 1.3, sd: 1.3 * math.Sqrt(2/1e5), slack: 0.01}, // as in design.truth
	}
	cubic := sine
	cubic.label = "The same with a cubic drift"
	cubic.peer = "cubic"
	cubic.truth = strings.ReplaceAll(truth, "-3*self + 2*sin(self)", "-self - 0.1*self^3")

	truth, _ = sections("robustness")
	volatility := formulaDesign{
		label: "Stochastic volatility: `robustness`, observed exactly", peer: "volatility", truth: truth,
		factors: "vol = 0.4, noise = 0, trades = 0", variables: numbered("x", 8), n: 1e5, replicates: 160,
		// The variance is 0.7² + 0.6², less 2% since v starts at zero.
		want: target{mean: 0.834, sd: marketSD},
	}
	return []formulaDesign{sine, cubic, volatility}
}

func (d formulaDesign) study() study {
	var variances strings.Builder
	for _, v := range d.variables {
		fmt.Fprintf(&variances, "%s ~~ %[1]s\n", v)
	}
	config := fmt.Sprintf("design = { n = %d, D = 10, rho = %g, factors = { %s } }\n", d.n, rho, d.factors) +
		fmt.Sprintf("candidate = [{ name = \"Variances\", model = %q }]\n", &variances) + d.truth
	return study{
		config: config, n: d.n, replicates: 4 * d.replicates, candidate: "Variances", parameters: []string{"x1~~x1"},
	}
}

// timeFormulas times and checks the command and Numba.
func (b *bench) timeFormulas(d formulaDesign) (timings, error) {
	peers, err := b.timeNumba(design{
		script: "formula_numba.py", args: []string{d.peer}, n: d.n, replicates: d.replicates, D: []float64{10},
	})
	if err != nil {
		return nil, err
	}
	command, err := b.timeCommand(nameCommand, d.study())
	if err != nil {
		return nil, err
	}
	all := append(timings{command}, peers...)
	return all, d.want.check(all)
}

// timeAdaptive times whole replicates of the config robustness, under stochastic volatility and noise.
func (b *bench) timeAdaptive() (timings, error) {
	const design = `criteria = ["TIC", "GBIC"]
design = { n = 4680, estimator = "adaptive", factors = { vol = 0.4, noise = 0.01, trades = 0 } }
`
	truth, candidates := sections("robustness")
	ours, err := b.timeCommand(nameCommand, study{
		config: design + truth + candidates, n: 4680, replicates: 1600,
		candidate: "True", parameters: []string{"f~~f", "x1~~x1"},
	})
	if err != nil || !b.has.numba {
		return timings{ours}, err
	}
	peer, err := runPeer(b.python, b.peer("robustness_numpy.py"), "200", "--time")
	if err != nil {
		return nil, err
	}
	want := target{mean: ours.Variance, sd: marketSD, se: marketSD / math.Sqrt(float64(ours.Replicates))}
	return append(timings{ours}, peer...), want.check(peer)
}

func (b *bench) formulaSection() (string, error) {
	steps := newTable("Truth", "Command", nameNumba, nameMKL, "Numba over command")
	for _, d := range formulaDesigns() {
		log.Printf("timing: %s", d.label)
		all, err := b.timeFormulas(d)
		if err != nil {
			return "", fmt.Errorf("%s: %w", d.label, err)
		}
		perStep := func(name string) string { return number(all.named(name).Seconds * 1e9 / float64(d.n)) }
		steps.row(d.label, perStep(nameCommand), perStep(nameNumba), perStep(nameMKL),
			ratio(all.fastest(nameNumba, nameMKL), all.named(nameCommand)))
	}
	log.Print("timing the adaptive estimator")
	all, err := b.timeAdaptive()
	if err != nil {
		return "", fmt.Errorf("the adaptive estimator: %w", err)
	}
	ours, peer := all.named(nameCommand), all.named(nameNumPy)
	whole := newTable("Work", "Command", nameNumPy, "NumPy over command")
	whole.row("A path, the adaptive estimator, and three fits with TIC, GBIC and the scaled test",
		number(ours.Seconds*1e3), number(peer.Seconds*1e3), ratio(peer, ours))
	return fmt.Sprintf(`
### Truths by formula

Nanoseconds a step at n = 1e5 with the %s kernel, and the faster Numba's time divided by mcstudy's. Numba compiles a
loop written for each truth, and calls the C library for each sine and exponential. The cubic drift needs no such call.
%s
Milliseconds for a whole replicate of `+"`robustness`"+`, with stochastic volatility and noise, at n = 4,680.
%s`, simulate.BestKernel(), steps, whole), nil
}
