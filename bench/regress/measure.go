package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// storeFolder is where a results folder keeps its replicates.
const storeFolder = "replicates"

// A runner runs two revisions in a folder that holds the workloads' inputs.
type runner struct {
	dir       string
	revisions [2]revision
}

// command returns a subcommand of mcstudy with the workload's arguments.
func (r runner) command(ctx context.Context, w workload, side int, name, out string) *exec.Cmd {
	args := append([]string{name, "-out", out}, strings.Fields(w.args)...)
	cmd := exec.CommandContext(ctx, r.revisions[side].program, args...)
	cmd.Dir = r.dir
	// This sets the number of workers, and also keeps the garbage collector
	// from filling idle processors, which would blur the CPU time.
	workers := 1
	if w.parallel {
		workers = min(4, runtime.GOMAXPROCS(0))
	}
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(workers))
	return cmd
}

// compute returns the command that stores a study's replicates in out.
func (r runner) compute(ctx context.Context, w workload, side int, out string) *exec.Cmd {
	cmd := r.command(ctx, w, side, "run", out)
	cmd.Args = append(cmd.Args, "-shard", "1/1") // a shard writes no report
	return cmd
}

// warmUpDir returns the results folder that warmUp fills.
func (r runner) warmUpDir(w workload, side int) string {
	return filepath.Join(r.dir, sideNames[side], w.name)
}

// storedDir returns the results folder whose replicates a workload starts from.
func (r runner) storedDir(w workload, side int) string {
	return r.warmUpDir(w, side) + "-stored"
}

// warmUp runs each revision once, untimed, and keeps what a study stores.
func (r runner) warmUp(ctx context.Context, t *trial) {
	for side := range r.revisions {
		t.errs[side] = r.warmUpSide(ctx, t.workload, side)
	}
}

func (r runner) warmUpSide(ctx context.Context, w workload, side int) error {
	switch w.job {
	case fitting:
		_, err := r.measure(ctx, w, side)
		return err
	case refitting:
		if err := execute(r.compute(ctx, workload{args: w.stored}, side, r.storedDir(w, side))); err != nil {
			return err
		}
		if err := copyStore(r.warmUpDir(w, side), r.storedDir(w, side)); err != nil {
			return err
		}
	}
	return execute(r.compute(ctx, w, side, r.warmUpDir(w, side)))
}

// copyStore copies the replicates of one results folder to another.
func copyStore(to, from string) error {
	return os.CopyFS(filepath.Join(to, storeFolder), os.DirFS(filepath.Join(from, storeFolder)))
}

// measure runs a workload once, in a fresh results folder.
func (r runner) measure(ctx context.Context, w workload, side int) (u usage, err error) {
	out := filepath.Join(r.dir, "out")
	defer func() { err = errors.Join(err, os.RemoveAll(out)) }()
	var cmd *exec.Cmd
	switch w.job {
	case computing:
		cmd = r.compute(ctx, w, side, out)
	case fitting:
		cmd = r.command(ctx, w, side, "fit", out)
	case refitting:
		err = copyStore(out, r.storedDir(w, side))
		cmd = r.compute(ctx, w, side, out)
	case reporting:
		err = copyStore(out, r.warmUpDir(w, side))
		cmd = r.command(ctx, w, side, "report", out)
	}
	if err != nil {
		return u, err
	}
	start := time.Now()
	if err := execute(cmd); err != nil {
		return u, err
	}
	return usage{
		wallTime: time.Since(start).Seconds(),
		cpuTime:  (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
		memory:   peakMemory(cmd.ProcessState),
	}, nil
}
