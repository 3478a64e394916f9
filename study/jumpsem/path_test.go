package jumpsem

import (
	"testing"

	"mcstudy/study/figure"
)

func TestFigureOfAFailedPath(t *testing.T) {
	s := mustLoad(t, edited(t, "quick", `of = "g"`, "of = 'g'\nstart = 2\ndrift = 'g^3'"), "design.n=1000")
	drawing, err := s.pathFigure().Draw()
	if err != nil {
		t.Fatal(err)
	}
	// Without noise, g would reach infinity at time 1/8.
	levels := drawing.(*figure.Chart).Panels[0]
	times := levels.Series[0].X
	if end := times[len(times)-1]; levels.Title != "This replicate fails: path exploded" || end < 0.05 || end > 0.5 {
		t.Errorf("the path ends at %v, under the title %q", end, levels.Title)
	}
}
