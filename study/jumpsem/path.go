package jumpsem

import (
	"context"
	"io"
	"slices"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/report"
)

// Simulate writes as CSV the path that a study of this config uses for one
// replicate: the time, then the observables. It takes the first value of each
// axis, and returns them if the design has others that would change the path.
func Simulate(ctx context.Context, w io.Writer, c *study.Config, kernel simulate.Kernel, replicate int) (chosen string, err error) {
	s, err := decode(c, kernel)
	if err != nil {
		return "", err
	}
	if s.sampler == collapsed {
		return "", c.Root().Get("sampler").Errorf("the collapsed sampler draws no path; add -sampler euler for one from the same law")
	}
	point := make(study.Point, len(s.plan.Grid))
	if err := s.resolve(c, slices.Values([]study.Point{point[axisFactors:]})); err != nil {
		return "", err
	}
	grid := s.gridAt(point)
	euler, err := simulate.NewEuler(s.settings[0].truth, grid, kernel)
	if err != nil {
		return "", s.source.table.Errorf("%v", err)
	}
	out := report.NewCSV(w)
	out.Text("time")
	out.Text(s.source.model.Observed...)
	out.End()
	err = euler.Path(ctx, s.plan.Seed, replicate, func(step int64, x []float64, _ bool) error {
		out.Float(grid.T * float64(step) / float64(grid.N))
		out.Float(x...)
		out.End()
		return out.Err()
	})
	if err != nil {
		return "", err
	}
	var axes []int
	for _, a := range s.plan.Grid.Varying() {
		if a != axisD && a != axisRho {
			axes = append(axes, a)
		}
	}
	return s.plan.Grid.DescribeAxes(point, axes...), out.Flush()
}
