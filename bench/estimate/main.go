// Estimate prints the cycles that each kernel's loops would take on processors that are not at hand.
//
// It runs a short study under QEMU, records every instruction that the loops execute, and gives
// that trace to llvm-mca's model of each processor. Run it from the root of the repository, on
// Linux, with qemu-user, llvm-objdump and llvm-mca installed. Old versions of LLVM, such as 14,
// have no models of Neoverse cores. See docs/performance.md.
package main

import (
	"debug/elf"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const steps, replicates = 16, 8 // one tile

// loops gives, as patterns for the start of their names, the functions of package kernel that make up each loop.
var loops = []struct{ name, functions string }{
	{"Normals", `normals|\(\*xoshiro\)\.fill`},
	{"Drift and paths", `decay|combine|\(\*Vec\)\.addScaled`},
	{"Norms", `norms|sumSquares|\(\*Vec\)\.addProduct`},
	{"Products", `products|\(\*Vec\)\.addDot`},
}

type target struct {
	goarch, machine, kernel string
	processors              []string
}

var (
	arm     = []string{"apple-m1", "neoverse-n1", "neoverse-v1", "neoverse-v2"}
	targets = []target{
		{"arm64", "aarch64", "neon", arm},
		{"arm64", "aarch64", "portable", arm},
		{"amd64", "x86_64", "avx2", []string{"znver3"}},
		{"amd64", "x86_64", "portable", []string{"znver3"}},
	}
)

func main() {
	dir := must(os.MkdirTemp("", "estimate"))
	defer func() { _ = os.RemoveAll(dir) }()
	fmt.Print("| Cycles a step |")
	for _, loop := range loops {
		fmt.Printf(" %s |", loop.name)
	}
	fmt.Printf(" Sum |\n|---|%s\n", strings.Repeat("--:|", len(loops)+1))
	for _, t := range targets {
		t.printRows(t.trace(dir))
	}
}

func (t target) printRows(traces [][]string) {
	for _, processor := range t.processors {
		fmt.Printf("| %s, %s |", processor, t.kernel)
		sum := 0.0
		for _, trace := range traces {
			perStep := t.cycles(processor, trace) / (steps * replicates)
			fmt.Printf(" %.1f |", perStep)
			sum += perStep
		}
		fmt.Printf(" %.1f |\n", sum)
	}
}

// shortened returns the paper's config with the step of a large sample, in which jumps are rare. Its
// only candidate has variances alone, since fits are slow under QEMU.
func shortened() []byte {
	text, _, _ := strings.Cut(string(must(os.ReadFile("configs/paper.toml"))), "[[candidate]]")
	text = strings.Replace(text, "\nT = 1\n", "\nT = 1e-4\n", 1) + "[[candidate]]\nname = 'Variances'\nmodel = '"
	for _, observable := range regexp.MustCompile(`\*([xy]\d+)`).FindAllStringSubmatch(text, -1) {
		text += fmt.Sprintf("%s ~~ %[1]s; ", observable[1])
	}
	return []byte(text + "'\n")
}

// instruction is one that belongs to a loop.
type instruction struct {
	loop int
	text string
}

var (
	listed   = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\s+(.*)`)
	jumpGoal = regexp.MustCompile(`0x[0-9a-f]+ <.*`)
	// llvm-mca does not follow calls, and would charge 100 cycles for each.
	call  = regexp.MustCompile(`^(bl|callq|retq?)\b`)
	total = regexp.MustCompile(`Total Cycles: +(\d+)`)
)

// disassemble returns the loops' instructions by address, and the ranges of those addresses.
func disassemble(program string) (code map[uint64]instruction, addresses string) {
	file := must(elf.Open(program))
	defer file.Close()
	code = make(map[uint64]instruction)
	var ranges []string
	for _, function := range must(file.Symbols()) {
		loop := loopOf(function.Name)
		if loop < 0 || elf.ST_TYPE(function.Info) != elf.STT_FUNC {
			continue
		}
		ranges = append(ranges, fmt.Sprintf("%#x+%#x", function.Value, function.Size))
		objdump := exec.Command("llvm-objdump", "--no-show-raw-insn", "--disassemble-symbols="+function.Name, program)
		for _, line := range listed.FindAllStringSubmatch(run(objdump), -1) {
			if !call.MatchString(line[2]) {
				address := must(strconv.ParseUint(line[1], 16, 64))
				code[address] = instruction{loop, jumpGoal.ReplaceAllString(line[2], "elsewhere")}
			}
		}
	}
	return code, strings.Join(ranges, ",")
}

// loopOf returns the index of the loop to which a function belongs, or -1.
func loopOf(function string) int {
	if name, ok := strings.CutPrefix(function, "mcstudy/internal/kernel."); ok {
		for i, loop := range loops {
			if must(regexp.MatchString("^("+loop.functions+")", name)) {
				return i
			}
		}
	}
	return -1
}

// trace returns the instructions that each loop executes for one tile. Setting up a study runs the
// loops too, so these are the instructions by which a run of two tiles is longer than a run of one.
func (t target) trace(dir string) [][]string {
	program := filepath.Join(dir, t.goarch)
	config := filepath.Join(dir, "paper.toml")
	if err := os.WriteFile(config, shortened(), 0o644); err != nil {
		log.Fatal(err)
	}
	build := exec.Command("go", "build", "-o", program, "./cmd/mcstudy")
	build.Env = append(os.Environ(), "GOARCH="+t.goarch)
	run(build)
	code, addresses := disassemble(program)
	record := func(n int) [][]string {
		run(exec.Command("qemu-"+t.machine, "-cpu", "max", "-singlestep", "-d", "exec,nochain", "-dfilter", addresses,
			"-D", program+".log", program, "-config", config, "-out", must(os.MkdirTemp(dir, "results")), "-quiet",
			"-kernel", t.kernel, "-sampler", "euler", "-workers", "1",
			"-n", strconv.Itoa(n), "-replicates", strconv.Itoa(replicates)))
		traces := make([][]string, len(loops))
		for line := range strings.Lines(string(must(os.ReadFile(program + ".log")))) {
			if !strings.HasPrefix(line, "Trace") {
				continue
			}
			address := strings.Split(line, "/")[1] // Trace 0: HOST [BASE/ADDRESS/FLAGS/FLAGS] SYMBOL
			if in, ok := code[must(strconv.ParseUint(address, 16, 64))]; ok {
				traces[in.loop] = append(traces[in.loop], in.text)
			}
		}
		return traces
	}
	one, two := record(steps), record(2*steps)
	for i := range two {
		two[i] = two[i][len(one[i]):]
	}
	return two
}

func (t target) cycles(processor string, trace []string) float64 {
	if len(trace) == 0 {
		return 0
	}
	mca := exec.Command("llvm-mca", "-mtriple="+t.machine, "-mcpu="+processor, "-iterations=1",
		"-all-views=false", "-summary-view")
	mca.Stdin = strings.NewReader(strings.Join(trace, "\n") + "\n")
	return must(strconv.ParseFloat(total.FindStringSubmatch(run(mca))[1], 64))
}

func run(command *exec.Cmd) string {
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		log.Fatalf("%s: %v", command.Path, err)
	}
	return string(out)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
