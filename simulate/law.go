package simulate

import (
	"fmt"
	"math"

	"mcstudy/internal/fmath"
	"mcstudy/internal/stream"
)

// Law is the shape of the distribution of jump sizes.
type Law int

// The laws. Each is scaled to the mean and standard deviation in [Jumps].
const (
	Normal Law = iota
	Laplace
	Uniform
	StudentT
)

var lawNames = []string{Normal: "normal", Laplace: "laplace", Uniform: "uniform", StudentT: "t"}

// String returns normal, laplace, uniform or t.
func (l Law) String() string {
	if !l.known() {
		return fmt.Sprintf("Law(%d)", int(l))
	}
	return lawNames[l]
}

func (l Law) known() bool { return l >= 0 && int(l) < len(lawNames) }

func (l Law) validate(df float64) error {
	switch {
	case !l.known():
		return fmt.Errorf("%v is not a jump law", l)
	case l == StudentT && (df <= 2 || !fmath.IsFinite(df)):
		return fmt.Errorf("the t law has df = %g, but needs a finite df above 2 to have a variance", df)
	case l != StudentT && df != 0:
		return fmt.Errorf("the %v law takes no df", l)
	}
	return nil
}

// Draw returns a variate with mean 0 and variance 1.
func (l Law) Draw(s *stream.Stream, df float64) float64 {
	switch l {
	case Laplace:
		size := s.Exponential() / math.Sqrt2
		return math.Copysign(size, s.Uniform()-0.5)
	case Uniform:
		return (s.Uniform() - 0.5) * math.Sqrt(12)
	case StudentT:
		z := s.Normal()
		return z * math.Sqrt((df-2)/2/s.Gamma(df/2))
	default:
		return s.Normal()
	}
}
