package main

import (
	"path/filepath"
	"regexp"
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
