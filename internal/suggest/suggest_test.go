package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"n", "T", "D", "rho", "replicates", "sigma", "sigma2", "ξ1"}
	for word, want := range map[string]string{
		"rh0": "rho", "roh": "rho", "RHO": "rho", "N": "n", "t": "T", "replicate": "replicates",
		"replications": "replicates", "sgima": "sigma", "sigma3": "sigma", "Sigma2": "sigma2", "ξ2": "ξ1",
		"x": "", "": "", "colour": "", strings.Repeat("n", 1e6): "",
	} {
		if got, ok := Nearest(word, known); got != want || ok != (want != "") {
			t.Errorf("Nearest(%.20q) = %q, %t; want %q", word, got, ok, want)
		}
	}
}

func TestHint(t *testing.T) {
	if got := Hint("rh0", []string{"rho"}); got != `; did you mean "rho"?` {
		t.Errorf("got %q", got)
	}
	if got := Hint("rh0", nil); got != "" {
		t.Errorf("got %q with no names", got)
	}
}

func TestList(t *testing.T) {
	for n, want := range map[int]string{0: "", 2: "x, x", 23: strings.Repeat("x, ", 19) + "x and 3 more"} {
		if got := List(strings.Fields(strings.Repeat("x ", n))); got != want {
			t.Errorf("%d names: got %q", n, got)
		}
	}
}
