package study_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"mcstudy/study"
	"mcstudy/study/currentstatus"
)

func TestForecastTimesOnlyReducedSamples(t *testing.T) {
	c, err := study.ParseConfig("large.toml", []byte(`kind = "current-status"
design = {n = 1e7, sigma2 = 0.2}
truth = {margin = [{intercept = 0}], examination = {from = 0.1, to = 3}, measurements = 2, x = {effect = 1}}
`))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := currentstatus.Kind{}.Plan(c)
	if err != nil {
		t.Fatal(err)
	}
	full := &plan.Scenarios[0]
	full.NewWorker = func() (study.Worker, error) {
		return func(context.Context, *study.Batch) error { return errors.New("the full sample was timed") }, nil
	}
	if small := full.Reduced(); small.Cost > full.Cost/50 {
		t.Errorf("the reduced sample costs %v, and the full one %v", small.Cost, full.Cost)
	}
	if text, err := plan.Forecast(t.Context(), 1); err != nil || !strings.Contains(text, "would take") {
		t.Errorf("got %q, %v", text, err)
	}
}
