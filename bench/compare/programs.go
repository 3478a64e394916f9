package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A bench holds the locations of the programs to time, and which of them are installed.
type bench struct {
	python, rscript, cc string
	root, scratch       string // the repository, and a temporary folder

	mcstudy  string   // the command, built from root
	versions []string // of what was found
	has      struct{ numba, mkl, r, lavaan, cc bool }
}

// prepare builds mcstudy and looks for the peers.
func (b *bench) prepare() error {
	root, _, err := run("go", "list", "-m", "-f", "{{.Dir}}", "mcstudy")
	if err != nil {
		return fmt.Errorf("run this from within the repository: %w", err)
	}
	b.root = strings.TrimSpace(root)
	b.mcstudy = b.executable("mcstudy")
	if out, err := exec.Command("go", "build", "-o", b.mcstudy, "mcstudy/cmd/mcstudy").CombinedOutput(); err != nil {
		return fmt.Errorf("building mcstudy: %w\n%s", err, out)
	}
	if !b.find("mcstudy", "", b.mcstudy, "version") {
		return fmt.Errorf("%s does not run", b.mcstudy)
	}
	b.has.numba = b.find("Numba",
		"numba and scipy from conda-forge, or python3-numba and python3-scipy from Debian, or set -python",
		b.python, "-c", "import numba, numpy, scipy, platform; "+
			"print(f'Python {platform.python_version()}, NumPy {numpy.__version__}, Numba {numba.__version__}')")
	b.has.mkl = b.has.numba && b.find("MKL's generator", "mkl_random from conda-forge (x86-64 only)",
		b.python, "-c", "import mkl_random; print('mkl_random', mkl_random.__version__)")
	b.has.r = b.find("R", "r-base from conda-forge or Debian, or set -rscript",
		b.rscript, "-e", "cat('R', format(getRversion()))")
	b.has.lavaan = b.has.r && b.find("lavaan", "r-lavaan from conda-forge, or r-cran-lavaan from Debian",
		b.rscript, "-e", "cat('lavaan', format(packageVersion('lavaan')))")
	b.has.cc = b.find("The C compiler", "gcc from conda-forge or Debian, or set -cc", b.cc, "--version")
	return nil
}

// find runs a command that prints a version, and reports whether it could.
func (b *bench) find(name, install, program string, args ...string) bool {
	out, _, err := run(program, args...)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		log.Printf("%s is missing, and will not be run (%s). Install %s.", name, reason, install)
		return false
	}
	version, _, _ := strings.Cut(out, "\n")
	b.versions = append(b.versions, strings.TrimSpace(version))
	return true
}

// executable names a program to be built. Windows needs the suffix, and others ignore it.
func (b *bench) executable(name string) string { return filepath.Join(b.scratch, name+".exe") }

func (b *bench) peer(file string) string { return filepath.Join(b.root, "bench", "peers", file) }

// runC builds a peer in C with the given flags, and runs it.
func (b *bench) runC(file string, flags []string, args ...string) (timings, error) {
	program := b.executable("peer")
	if _, _, err := run(b.cc, append([]string{b.peer(file), "-o", program, "-lm"}, flags...)...); err != nil {
		return nil, err
	}
	return runPeer(program, args...)
}

func runPeer(program string, args ...string) (timings, error) {
	out, _, err := run(program, args...)
	if err != nil {
		return nil, err
	}
	return parseTimings(out)
}

// run runs a program on one thread, and returns its output and CPU seconds.
func run(program string, args ...string) (string, float64, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env = environment(os.Environ())
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, &stderr)
	}
	return string(out), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

// environment limits every program to one thread, and lets OpenBLAS pick its best kernels.
func environment(inherited []string) []string {
	env := slices.DeleteFunc(inherited, func(v string) bool {
		return strings.HasPrefix(v, "OPENBLAS_CORETYPE=") || strings.HasPrefix(v, "OPENBLAS_L2_SIZE=")
	})
	return append(env, "GOMAXPROCS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "OMP_NUM_THREADS=1",
		"VECLIB_MAXIMUM_THREADS=1", "NUMBA_NUM_THREADS=1", "PYTHONDONTWRITEBYTECODE=1")
}

// conditions says when and with what the timings are made.
func (b *bench) conditions() string {
	return fmt.Sprintf("\nMeasured on %s, on one core of: %s.\nVersions: %s.\n",
		time.Now().Format(time.DateOnly), processor(), strings.Join(b.versions, "; "))
}

// processor describes the hardware, in detail only on Linux.
func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // Without it, there are no matches.
	var parts []string
	for _, field := range [][2]string{{"model name", ""}, {"cpu family", "family "}, {"model", "model "}} {
		if m := regexp.MustCompile(`(?m)^` + field[0] + `\s*: (.+)`).FindSubmatch(info); m != nil {
			parts = append(parts, field[1]+string(m[1]))
		}
	}
	return strings.Join(append(parts, runtime.GOOS+"/"+runtime.GOARCH), ", ")
}
