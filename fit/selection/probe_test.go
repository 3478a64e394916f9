package selection

import (
	"testing"

	"mcstudy/fit"
	"mcstudy/fit/syntax"
)

func TestProbesRuleOutOnlyPairsThatAreNotNested(t *testing.T) {
	var candidates []Candidate
	for _, extra := range []string{
		"", "g =~ x3", "g ~~ 0*g", "x1~~x2", "x1~~y1", "x2~~y2", "x3~~y3", "x1~~y1; x2~~y2", "x1~~y1; x3~~y3",
		"g ~~ 0.3*g", "f =~ y2", "x1 ~~ 0.7*x1",
	} {
		parsed, err := syntax.Parse("f =~ x1+x2+x3; g =~ y1+y2+y3; g ~ f; " + extra)
		if err != nil {
			t.Fatal(err)
		}
		model, err := fit.Compile(parsed, fit.Options{Variables: []string{"x1", "x2", "x3", "y1", "y2", "y3"}})
		if err != nil {
			t.Fatal(err)
		}
		candidates = append(candidates, Candidate{Name: extra, Syntax: parsed, Model: model})
	}
	simple := candidates[0].Model
	theta := make([]float64, simple.Q())
	for j := range theta {
		theta[j] = 0.5 + 0.03*float64(j)
	}
	mayNest := NewSet(candidates).Theories(simple.Implied(theta))[0].mayNest()
	ruledOut := 0
	for small, a := range candidates {
		for big, b := range candidates {
			if small == big || a.Model.Q() > b.Model.Q() || mayNest(small, big) {
				continue
			}
			ruledOut++
			if fit.Nested(a.Model, b.Model) {
				t.Errorf("%q is nested in %q", a.Name, b.Name)
			}
		}
	}
	if ruledOut < 20 {
		t.Errorf("only %d pairs were ruled out", ruledOut)
	}
}
