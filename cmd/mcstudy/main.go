// Mcstudy runs Monte Carlo simulation studies. Run "mcstudy help" for its
// commands, and see docs/commands.md for the reference.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"mcstudy/study"
)

// Exit statuses. A run that a signal stops exits with 128 plus its number.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitDisagree = 3
)

func main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		s := <-signals
		signal.Stop(signals) // A second signal ends the process at once.
		number, _ := s.(syscall.Signal)
		cancel(exitError{128 + int(number), fmt.Errorf("stopped by signal: %v", s)})
	}()
	os.Exit(mcstudy(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr}))
}

// streams are the standard files of a command.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// say prints a message on standard error.
func (s streams) say(format string, args ...any) {
	fmt.Fprintf(s.err, "mcstudy: "+format+"\n", args...)
}

// An exitError is an error with the exit status that it calls for.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

// badInput marks err, if there is one, as the fault of the usage, config or data.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUsage, err}
}

func usagef(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

// mcstudy runs a command line and returns its exit status.
func mcstudy(ctx context.Context, args []string, std streams) int {
	err := dispatch(ctx, args, std)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	std.say("%v", err)
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	if _, ok := errors.AsType[*study.ConfigError](err); ok {
		return exitUsage
	}
	return exitFailed
}
