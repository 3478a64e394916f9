package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFitFollowsLavaanOrRemarks(t *testing.T) {
	const remark = `f has both a fixed marker .* NA\*trust`
	for _, c := range []struct{ folder, flag, want string }{
		{"definition-order", "-json=false", `half +2\.615 .*\n *total +5\.23`},
		{"marker-and-variance-both-fixed", "-json=false", `M1: f has both a fixed marker`},
		{"marker-and-variance-both-fixed", "-json", remark},
	} {
		dir := filepath.Join("testdata", "faults", c.folder)
		out := must(t, "fit", "-config", filepath.Join(dir, "m.toml"), "-cov", filepath.Join(dir, "table.csv"),
			"-nobs", "400", c.flag)
		if !regexp.MustCompile(c.want).MatchString(out) {
			t.Errorf("%s: no match for %q in\n%s", c.folder, c.want, out)
		}
	}
}

func TestFitRemarksOnItsSolution(t *testing.T) {
	const (
		twoFactors = `model = "f =~ a + b; g =~ c + d"`
		oneFactor  = `model = "f =~ a + b + c"`
		lifted     = "\nnegative_variances = true"
		crossed    = "a,b,c,d\n1\n.3,1\n.4,.4,1\n.4,.4,.3,1\n" // the factors' correlation is 4/3
		heywood    = "a,b,c\n1\n.8,1\n.8,.5,1\n"               // a's residual variance is -0.28
		simple     = "a,b,c,d,e,h\n2\n1,2\n1,1,2\n.5,.5,.5,2\n.5,.5,.5,1,2\n.5,.5,.5,1,1,2\n"
	)
	for _, c := range []struct{ candidate, cov, want string }{
		{twoFactors + lifted, crossed, `correlation beyond 1 in size: "?f~~g`},
		{twoFactors, crossed, `is singular.*f~~g`},
		{oneFactor + lifted, heywood, `negative variance: "?a~~a`},
		{oneFactor, heywood, `on its bound: "?a~~a.* a~~a 0\S* on bound`},
		{`model = "efa('x')*f + efa('x')*g =~ a + c + d + e + h + b"`, simple, `oblique geomin.* f~~g 0\.49`},
	} {
		dir := t.TempDir()
		config := write(t, filepath.Join(dir, "m.toml"), "[[candidate]]\nname = \"M\"\n"+c.candidate)
		out := must(t, "fit", "-config", config, "-cov", write(t, filepath.Join(dir, "c.csv"), c.cov), "-nobs", "400")
		if !regexp.MustCompile(c.want).MatchString(strings.Join(strings.Fields(out), " ")) {
			t.Errorf("no match for %q in\n%s", c.want, out)
		}
	}
}
