// Package inputs makes the configs and the price files that the benchmarks time.
package inputs

import (
	"fmt"
	"strings"

	"mcstudy/configs"
)

// BuiltIn returns the text of a built-in config, which is empty if there is none of that name.
func BuiltIn(name string) string {
	text, _ := configs.Get(name)
	return string(text)
}

// Refit returns the paper's config with one more candidate, which nests none of the others.
func Refit() string {
	return BuiltIn("paper") + `
[[candidate]]
name = "Added"
model = """
xi   =~ x1 + x2 + x3 + x4 + x5 + y1 + y2 + y3 + y4 + y5
eta2 =~ y6 + y7 + y8 + y9 + y10
eta2 ~ xi
"""
`
}

// Exploratory returns the config "factors" without its last candidate, whose spare
// factor makes even one replicate slow.
func Exploratory() string {
	text := BuiltIn("factors")
	return text[:strings.LastIndex(text, "[[candidate]]")]
}

// Large returns a study of ten factors with ten observables each.
func Large() string {
	const factors, indicators = 10, 10
	var truth, candidate, names []string
	for f := range factors {
		factor := fmt.Sprintf("f%d", f)
		names = append(names, factor)
		for i := range indicators {
			x := fmt.Sprintf("x%d_%d", f, i)
			names = append(names, x)
			truth = append(truth, fmt.Sprintf("%s =~ %.2f*%s", factor, 1-0.05*float64(i), x))
			candidate = append(candidate, factor+" =~ "+x)
		}
	}
	return fmt.Sprintf(`[design]
n = 1e4
D = 20

[truth]
model = %q

[[truth.process]]
of = ["%s"]
kappa = 2
sigma = 0.7
jumps = { rate = 1, sd = 5 }

[[candidate]]
name = "Correlated factors"
model = %q
`, strings.Join(truth, "\n"), strings.Join(names, `", "`), strings.Join(candidate, "\n"))
}
