package formula_test

import (
	"fmt"

	"mcstudy/internal/formula"
)

func ExampleParse() {
	names := []string{"H", "q", "n"}
	hannanQuinn, err := formula.Parse("-2*H + 2*q*log(log(n))", names)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.3f\n", hannanQuinn.Eval([]float64{-100, 5, 1000}))

	_, err = formula.Parse("-2*h", names)
	fmt.Println(err)
	// Output:
	// 219.326
	// unknown name "h"; did you mean "H"?
}
