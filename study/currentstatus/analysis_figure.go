package currentstatus

import (
	"fmt"
	"math"
	"slices"

	"mcstudy/fit/propodds"
	"mcstudy/study"
	"mcstudy/study/figure"
	"mcstudy/study/montecarlo"
	"mcstudy/study/publish"
)

// analysisMargins is the most margins that the figure of an analysis shows.
const analysisMargins = 12

// setCentre notes what the figure needs from the data. It shows the covariates at their
// means, because zero may be far from any subject, and categories at their references.
func (a *Analysis) setCentre(data *propodds.Data, isLevel func(z int) bool) {
	mean := func(columns ...[]float64) float64 {
		var m montecarlo.Mean
		for _, column := range columns {
			for _, x := range column {
				m.Add(x)
			}
		}
		return m.Value()
	}
	a.centre = make([]float64, len(a.coefs))
	for i, c := range a.coefs {
		if c.Covariate == propodds.Mismeasured {
			a.centre[i] = mean(data.Measurements...)
		} else if !isLevel(c.Covariate) {
			a.centre[i] = mean(data.Covariates[c.Covariate])
		}
	}
	for k, times := range data.Times {
		last := math.Inf(-1)
		for i, t := range times {
			if t > last && !math.IsNaN(data.Statuses[k][i]) {
				last = t
			}
		}
		a.lastTimes = append(a.lastTimes, last)
	}
}

// shift returns what the covariates at their centre add to margin k's log odds.
func (a *Analysis) shift(f *Fit, k int) (sum float64) {
	for i, c := range a.coefs {
		lists := a.options.Covariates
		has := lists == nil || c.Covariate == propodds.Mismeasured || slices.Contains(lists[k], c.Covariate)
		if c.Margin == k || c.Margin == propodds.AllMargins && has {
			sum += f.Beta[i] * a.centre[i]
		}
	}
	return sum
}

// Attachments implements [study.FitResult]. It draws the baselines of the fits that succeeded.
func (a *Analysis) Attachments() ([]study.Figure, []publish.File) {
	if !slices.ContainsFunc(a.Fits, func(f Fit) bool { return f.Status.OK() }) {
		return nil, nil
	}
	caption := "The estimated baselines, as the chance of an event by each time"
	if len(a.coefs) > 0 {
		caption += ", with numeric covariates at their means"
	}
	if len(a.Categories) > 0 {
		caption += " and categorical ones at their reference levels"
	}
	if len(a.Margins) > analysisMargins {
		caption += fmt.Sprintf(", for the first %d margins", analysisMargins)
	}
	return []study.Figure{{Name: "baselines", Caption: caption + ".", Draw: a.drawBaselines}}, nil
}

func (a *Analysis) drawBaselines() (figure.Drawing, error) {
	chart := &figure.Chart{Columns: min(3, len(a.Margins))}
	for k, name := range a.Margins[:min(len(a.Margins), analysisMargins)] {
		panel := figure.Panel{
			Title: name,
			X:     figure.Axis{Label: "time"},
			Y:     figure.Axis{Label: "chance of an event", Include: []float64{0, 1}},
		}
		for i := range a.Fits {
			if f := &a.Fits[i]; f.Status.OK() {
				steps := figure.Series{Name: f.Estimator.String(), Style: figure.Solid, Group: i}
				steps.X, steps.Y = stepPoints(f.Baselines[k], a.shift(f, k), a.lastTimes[k])
				panel.Series = append(panel.Series, steps)
			}
		}
		chart.Panels = append(chart.Panels, panel)
	}
	return chart, nil
}
