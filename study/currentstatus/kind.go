package currentstatus

import (
	"context"
	"errors"
	"io"

	"mcstudy/study"
	"mcstudy/study/report"
)

const kindName = "current-status"

// Kind is the [study.Kind] of current-status studies.
type Kind struct{}

// Name returns "current-status".
func (Kind) Name() string { return kindName }

// Plan implements [study.Kind].
func (Kind) Plan(c *study.Config) (*study.Plan, error) {
	s, err := Load(c)
	if err != nil {
		return nil, err
	}
	return s.plan, nil
}

// Check implements [study.Kind].
func (Kind) Check(c *study.Config) (*study.Plan, *report.Document, error) {
	s, err := Load(c)
	if err != nil {
		return nil, nil, err
	}
	return s.plan, s.checkReport(), nil
}

// Simulate implements [study.Kind].
func (Kind) Simulate(_ context.Context, w io.Writer, c *study.Config, replicate int) (string, error) {
	s, err := Load(c)
	if err != nil {
		return "", err
	}
	return s.Simulate(w, replicate)
}

// Fit implements [study.Kind].
func (Kind) Fit(_ context.Context, c *study.Config, in study.Input) (study.FitResult, error) {
	if in.Covariance {
		return nil, errors.New("a current-status config is fitted to -data FILE, not to a covariance")
	}
	if len(in.More) > 0 {
		return nil, errors.New("a current-status config is fitted to one -data FILE; put all the subjects in one table")
	}
	a, err := FitData(c, in.Name, in)
	if err != nil {
		return nil, err
	}
	return a, nil
}

// FitOutputs implements [study.Kind].
func (Kind) FitOutputs() []string { return []string{"figures/baselines"} }
