package main

import (
	"fmt"
	"log"
	"slices"

	"mcstudy/simulate"
)

// The names of timings. Those of the peers must match what the peers print.
const (
	nameAPI     = "mcstudy's Go API"
	nameCommand = "mcstudy's command"
	namePlain   = "Plain Go loop"
	nameNumba   = "Numba"
	nameMKL     = "Numba with MKL"
	nameNumPy   = "NumPy"
	nameR       = "R"
	nameOptim   = "R with optim"
	nameLavaan  = "lavaan"
)

// kernels describes each kernel, and the build of yardstick.c that uses the same instructions.
var kernels = []struct {
	simulate.Kernel
	width        int    // float64s in a vector
	cName, cFlag string // the C build's name and compiler flag, if there is one
}{
	{"avx512", 8, "C, AVX-512", "-march=skylake-avx512"},
	{"avx2", 4, "C, AVX2", "-march=haswell"},
	{simulate.Portable, 1, "", ""},
}

func kernelName(k simulate.Kernel) string { return "mcstudy, " + k.String() }

func available(k simulate.Kernel) bool { return slices.Contains(simulate.Kernels(), k) }

func (b *bench) timeNumba(d design) (timings, error) {
	if !b.has.numba {
		return nil, nil
	}
	args := slices.Concat([]string{b.peer(d.script), fmt.Sprint(d.n), fmt.Sprint(d.replicates)},
		d.args, []string{"--rho", fmt.Sprint(rho), "--D"}, texts(d.D))
	if b.has.mkl {
		args = append(args, "--mkl")
	}
	return runPeer(b.python, args...)
}

// timeR times the paper's steps and its whole replicate in R.
func (b *bench) timeR(d design) (timings, error) {
	if !b.has.r {
		return nil, nil
	}
	return runPeer(b.rscript, b.peer("paper_optim.R"), fmt.Sprint(d.n), "3", "analytic")
}

// timePaperPeers times the programs that know only the paper's design.
func (b *bench) timePaperPeers(d design) (timings, error) {
	all, err := b.timeR(d)
	if err != nil {
		return nil, err
	}
	for _, k := range kernels {
		if k.cName == "" || !b.has.cc || !available(k.Kernel) {
			continue
		}
		t, err := b.runC("yardstick.c", []string{"-O3", k.cFlag, "-mtune=native"},
			fmt.Sprint(d.n), fmt.Sprint(d.replicatesFor(k.Kernel)), "1", fmt.Sprint(d.D[0]), fmt.Sprint(rho))
		if err != nil {
			return nil, err
		}
		all = append(all, t...)
	}
	return all, nil
}

// timeKernels times and checks every kernel and every peer that can run d.
func (b *bench) timeKernels(d design) (timings, error) {
	all, err := b.timeNumba(d)
	if err != nil {
		return nil, err
	}
	all = append(all, d.timePlainLoop())
	for _, k := range simulate.Kernels() {
		t, err := b.timeCommand(kernelName(k), d.study(k))
		if err != nil {
			return nil, err
		}
		all = append(all, t)
	}
	if d.script == paper().script {
		more, err := b.timePaperPeers(d)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	truth, err := d.truth()
	if err != nil {
		return nil, err
	}
	return all, truth.check(all)
}

func (b *bench) eulerSection() (string, error) {
	designs := []design{
		paper(),
		factors{observables: 4, rate: 1}.design("4 observables", 1e6, 32),
		factors{observables: 150, rate: 1}.design("150 observables", 1e5, 4),
	}
	header := []string{""}
	results := make([]timings, len(designs))
	for i, d := range designs {
		log.Printf("timing the kernels: %s", d.name)
		var err error
		if results[i], err = b.timeKernels(d); err != nil {
			return "", fmt.Errorf("%s: %w", d.name, err)
		}
		header = append(header, fmt.Sprintf("%s, n = 1e%d", d.name, len(fmt.Sprint(d.n))-1))
	}
	addRow := func(t *table, label string, cell func(design, timings) string) {
		row := []string{label}
		for i, d := range designs {
			row = append(row, cell(d, results[i]))
		}
		t.row(row...)
	}

	times := newTable(header...)
	for _, name := range []string{
		kernelName("avx512"), kernelName("avx2"), kernelName(simulate.Portable),
		kernels[0].cName, kernels[1].cName, nameMKL, nameNumba, namePlain, nameR,
	} {
		addRow(times, name, func(d design, all timings) string { return d.perStep(all.named(name)) })
	}
	ratios := newTable(header...)
	best := kernelName(simulate.BestKernel())
	addRow(ratios, "The faster Numba over "+best, func(_ design, all timings) string {
		return ratio(all.fastest(nameNumba, nameMKL), all.named(best))
	})
	addRow(ratios, namePlain+" over "+kernelName(simulate.Portable), func(_ design, all timings) string {
		return ratio(all.named(namePlain), all.named(kernelName(simulate.Portable)))
	})
	limits := newTable(header...)
	addRow(limits, "Multiply-adds a step", func(d design, _ timings) string { return fmt.Sprint(d.multiplyAdds()) })
	for _, k := range kernels {
		if !available(k.Kernel) || !b.has.cc {
			continue
		}
		name := kernelName(k.Kernel)
		if k.cName != "" {
			addRow(ratios, name+" over "+k.cName, func(_ design, all timings) string {
				return ratio(all.named(name), all.named(k.cName))
			})
		}
		peak, err := b.runC("peak.c", []string{
			"-O2", "-march=native", "-ffp-contract=fast", "-fno-tree-vectorize", fmt.Sprint("-DWIDTH=", k.width),
		})
		if err != nil {
			return "", err
		}
		perMultiplyAdd := peak[0].Seconds
		label := fmt.Sprintf("%s: share of %s a nanosecond", k, number(1e-9/perMultiplyAdd))
		addRow(limits, label, func(d design, all timings) string {
			atPeak := perMultiplyAdd * float64(d.multiplyAdds()) * float64(d.n)
			return fmt.Sprintf("%.0f%%", 100*atPeak/all.named(name).Seconds)
		})
	}
	return fmt.Sprintf(`
### Euler steps

Nanoseconds a step, for each kernel that the processor supports. mcstudy runs through its command with one worker.
Its only candidate has variances alone, since the peers fit nothing. Start-up and compilation are left out: for
mcstudy, by subtracting the time of a minimal run. The C and R programs implement only the paper's design. The C
program was designed for AVX-512. Its AVX2 build also draws normals by the Box-Muller method, but without lookup tables.
%s
Ratios of those times:
%s
Each kernel's speed as a share of the processor's multiply-add limit, which bench/peers/peak.c measures at the kernel's
vector width. The count covers noise, drift, paths, norm and products, but not the random numbers.
%s`, times, ratios, limits), nil
}

// timeBreadth times and checks the best kernel and Numba.
func (b *bench) timeBreadth(d design) (timings, error) {
	peers, err := b.timeNumba(d)
	if err != nil {
		return nil, err
	}
	api, want, err := d.timeAPI()
	if err != nil {
		return nil, err
	}
	command, err := b.timeCommand(nameCommand, d.study(simulate.BestKernel()))
	if err != nil {
		return nil, err
	}
	all := append(timings{api, command}, peers...)
	return all, want.check(all)
}

func (b *bench) breadthSection() (string, error) {
	low := []float64{.6, .7, .8, .9, 1}
	t := newTable("Design", "Go API", "Command", nameNumba, nameMKL, "Numba over API", "Numba over command")
	for _, d := range []design{
		factors{observables: 3, rate: 1}.design("3 observables", 1e5, 300),
		factors{observables: 40, rate: 1}.design("40 observables", 1e5, 16),
		factors{observables: 300, rate: 1}.design("300 observables", 1e5, 2),
		factors{observables: 15, rate: 1, biased: true}.design("n = 100", 100, 20_000),
		factors{observables: 15, rate: 1}.design("One replicate of n = 1e7", 1e7, 1),
		factors{observables: 15, rate: 1, coupling: 0.1}.design("Dense drift", 1e5, 32),
		factors{observables: 15, rate: 200, biased: true}.design("3,600 jumps a path", 1e5, 32),
		factors{observables: 15, rate: 1, D: low, biased: true}.design("Five low thresholds", 1e5, 32),
	} {
		log.Printf("timing: %s", d.name)
		all, err := b.timeBreadth(d)
		if err != nil {
			return "", fmt.Errorf("%s: %w", d.name, err)
		}
		api, command := all.named(nameAPI), all.named(nameCommand)
		peer := all.fastest(nameNumba, nameMKL)
		t.row(d.name, d.perStep(api), d.perStep(command),
			d.perStep(all.named(nameNumba)), d.perStep(all.named(nameMKL)),
			ratio(peer, api), ratio(peer, command))
	}
	return fmt.Sprintf(`
### Other designs

Nanoseconds a step with the %s kernel, and the faster Numba's time divided by mcstudy's. Unless its name says
otherwise, a design has 15 observables, five for each factor, and n = 1e5. The low thresholds have D from 0.6 to 1.
The Go API (package simulate) does the same work as Numba. The command also fits the variances, and stores and
summarises every replicate.
%s`, simulate.BestKernel(), t), nil
}
