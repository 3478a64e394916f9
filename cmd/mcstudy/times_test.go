package main

import (
	"path/filepath"
	"strings"
	"testing"
)

// The estimates come from NumPy, with no increment dropped as a jump.
func TestTimesAsVendorsWriteThem(t *testing.T) {
	for name, wants := range map[string][]string{
		"stamp-17-digits": {"15m", "2024-03-11 09:45", "2024-03-14 15:00", "n = 56", " 1.10 ", "0.9897",
			"0.7649", "0.8126"},
		"zone-cst-china":      {"CST is taken as US Central time", "n = 59", " 1.85 "},
		"lunch-hourly-median": {"1h", "n = 28", " 3.75 ", "0.7104", "0.4173", "0.5119"},
	} {
		dir := filepath.Join("testdata", "faults", name)
		out := must(t, "fit", "-estimator", "realised",
			"-config", filepath.Join(dir, "m.toml"), "-data", filepath.Join(dir, "prices.csv"))
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, out)
			}
		}
	}
}
