package propodds

import (
	"math"
	"slices"
	"testing"
)

func TestMixedEffectsMatchAnIndependentImplementation(t *testing.T) {
	ref, d, o := load(t, "testdata/mixed.json")
	o.Covariates = [][]int{{0}, {0, 1}, {1}}
	for name, z := range map[string]int{"x": Mismeasured, "z2": 1} {
		o.Shared = []int{z}
		for _, e := range []Estimator{ConditionalScore, RegressionCalibration, Naive} {
			key := e.String() + " sharing " + name
			r, want := fitOK(t, d, o, e), ref.Fits[key]
			near(t, key+": Beta", 1e-7, r.Beta, want.Estimate...)
			near(t, key+": Cov", 1e-7, r.Cov, slices.Concat(want.Covariance...)...)
		}
	}
}

func TestMarginsWithTheirOwnCovariatesEqualSeparateFits(t *testing.T) {
	_, d, o := load(t, "testdata/mixed.json")
	d.X = d.Measurements[0]
	o.Covariates = [][]int{{1}, {1, 0}, {}}
	for _, e := range estimators {
		joint := fitOK(t, d, o, e)
		var beta, se []float64
		for k, list := range o.Covariates {
			one := &Data{Times: d.Times[k : k+1], Statuses: d.Statuses[k : k+1], Measurements: d.Measurements, X: d.X}
			for _, z := range list {
				one.Covariates = append(one.Covariates, d.Covariates[z])
			}
			r := fitOK(t, one, Options{}, e)
			beta = append(beta, r.Beta...)
			se = append(se, r.SE...)
			near(t, e.String()+": H", 1e-8, joint.Baselines[k].H, r.Baselines[0].H...)
		}
		near(t, e.String()+": Beta", 1e-8, joint.Beta, beta...)
		near(t, e.String()+": SE", 1e-8, joint.SE, se...)
	}
}

func TestTermsThatDoNotExistAreRefused(t *testing.T) {
	for _, o := range []Options{
		{Covariates: [][]int{{0}}}, {Covariates: [][]int{{0}, {1}}}, {Covariates: [][]int{{0, 0}, {}}},
		{Shared: []int{1}},
	} {
		if err := new(Fitter).Set(sample(1, 50, 2), o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestAFailedFitKeepsWhereItStopped(t *testing.T) {
	d := sample(1, 200, 1)
	d.Covariates[0] = d.Statuses[0]
	r := fit(t, d, Options{}, Naive)
	if r.Status != NoRoot || !math.IsNaN(r.Beta[1]) || !(r.Last[1] > 5) {
		t.Errorf("separation gave %v, with Beta %v and Last %v", r.Status, r.Beta, r.Last)
	}
}
