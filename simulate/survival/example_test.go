package survival_test

import (
	"fmt"

	"mcstudy/simulate/survival"
)

// The output also pins the random stream, on every architecture.
func ExampleModel_Draw() {
	m := survival.Model{
		Margins:      []survival.Margin{{Slope: 1, Effects: []float64{1}}, {Slope: 2, Effects: []float64{1}}},
		X:            survival.Variable{Law: survival.Skew, SD: 1},
		Clayton:      2,
		Examination:  survival.Examination{From: 0.2, To: 2.5},
		Measurements: []int{2},
		Sigma2:       0.5,
	}
	var s survival.Sample
	m.Draw(&s, 12, 1, 1)
	fmt.Println(s.Statuses)
	fmt.Println(s.Times[0][11], s.Measurements[1][11])
	// Output:
	// [[0 1 0 1 1 0 0 1 0 0 1 1] [0 1 0 1 1 0 1 1 0 0 1 1]]
	// 2.156520441763623 1.4109716823227711
}
