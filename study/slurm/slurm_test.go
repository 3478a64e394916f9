//go:build unix

package slurm

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestScriptsKeepTextAsText(t *testing.T) {
	words := []string{
		"", "a b", "it's", `"`, "100%j", "#x", "$HOME", "$(echo x)", "`echo x`", `a\b\`, "*", "~", "é\xff",
		"a\n#SBATCH --hold\n#PBS -h", "a\r\nb",
	}
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "a '\"\\\n\r\t$`#%!*?;&|<>(){}[]~=-"
	for range 300 {
		word := make([]byte, random.IntN(8))
		for i := range word {
			word[i] = alphabet[random.IntN(len(alphabet))]
		}
		words = append(words, string(word))
	}
	command := append([]string{"printf", `%s\0`}, words...)
	s := Submission{Tasks: []int{3}, Total: 9, Task: command, Report: command}
	for script, want := range map[string][]string{
		s.arrayJob().script:      slices.Concat(words, []string{"3/9"}),
		s.reportJob(ID{}).script: words,
	} {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = t.TempDir()
		cmd.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=3")
		out, err := cmd.Output()
		if err != nil || string(out) != strings.Join(want, "\x00")+"\x00" {
			t.Errorf("the shell read %q (%v), want %q", out, err, want)
		}
		if strings.Contains(script, "\n#") || strings.Contains(script, "\r\n") {
			t.Errorf("sbatch would find a directive or a DOS line break in\n%s", script)
		}
	}
}

func TestParseOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-p short -t5 --mem 1G --qos=a=b": "[--partition=short --time=5 --mem=1G --qos=a=b]",
		"-Hc 4 --exclusive --nice=-5":     "[--hold --cpus-per-task=4 --exclusive --nice=-5]",
		"--wait-all-nodes=1 -Ja":          "[--wait-all-nodes=1 --job-name=a]",
		"--array=1-3":                     "--array cannot",
		"--arr 1":                         "--array cannot",
		"-Ha1":                            "--array cannot",
		"--wrap ls":                       "--wrap cannot",
		"-W":                              "--wait cannot",
		"--mem=1G job.sh":                 `"job.sh" is not an option`,
		"-Z":                              "no option -Z",
		"--":                              "no option --",
	} {
		options, err := ParseOptions(strings.Fields(args))
		if got := fmt.Sprint(options, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", args, got, want)
		}
	}
}

func TestReportOptions(t *testing.T) {
	options, err := ParseOptions(strings.Fields("--acc lab -c 8 --exclusive -d afterok:5?afterok:6 -H -M a,b"))
	if err != nil {
		t.Fatal(err)
	}
	s := Submission{Options: options}
	for array, want := range map[ID]string{
		{"7", "b"}: "append --acc=lab --clusters=a,b --dependency=afterany:7 --clusters=b]",
		{}:         "append --acc=lab --dependency=afterok:5?afterok:6 --hold --clusters=a,b]",
	} {
		if got := fmt.Sprint(s.reportJob(array).options); !strings.HasSuffix(got, want) {
			t.Errorf("after %v the options are %s, want them to end in %s", array, got, want)
		}
	}
}

// fakeSbatch makes a script the only sbatch on PATH.
func fakeSbatch(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "sbatch"), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
}

func TestSubmit(t *testing.T) {
	t.Setenv("SBATCH_ARRAY_INX", "1-9")
	t.Setenv("SBATCH_ACCOUNT", "lab")
	s := Submission{Dir: t.TempDir(), Tasks: []int{1}, Total: 2000}

	fakeSbatch(t, `echo "$SBATCH_ACCOUNT$SBATCH_ARRAY_INX" >&2; echo Welcome
		case "$*" in *afterany:41*) echo '42;b';; *) echo '41;b';; esac`)
	if r, err := s.Submit(t.Context()); err != nil || r != (Receipt{ID{"41", "b"}, ID{"42", "b"}, "lab\nlab\n"}) {
		t.Errorf("got %+v, %v", r, err)
	}
	fakeSbatch(t, `echo 'sbatch: error: Invalid job array specification' >&2; exit 1`)
	if r, err := s.Submit(t.Context()); r != (Receipt{}) || !strings.Contains(fmt.Sprint(err), "MaxArraySize") {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestCPUs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, c := range []struct {
		perTask, onNode string
		want            int
	}{{"", "", 8}, {"", "1", 1}, {"3", "4", 3}, {"64", "64", 8}, {"0", "x", 8}} {
		t.Setenv(cpusPerTask, c.perTask)
		t.Setenv(cpusOnNode, c.onNode)
		if got := CPUs(); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestNoOptionSwallowsTheNext(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"--comment=", "-c", "2"}, "[--comment= --cpus-per-task=2]"},
		{[]string{"--comment", "", "-H"}, "[--comment= --hold]"},
		{[]string{"-J", "", "--plugin=", "--plugin-switch"}, "[--job-name= --plugin= --plugin-switch]"},
		{[]string{"-koff", "-k", "-Hk"}, "[--no-kill=off --no-kill --hold --no-kill]"},
		{[]string{"--comment", "-c", "2"}, "--comment needs a value"},
		{[]string{"-H", "--acc"}, "--acc needs a value"},
		{[]string{"-p"}, "--partition needs a value"},
	} {
		options, err := ParseOptions(c.args)
		if got := fmt.Sprint(options, err); !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.args, got, c.want)
		}
	}
}
