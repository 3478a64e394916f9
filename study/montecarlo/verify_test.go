package montecarlo

import (
	"math"
	"testing"

	"mcstudy/study/design"
)

func TestFisherExactMatchesR(t *testing.T) {
	for _, c := range []struct {
		a, b Share
		want float64 // from R's fisher.test
	}{
		{Share{3, 4}, Share{1, 4}, 0.485714285714},
		{Share{29, 10000}, Share{10, 10000}, 0.00334774396743},
		{Share{1752, 10000}, Share{158500, 1000000}, 7.29723449163e-06},
		{Share{0, 100}, Share{0, 10000}, 1},
	} {
		if got := fisherExact(c.a, c.b); math.Abs(got/c.want-1) > 1e-7 {
			t.Errorf("%v against %v: p = %v, want %v", c.a, c.b, got, c.want)
		}
	}
}

func TestCompareCorrectsForTheNumberOfTests(t *testing.T) {
	summary := func(tests int) *Results {
		s := &Results{}
		for i := range tests {
			ours := 29
			if i == 0 {
				ours = 10 // p = 0.00335
			}
			s.Cells = append(s.Cells, &CellSummary{
				Cell:       &design.Cell{Published: []design.Published{{Count: 29, Replicates: 10000}}},
				Replicates: 10000, Selections: []Selection{{Counts: []int{ours}}},
			})
		}
		return s
	}
	if summary(2).Agrees() || !summary(3).Agrees() {
		t.Error("p = 0.00335 should disagree among 2 tests, and agree among 3")
	}
}
