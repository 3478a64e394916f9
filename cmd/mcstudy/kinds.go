package main

import (
	"context"
	"fmt"
	"io"

	"mcstudy/internal/datafile"
	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/currentstatus"
	"mcstudy/study/jumpsem"
	"mcstudy/study/report"
)

// A kind is what the commands need of one kind of study, for one config.
type kind interface {
	plan() (*study.Plan, error)

	// check may return an account together with the error that refuses the study.
	check() (*study.Plan, *report.Document, error)

	// simulate returns the settings that it chose, if it had a choice.
	simulate(ctx context.Context, w io.Writer, replicate int) (string, error)

	fit(ctx context.Context, in dataInput) (answer, error)
}

// A dataInput is a user's file. It holds a covariance if nobs is above zero.
type dataInput struct {
	name string
	io.Reader
	nobs int64
}

// An answer is the result of a fit to data, some of whose models may have failed.
type answer interface {
	Document() *report.Document
	WriteJSON(io.Writer) error
	WriteResults(dir string, info study.RunInfo) (undrawn []string, err error)
	Err() error
}

// readKind reads the config, and returns it with its kind of study.
func (f *studyFlags) readKind() (*study.Config, kind, error) {
	c, err := f.readConfig()
	if err != nil {
		return nil, nil, err
	}
	if c.Kind(jumpsem.Kind, currentstatus.Kind) == currentstatus.Kind {
		return c, currentStatus{c}, c.Err()
	}
	return c, jumpSEM{c, f.kernel}, c.Err()
}

// readPlan reads the config, and returns it with its work.
func (f *studyFlags) readPlan() (*study.Config, *study.Plan, error) {
	c, k, err := f.readKind()
	if err != nil {
		return nil, nil, err
	}
	plan, err := k.plan()
	return c, plan, err
}

type jumpSEM struct {
	config *study.Config
	kernel simulate.Kernel
}

func (k jumpSEM) plan() (*study.Plan, error) {
	s, err := jumpsem.Load(k.config, k.kernel)
	if err != nil {
		return nil, err
	}
	return s.Plan(), nil
}

func (k jumpSEM) check() (*study.Plan, *report.Document, error) {
	s, account, err := jumpsem.Check(k.config, k.kernel)
	if err != nil {
		return nil, account, err
	}
	return s.Plan(), account, nil
}

func (k jumpSEM) simulate(ctx context.Context, w io.Writer, replicate int) (string, error) {
	return jumpsem.Simulate(ctx, w, k.config, k.kernel, replicate)
}

func (k jumpSEM) fit(ctx context.Context, in dataInput) (answer, error) {
	candidates, err := jumpsem.LoadCandidates(k.config)
	if err != nil {
		return nil, err
	}
	if in.nobs == 0 {
		return candidates.FitData(ctx, in.name, in)
	}
	cov, err := datafile.ReadCovariance(in.name, in, candidates.Variables())
	if err != nil {
		return nil, err
	}
	ranking, err := candidates.FitCovariance(cov, in.nobs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	return ranking, nil
}

type currentStatus struct{ config *study.Config }

func (k currentStatus) plan() (*study.Plan, error) {
	s, err := currentstatus.Load(k.config)
	if err != nil {
		return nil, err
	}
	return s.Plan(), nil
}

func (k currentStatus) check() (*study.Plan, *report.Document, error) {
	s, err := currentstatus.Load(k.config)
	if err != nil {
		return nil, nil, err
	}
	return s.Plan(), s.Account(), nil
}

func (k currentStatus) simulate(_ context.Context, w io.Writer, replicate int) (string, error) {
	s, err := currentstatus.Load(k.config)
	if err != nil {
		return "", err
	}
	return s.Simulate(w, replicate)
}

func (k currentStatus) fit(_ context.Context, in dataInput) (answer, error) {
	if in.nobs > 0 {
		return nil, usagef("a current-status config is fitted to -data FILE, not to a covariance")
	}
	return currentstatus.FitData(k.config, in.name, in)
}
