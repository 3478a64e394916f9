//go:build unix

package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// start runs mcstudy as a process, under a line of shell such as "ulimit -f 1;".
func start(t *testing.T, shell string, args []string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	shellArgs := []string{"-c", shell + ` exec "$0" "$@"`, os.Args[0]}
	cmd := exec.CommandContext(t.Context(), "sh", append(shellArgs, args...)...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	var messages bytes.Buffer
	cmd.Stderr = &messages
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, &messages
}

func TestThirtyKills(t *testing.T) {
	skipIfShort(t)
	forBothKinds(t, func(t *testing.T, flags []string) {
		dir := t.TempDir()
		rng := rand.New(rand.NewPCG(1, 5))
		flags = append(flags, "-replicates", "4000")
		if strings.Contains(t.Name(), "quick") {
			flags = append(flags, "-n", "300,60000") // It must outlast many kills.
		}
		for i := range 30 {
			cmd, _ := start(t, "", in(dir, "run", flags, "-workers", strconv.Itoa(1+i%4)))
			time.Sleep(time.Duration(rng.IntN(250)) * time.Millisecond)
			_ = cmd.Process.Kill() // It may have finished.
			_ = cmd.Wait()
		}
		if o := call("", in(dir, "run", flags)...); o.status != 0 || strings.Contains(o.err, "damaged") {
			t.Fatalf("exit %d: %s", o.status, o.err)
		}
		wantAsOneRun(t, dir, flags)
	})
}

func TestTwoProcessesOnOneFolder(t *testing.T) {
	skipIfShort(t)
	forBothKinds(t, func(t *testing.T, flags []string) {
		dir := t.TempDir()
		flags = append(flags, "-replicates", "500")
		other, messages := start(t, "", in(dir, "run", flags))
		must(t, in(dir, "run", flags)...)
		if err := other.Wait(); err != nil {
			t.Fatalf("%v: %s", err, messages)
		}
		wantAsOneRun(t, dir, flags)
		must(t, in(dir, "report", flags)...)
		wantAsOneRun(t, dir, flags)
	})
}

func TestSignalsSaveWhatIsFinished(t *testing.T) {
	skipIfShort(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		// One worker is in the middle of paths that would take hours.
		dir, flags := t.TempDir(), []string{"-config", builtIn(t, "quick"), "-replicates", "8"}
		cmd, messages := start(t, "", in(dir, "run", flags, "-n", "1e11,1000", "-workers", "2"))
		for len(storeFiles(dir)) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Wait() // The exit code is checked instead.
		saysHowToResume := strings.Contains(messages.String(), "the same command resumes")
		if cmd.ProcessState.ExitCode() != 128+int(signal) || !saysHowToResume {
			t.Errorf("%v gave %v: %s", signal, cmd.ProcessState, messages)
		}
		must(t, in(dir, "report", flags, "-n", "1000")...)
	}
}

func TestFailedWriteHarmsNothing(t *testing.T) {
	skipIfShort(t)
	dir, flags := t.TempDir(), []string{"-config", builtIn(t, "quick"), "-n", "500"}
	must(t, in(dir, "run", flags, "-replicates", "16")...)
	// The limit has room for the folder's recipe, but not for the replicates.
	cmd, messages := start(t, "ulimit -f 16;", in(dir, "run", flags, "-replicates", "200"))
	_ = cmd.Wait() // The exit code is checked instead.
	if cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(messages.String(), "could not be stored") {
		t.Errorf("%v: %s", cmd.ProcessState, messages)
	}
	if left, _ := os.ReadDir(dir + "/replicates"); len(left) != len(storeFiles(dir))+1 { // and the columns file
		t.Errorf("it left %v", left)
	}
	wantExit(t, 0, "reused 16 replicates and computed 184", in(dir, "run", flags, "-replicates", "200")...)
}
