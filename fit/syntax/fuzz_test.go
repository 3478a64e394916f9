package syntax

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// describe prints all that a model means, which leaves out its offsets.
func describe(m *Model) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%q %q %d\n", m.Observed, m.Latent, m.Free)
	for _, p := range m.Params {
		p.Offset = 0
		fmt.Fprintf(&b, "%+v\n", p)
	}
	theta, grad := make([]float64, m.Free), make([]float64, m.Free)
	for i := range theta {
		theta[i] = 0.3 + 0.7*float64(i)
	}
	for _, d := range m.Defined {
		fmt.Fprintln(&b, d.Name, d.Eval(theta, grad), grad)
	}
	return b.String()
}

func checkRoundTrip(t *testing.T, m *Model, parse func(string) (*Model, error)) {
	t.Helper()
	again, err := parse(m.String())
	if err != nil {
		t.Fatalf("%s\ndoes not parse: %v", m, err)
	}
	if again.String() != m.String() || describe(again) != describe(m) {
		t.Fatalf("%s\n%s\nparses back to\n%s\n%s", m, describe(m), again, describe(again))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("f =~ NA*a*x1 + start(.5)*x2 + 0.7?c*x3 # note\r\n + (-1/3)*`B-1`; f ~~ 1*f\nh =~ 0")
	f.Add("y + z ~ a*x + lower(0)*upper(Inf)*b*ξ + equal(\"y~x\")*w\na == b; 0 < a\n" +
		"r := -sqrt(a)^2/(b-1); s := r*r")
	f.Add("f =~ c(NA)*x + label('q r')*x + y\nx + y ~~ x + y\n`q r` == 2")
	rng := rand.New(rand.NewPCG(2, 2))
	for range 20 {
		f.Add(randomModel(rng))
	}
	f.Fuzz(func(t *testing.T, src string) {
		for _, parse := range []func(string) (*Model, error){Parse, ParseTyped} {
			m, err := parse(src)
			if err != nil {
				if e, ok := errors.AsType[*Error](err); !ok || e.Offset > len(src) || e.Line < 1 || e.Column < 1 {
					t.Fatalf("error without a position: %#v", err)
				}
				continue
			}
			used := 0
			for _, p := range m.Params {
				if p.Free > used+1 || p.Lower > p.Upper || p.Offset >= len(src) {
					t.Fatalf("bad parameter %+v", p)
				}
				used = max(used, p.Free)
			}
			if used != m.Free {
				t.Fatalf("%d free parameters are numbered, but Free is %d", used, m.Free)
			}
			checkRoundTrip(t, m, parse)
		}
	})
}
