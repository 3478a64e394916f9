package currentstatus

import (
	"context"
	"slices"
	"time"

	"mcstudy/fit/propodds"
	"mcstudy/simulate/survival"
	"mcstudy/study"
	"mcstudy/study/design"
)

// estimators are the models of a study, in the order of its tables.
var estimators = []propodds.Estimator{
	propodds.Oracle, propodds.Naive, propodds.RegressionCalibration, propodds.ConditionalScore,
}

// statistics names the numbers of a fit. H is its log-likelihood. There is no test
// of fit, so chisq is always empty, and keeps the columns of both kinds alike.
var statistics = []string{"H", "chisq"}

// parameters returns the coefficients with their true values.
func (s *Study) parameters(truth *survival.Model) []study.Parameter {
	var all []study.Parameter
	for _, c := range s.options.Coefficients(len(truth.Margins), len(s.covariates), true) {
		k := max(c.Margin, 0)
		if c.Margin == propodds.AllMargins && c.Covariate != propodds.Mismeasured && s.options.Covariates != nil {
			k = slices.IndexFunc(s.options.Covariates, func(l []int) bool { return slices.Contains(l, c.Covariate) })
		}
		effect := truth.Margins[k].Effects[1+c.Covariate]
		all = append(all, study.Parameter{Name: coefficientName(c, s.covariates), Truth: effect})
	}
	return all
}

// A scenario is the work of one cell.
type scenario struct {
	seed    uint64
	n       int
	truth   survival.Model
	options propodds.Options
}

func (s *Study) scenarioAt(p study.Point) *scenario {
	grid := s.plan.Grid
	sc := &scenario{seed: s.plan.Seed, n: int(grid.At(p, axisN).Number), options: s.options}
	sc.truth = s.truths[s.factors.Grid.Index(s.factors.Part(p))]
	sc.truth.Sigma2 = grid.At(p, axisSigma2).Number
	law := func(axis int) survival.Law {
		named := func(l survival.Law) bool { return l.String() == grid.At(p, axis).Word }
		return continuousLaws[slices.IndexFunc(continuousLaws, named)]
	}
	sc.truth.X.Law = law(axisX)
	if s.axisError >= 0 {
		sc.truth.Error = law(s.axisError)
	}
	if sc.options.KnownVariance {
		sc.options.Sigma2 = sc.truth.Sigma2
	}
	return sc
}

func (s *Study) models(truth *survival.Model) []study.Model {
	var models []study.Model
	for _, e := range estimators {
		models = append(models, study.Model{
			Name:       e.String(),
			Parameters: s.parameters(truth),
			Definition: []string{study.Define(e.String())},
			Versions:   []design.Version{{Name: "fitter", Number: propodds.Version}},
		})
	}
	return models
}

func (s *Study) addScenarios() {
	models := make([][]study.Model, len(s.truths)) // by setting of the factors
	for i := range models {
		models[i] = s.models(&s.truths[i])
	}
	versions := []design.Version{{Name: "stream", Number: survival.StreamVersion}}
	s.plan.Kind = kindName
	s.plan.FigureNames = []string{"baselines"}
	s.plan.Statistics = statistics
	s.plan.Method, s.plan.Figures = method, s.figures
	for point := range s.plan.Grid.Points() {
		sc := s.scenarioAt(point)
		cell := &study.Cell{Point: point, Definition: []string{sc.define()}, Versions: versions}
		cell.Models = models[s.factors.Grid.Index(s.factors.Part(point))]
		s.plan.Scenarios = append(s.plan.Scenarios, sc.forPlan(cell))
	}
}

// timedNumbers is about the size of the largest sample on which a forecast times the fits.
const timedNumbers = 200_000

func (sc *scenario) forPlan(cell *study.Cell) study.Scenario {
	margins, columns := len(sc.truth.Margins), 2+len(sc.truth.Covariates)
	s := study.Scenario{
		Cells:     []*study.Cell{cell},
		Cost:      time.Duration(sc.n*margins) * 2 * time.Microsecond,
		NewWorker: func() (study.Worker, error) { return (&worker{scenario: sc}).run, sc.truth.Validate() },
	}
	if n := max(timedNumbers/(margins*columns), 20*columns); n < sc.n {
		s.Reduced = func() study.Scenario {
			small := *sc
			small.n = n
			return small.forPlan(cell)
		}
	}
	return s
}

// A worker holds one goroutine's buffers for a scenario.
type worker struct {
	*scenario
	sample survival.Sample
	fitter propodds.Fitter
	result propodds.Result
}

// draw makes a replicate the fitter's data.
func (w *worker) draw(replicate int) error {
	w.truth.Draw(&w.sample, w.n, w.seed, replicate)
	s := &w.sample
	data := propodds.Data{
		Times: s.Times, Statuses: s.Statuses, Measurements: s.Measurements, Covariates: s.Covariates, X: s.X,
	}
	return w.fitter.Set(&data, w.options)
}

func (w *worker) run(ctx context.Context, b *study.Batch) error {
	for i, replicate := range b.Replicates {
		if err := w.draw(replicate); err != nil {
			return err
		}
		for m, e := range estimators {
			if err := ctx.Err(); err != nil {
				return err
			}
			w.fitter.Fit(e, &w.result)
			f := &b.Records[0][i].Fits[m]
			f.Status = study.Status(w.result.Status.String())
			copy(f.Estimates, w.result.Last)
			if w.result.Status.OK() {
				f.Status = study.Converged
				f.Statistics[0] = w.result.LogLik
				copy(f.SE, w.result.SE)
			}
			b.Progress(1 / float64(len(estimators)))
		}
	}
	return nil
}
