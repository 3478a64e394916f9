package propodds

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

var nan = math.NaN()

func TestStatuses(t *testing.T) {
	const ok = Converged
	all := func(s Status) [4]Status { return [4]Status{s, s, s, s} }
	for _, c := range []struct {
		name string
		edit func(d *Data, o *Options)
		want [4]Status // cs, rc, naive, oracle
	}{
		{"no measurement", func(d *Data, _ *Options) { d.Measurements[0][3], d.Measurements[1][3] = nan, nan },
			[4]Status{NoMeasurement, NoMeasurement, NoMeasurement, ok}},
		{"no replicates", func(d *Data, _ *Options) { filled(d.Measurements[1], 200, nan) },
			[4]Status{NoReplicates, NoReplicates, ok, ok}},
		{"no truth", func(d *Data, _ *Options) { d.X = nil }, [4]Status{ok, ok, ok, NoTrueCovariate}},
		{"no events", func(d *Data, _ *Options) { clear(d.Statuses[1]) }, all(UninformativeMargin)},
		{"only events", func(d *Data, _ *Options) { filled(d.Statuses[1], 200, 1) }, all(UninformativeMargin)},
		{"unobserved margin", func(d *Data, _ *Options) { filled(d.Times[1], 200, nan) }, all(UninformativeMargin)},
		{"separated by time", func(d *Data, _ *Options) {
			for i, c := range d.Times[0] {
				d.Statuses[0][i] = min(1, math.Floor(c))
			}
		}, all(UninformativeMargin)},
		{"constant", func(d *Data, _ *Options) { filled(d.Covariates[0], 200, 0.1) }, all(Singular)},
		{"collinear", func(d *Data, _ *Options) {
			z := filled(nil, 200, 7)
			addScaled(z, 0.3, d.Covariates[0])
			d.Covariates = append(d.Covariates, z)
		}, all(Singular)},
		{"separation", func(d *Data, _ *Options) { d.Statuses[0], d.Statuses[1] = d.Covariates[0], d.Covariates[0] },
			all(NoRoot)},
		{"excessive error", func(_ *Data, o *Options) { o.KnownVariance, o.Sigma2 = true, 10 },
			[4]Status{NoRoot, NoSignal, ok, ok}},
		{"too few rows", func(d *Data, _ *Options) {
			d.Times, d.Statuses = [][]float64{filled(nil, 200, nan)}, d.Statuses[:1]
			copy(d.Times[0], []float64{1, 2, 3})
			copy(d.Statuses[0], []float64{1, 1, 0})
			copy(d.Covariates[0], []float64{0, 1, 0})
		}, all(TooFewRows)},
	} {
		d, o := sample(6, 200, 2), Options{}
		c.edit(d, &o)
		for i, e := range estimators {
			r := fit(t, d, o, e)
			if r.Status != c.want[i] || r.Status.OK() == math.IsNaN(r.Beta[0]) {
				t.Errorf("%s, %v: %v with %v, want %v", c.name, e, r.Status, r.Beta, c.want[i])
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct {
		edit  func(d *Data, o *Options)
		place string
	}{
		{func(d *Data, _ *Options) { d.Covariates[0][4] = nan }, "Covariates[0][4]"},
		{func(d *Data, _ *Options) { d.Statuses[1][2] = 2 }, "Statuses[1][2]"},
		{func(d *Data, _ *Options) { d.Statuses[1][2] = 0.5 }, "Statuses[1][2]"},
		{func(d *Data, _ *Options) { d.Times[1][0] = math.Inf(1) }, "Times[1][0]"},
		{func(d *Data, _ *Options) { d.X[5] = nan }, "X[5]"},
		{func(d *Data, _ *Options) { d.Measurements[1] = nil }, "Measurements[1]"},
		{func(d *Data, _ *Options) { d.Statuses = nil }, "Statuses"},
		{func(d *Data, _ *Options) { *d = Data{} }, "Times"},
		{func(_ *Data, o *Options) { o.KnownVariance, o.Sigma2 = true, -1 }, "Sigma2"},
		{func(_ *Data, o *Options) { o.Baseline = 9 }, "Baseline"},
	} {
		var f Fitter
		var r Result
		d, o := sample(7, 100, 2), Options{}
		fitAll(t, &f, d, &r, Naive)
		c.edit(d, &o)
		err := f.Set(d, o)
		if _, ok := errors.AsType[*DataError](err); !ok || !strings.HasPrefix(err.Error(), "propodds: "+c.place+": ") {
			t.Errorf("got %v, want an error at %s", err, c.place)
		}
		f.Fit(Naive, &r)
		if r.Status != NotSet {
			t.Errorf("%v after a failed Set", r.Status)
		}
	}
}

func TestMissingRows(t *testing.T) {
	d, dropped := sample(8, 200, 1), sample(8, 150, 1)
	whole := fitOK(t, d, Options{}, ConditionalScore)
	filled(d.Times[0][150:], 25, nan)
	filled(d.Statuses[0][175:], 25, nan)
	got := fitOK(t, d, Options{}, ConditionalScore)
	want := fitOK(t, dropped, Options{KnownVariance: true, Sigma2: whole.Sigma2}, ConditionalScore)
	near(t, "Beta", 1e-12, got.Beta, want.Beta...)
	near(t, "Rows and Sigma2", 0, []float64{float64(got.Rows), got.Sigma2, want.Sigma2SE}, 150, whole.Sigma2, 0)
}

// The estimate must solve the estimating equation as defined, in the data's units.
func TestUnequalReplicatesAndTies(t *testing.T) {
	d := untidy(9, 300)
	r := fitOK(t, d, Options{}, ConditionalScore)
	var squares, df float64
	score := make([]float64, 2)
	for i, z := range d.Covariates[0] {
		w := slices.DeleteFunc([]float64{d.Measurements[0][i], d.Measurements[1][i]}, math.IsNaN)
		first, last := w[0], w[len(w)-1]
		m := float64(len(w))
		squares += (first - last) * (first - last) / 2
		df += m - 1
		mean, shift := (first+last)/2, r.Beta[0]*r.Sigma2/m
		for k, h := range r.Baselines {
			y := d.Statuses[k][i]
			residual := y - expit(h.At(d.Times[k][i])+r.Beta[0]*(mean+(y-0.5)*shift)+r.Beta[1]*z)
			if !math.IsNaN(residual) {
				addScaled(score, residual, []float64{mean + (y-1)*shift, z})
			}
		}
	}
	near(t, "Sigma2", 1e-12, []float64{r.Sigma2}, squares/df)
	near(t, "score", 1e-8, score, 0, 0)
}

func TestReducesToNaive(t *testing.T) {
	exact := sample(10, 200, 2)
	exact.Measurements, exact.X = nil, nil
	for _, c := range []struct {
		d *Data
		o Options
		e []Estimator
	}{{sample(10, 200, 2), Options{KnownVariance: true}, estimators[:2]}, {exact, Options{}, estimators}} {
		want := fitOK(t, c.d, c.o, Naive)
		for _, e := range c.e {
			got := fitOK(t, c.d, c.o, e)
			near(t, e.String(), 0, slices.Concat(got.Beta, got.Cov), slices.Concat(want.Beta, want.Cov)...)
		}
	}
}

func TestBaselineAlone(t *testing.T) {
	d := &Data{Times: [][]float64{{1, 2, 3, 4, 5, 6, 7, 8}}, Statuses: [][]float64{{0, 1, 0, 0, 1, 1, 0, 1}}}
	b := fitOK(t, d, Options{}, Naive).Baselines[0]
	near(t, "Times", 0, b.Times, 1, 2, 5, 8)
	inf := math.Inf(1)
	for at, want := range map[float64]float64{0: -inf, 1.9: -inf, 2: -math.Ln2, 4.9: -math.Ln2, 7.5: math.Ln2, 8: inf} {
		near(t, fmt.Sprint("H at ", at), 1e-12, []float64{b.At(at)}, want)
	}
}
