package fit_test

import (
	"errors"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"mcstudy/fit"
	"mcstudy/fit/syntax"
)

func compile(text string) *fit.Model {
	parsed, err := syntax.Parse(text)
	if err != nil {
		log.Fatal(err)
	}
	model, err := fit.Compile(parsed, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return model
}

// One factor with the loadings 1, 0.8, 0.6 and 0.7.
var covariance = mat.NewSymDense(4, []float64{
	1.50, 0.80, 0.60, 0.70,
	0.80, 1.14, 0.48, 0.56,
	0.60, 0.48, 0.86, 0.42,
	0.70, 0.56, 0.42, 0.99,
})

func Example() {
	model := compile("f =~ x1 + a*x2 + a*x3 + x4")
	sample := fit.NewSample(model.Variables())
	if err := sample.Set(covariance, 1000); err != nil {
		log.Fatal(err)
	}
	var r fit.Result
	model.NewFitter().Fit(sample, &r)
	fmt.Printf("%v: chi-square %.4f on %d degrees of freedom\n", r.Status, r.ChiSq, model.DF())
	fmt.Printf("%s = %.4f\n", model.Names()[0], r.Estimates[0])
	// Output:
	// converged: chi-square 29.3199 on 3 degrees of freedom
	// f=~x2 = 0.6883
}

func ExampleFitter_Analyze() {
	model := compile("f =~ x1 + a*x2 + b*x3 + 0.5*x4; ratio := a/b")
	sample := fit.NewSample(model.Variables())
	if err := sample.Set(covariance, 1000); err != nil {
		log.Fatal(err)
	}
	var r fit.Result
	fitter := model.NewFitter()
	fitter.Fit(sample, &r)
	a := fitter.Analyze(sample, &r)
	if a == nil {
		log.Fatal(r.Status)
	}
	fmt.Printf("CFI %.3f, RMSEA %.3f\n", a.CFI, a.RMSEA)
	fmt.Printf("ratio = %.3f (%.3f)\n", a.Defined[0].Estimate, a.Defined[0].SE)
	for _, m := range a.Modifications {
		if m.Name() == "f=~x4" {
			fmt.Printf("%s: index %.1f, change %.2f\n", m.Name(), m.Index, m.Change)
		}
	}
	// Output:
	// CFI 0.971, RMSEA 0.115
	// ratio = 1.328 (0.072)
	// f=~x4: index 41.1, change 0.18
}

func ExampleModel_Population() {
	p, err := compile("f =~ x1 + x2 + x3 + x4").Population(covariance)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.2f\n", p.Correct, p.Theta)

	_, err = compile("f =~ NA*x1 + x2 + x3 + x4").Population(covariance)
	if e, ok := errors.AsType[*fit.IdentificationError](err); ok {
		fmt.Printf("rank %d of %d: %v\n", e.Rank, e.Q, e.Parameters)
	}
	// Output:
	// true [0.80 0.60 0.70 0.50 0.50 0.50 0.50 1.00]
	// rank 8 of 9: [f=~x1 f=~x2 f=~x3 f=~x4 f~~f]
}
