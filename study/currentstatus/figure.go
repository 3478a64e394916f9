package currentstatus

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"mcstudy/fit/propodds"
	"mcstudy/study"
	"mcstudy/study/figure"
)

const (
	baselineReplicates = 15
	baselineSubjects   = 2000 // the most that a figure fits
	baselineMargins    = 6
	baselinePoints     = 80
)

// figures shows the first replicates' baselines. They are not stored, so it
// fits them again, at the largest n or on fewer subjects if that would take long.
func (s *Study) figures(*study.Summary) []study.Figure {
	g, point := s.plan.Grid, s.plan.Grid.FigurePoint()
	sizes := g[axisN].Ordered(2)
	point[axisN] = sizes[len(sizes)-1]
	w := &worker{scenario: s.scenarioAt(point)}
	w.n, w.options.Baseline = min(w.n, baselineSubjects), propodds.PAVA
	replicates := min(s.plan.Replicates, baselineReplicates)
	return []study.Figure{{
		Name: "baselines",
		Caption: fmt.Sprintf("The true baselines, as the chance of an event by each time when all covariates "+
			"are zero, and their estimates by the conditional score in up to %d replicates of %d subjects.%s",
			replicates, w.n, g.FixedLevelsNote(point, axisN)),
		Draw: func() (figure.Drawing, error) { return w.baselines(replicates) },
	}}
}

func (w *worker) baselines(replicates int) (*figure.Chart, error) {
	exam, margins := w.truth.Examination, w.truth.Margins
	times := floats.Span(make([]float64, baselinePoints), exam.From, exam.To)
	chart := &figure.Chart{Columns: 3, Panels: make([]figure.Panel, min(len(margins), baselineMargins))}
	for replicate := 1; replicate <= replicates; replicate++ {
		if err := w.draw(replicate); err != nil {
			return nil, err
		}
		w.fitter.Fit(propodds.ConditionalScore, &w.result)
		for k, b := range w.result.Baselines[:min(len(w.result.Baselines), len(chart.Panels))] {
			steps := figure.Series{Name: "estimates", Style: figure.Faint}
			steps.X, steps.Y = stepPoints(b, 0, exam.To)
			chart.Panels[k].Series = append(chart.Panels[k].Series, steps)
		}
	}
	for k := range chart.Panels {
		truth := figure.Series{Name: "truth", Style: figure.Solid, X: times}
		for _, t := range times {
			truth.Y = append(truth.Y, expit(margins[k].Baseline(math.Max(t, math.SmallestNonzeroFloat64))))
		}
		p := &chart.Panels[k]
		p.Title, p.Series = fmt.Sprint("Margin ", k+1), append(p.Series, truth)
		p.X, p.Y = figure.Axis{Label: "time"}, figure.Axis{Label: "chance of an event", Include: []float64{0, 1}}
	}
	return chart, nil
}

// stepPoints returns the corners of a baseline up to a last time, as chances, after a shift of its log odds.
func stepPoints(b propodds.Baseline, shift, last float64) (x, y []float64) {
	for i, t := range b.Times {
		end := last
		if i+1 < len(b.Times) {
			end = b.Times[i+1]
		}
		if i > 0 && b.H[i] == b.H[i-1] {
			x[len(x)-1] = end
			continue
		}
		chance := expit(b.H[i] + shift)
		x = append(x, t, end)
		y = append(y, chance, chance)
	}
	return x, y
}

// method describes the study for its report.
const method = "Each replicate is a sample of n subjects with several event times, which follow proportional odds " +
	"models joined by a Clayton copula. Only an examination time and the status at that time are seen, " +
	"and the covariate x only through measurements with errors of variance sigma2, which the estimators take to " +
	"be normal. " +
	"The estimator " +
	"cs solves the conditional score of Wen and Chen under working independence, with the monotone " +
	"baselines profiled out. It is compared with the same fit on the true x (oracle), on the mean " +
	"measurement (naive) and on x's best linear predictor (rc). Standard errors are sandwich ones."
