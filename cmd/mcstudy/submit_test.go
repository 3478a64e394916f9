//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestSubmitDryRunAndRefusals(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	out := filepath.Join(t.TempDir(), "out")
	submit := func(args ...string) []string {
		return append([]string{"submit", "-config", builtIn(t, "quick"), "-out", out, "-tasks", "3"}, args...)
	}
	printed := must(t, submit("-dry-run", "-set", "T=1,2", "-workers", "2", "--", "-A", "lab")...)
	for want, times := range map[string]int{
		"-set T=1,2": 2, "--account=lab": 2, "--array=1-3": 1, "--cpus-per-task=2": 1, "-kernel": 0,
	} {
		if strings.Count(printed, want) != times {
			t.Errorf("want %s %d times in\n%s", want, times, printed)
		}
	}
	wantExit(t, exitFailed, "needs Slurm's sbatch", submit()...)
	wantExit(t, exitUsage, "-tasks", submit("-tasks", "0")...)
	wantExit(t, exitUsage, "-n", submit("-n", "many")...)
	wantExit(t, exitUsage, "[published]", submit("-verify")...)
	wantExit(t, exitUsage, "--array", submit("--", "-a", "1")...)
	wantExit(t, exitUsage, "--cpus-per-task=2", submit("-workers", "4", "--", "-c2")...)
	if _, err := os.Stat(out); err == nil {
		t.Error("the results folder was made")
	}
}

func TestSubmitWhenSbatchFails(t *testing.T) {
	skipIfShort(t) // Each submission copies the test binary.
	bin, out := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	sbatch := write(t, filepath.Join(bin, "sbatch"),
		"#!/bin/sh\ncase \"$*\" in *afterany*|*--qos=*) echo 'over the limit' >&2; exit 1;; esac\necho 41\n")
	if err := os.Chmod(sbatch, 0o777); err != nil {
		t.Fatal(err)
	}
	submit := []string{"submit", "-config", builtIn(t, "quick"), "-out", out, "-tasks", "2"}
	snapshots := func() int {
		paths, _ := filepath.Glob(filepath.Join(out, "slurm", "*", "config", "quick.toml"))
		return len(paths)
	}
	wantExit(t, exitFailed, "over the limit\nArray job 41 is submitted", submit...)
	wantExit(t, exitFailed, " report -config ", submit...)
	wantExit(t, exitFailed, "over the limit", append(submit, "--", "--qos=none")...)
	if n := snapshots(); n != 2 {
		t.Errorf("%d snapshots are left, want one for each of the two arrays", n)
	}
}

func TestSubmitToSlurm(t *testing.T) {
	startSlurm(t)
	t.Setenv(asCommand, "1")            // The jobs run this executable.
	t.Setenv("SBATCH_ARRAY_INX", "1-9") // It must reach neither job.
	for _, c := range []struct {
		name, folder string
		design       []string
	}{
		{"quick", `it's "100%j" #1 $HOME`, []string{"-replicates", "200", "-n", "1000,3000", "-set", "T=1,2"}},
		{"current-status", "it's 5%a\\b\r\n#SBATCH --hold", []string{"-replicates", "20", "-n", "40,80", "-seed", "7"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			plain := builtIn(t, c.name)
			want := csvFiles(t, results(t, plain, c.design...))
			dir := filepath.Join(t.TempDir(), c.folder)
			if err := os.Mkdir(dir, 0o777); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			submit := func(options ...string) string {
				write(t, "my study.toml", read(t, plain))
				args := append([]string{"submit", "-config", "my study.toml", "-tasks", "4"}, c.design...)
				printed := must(t, append(append(args, "--"), options...)...)
				write(t, "my study.toml", "edited after submission")
				return printed
			}
			out := filepath.Join("results", "my study")

			var array, report int
			scan(t, submit("--hold", "-p", "main"), "array job %d: 4 of 4 tasks\nreport job %d\n", &array, &report)
			execute(t, "scancel", fmt.Sprintf("%d_2", array))
			execute(t, "scontrol", "release", fmt.Sprint(array))
			awaitJob(t, report, "FAILED", out)
			if text := logs(t, out); !strings.Contains(text, "missing") {
				t.Errorf("the logs do not say what is missing:\n%s", text)
			}

			scan(t, submit("-c", "2"), "array job %d: 1 of 4 tasks\nreport job %d\n", &array, &report)
			awaitJob(t, report, "COMPLETED", out)
			if csvFiles(t, out) != want {
				t.Error("the CSV files differ from those of a plain run")
			}

			scan(t, submit(), "report job %d\n", &report)
			awaitJob(t, report, "COMPLETED", out)
		})
	}
}

// startSlurm starts a cluster for the length of the test.
func startSlurm(t *testing.T) {
	t.Helper()
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	for _, program := range []string{"sbatch", "slurmctld", "slurmd", "munged"} {
		needProgram(t, program)
	}
	// On a real cluster, the user's settings would send the jobs elsewhere.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "SBATCH_") || strings.HasPrefix(name, "SLURM_") {
			t.Setenv(name, "") // restores it afterwards
			_ = os.Unsetenv(name)
		}
	}
	const tool = "../../.ci/local-slurm"
	dir := t.TempDir()

	// This stops the cluster when its input ends, so even if the test is killed.
	stop := exec.Command("sh", "-c", `trap '' INT HUP TERM; cat; exec "$0" stop "$1"`, tool, dir)
	input, err := stop.StdinPipe()
	if err == nil {
		err = stop.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		if err := stop.Wait(); err != nil {
			t.Errorf("stopping the cluster: %v", err)
		}
	})
	execute(t, tool, "start", dir)
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
}

// execute runs a program that has to succeed, and returns what it prints.
func execute(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func scan(t *testing.T, text, format string, args ...any) {
	t.Helper()
	if _, err := fmt.Sscanf(text, format, args...); err != nil {
		t.Fatalf("got %q, want %q", text, format)
	}
}

// awaitJob waits for a job to end, which it has to do in the given state.
func awaitJob(t *testing.T, id int, want, results string) {
	t.Helper()
	active := regexp.MustCompile("PENDING|CONFIGURING|RUNNING|COMPLETING")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		queue := execute(t, "squeue", "--noheader", "--states=all", "--format=%T", fmt.Sprint("--jobs=", id))
		state := strings.TrimSpace(queue)
		if state == want {
			return
		}
		if !active.MatchString(state) || time.Now().After(deadline) {
			t.Fatalf("job %d is %s, want %s\n%s", id, state, want, logs(t, results))
		}
	}
}

// logs returns the text of all the logs in a results folder.
func logs(t *testing.T, results string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(results, "slurm", "*", "logs", "*"))
	var all string
	for _, p := range paths {
		all += read(t, p)
	}
	return all
}
