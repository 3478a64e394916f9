package syntax_test

import (
	"fmt"

	"mcstudy/fit/syntax"
)

func ExampleParse() {
	m, err := syntax.Parse(`
		f =~ x1 + a*x2 + a*x3   # two equal loadings
		y ~ b*f
		effect := a*b`)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, p := range m.Params {
		fmt.Printf("%-7s free=%d default=%t\n", p.Name(), p.Free, p.Default)
	}
	theta := []float64{0.5, 3, 1, 1, 1, 1, 1}
	grad := make([]float64, m.Free)
	fmt.Println(m.Defined[0].Name, m.Defined[0].Eval(theta, grad), grad)
	// Output:
	// f=~x1   free=0 default=false
	// f=~x2   free=1 default=false
	// f=~x3   free=1 default=false
	// y~f     free=2 default=false
	// x1~~x1  free=3 default=true
	// x2~~x2  free=4 default=true
	// x3~~x3  free=5 default=true
	// y~~y    free=6 default=true
	// f~~f    free=7 default=true
	// effect 1.5 [3 0.5 0 0 0 0 0]
}

func ExampleError() {
	_, err := syntax.Parse("f =~ x1 + slope*x2 + x3\nslop > 0")
	fmt.Println(err)
	// Output: line 2, column 1: no parameter has the label "slop"; did you mean "slope"?
}
