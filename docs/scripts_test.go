package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The scripts of r-and-python.md, as the page prints them.
func TestRAndPython(t *testing.T) {
	if testing.Short() {
		t.Skip("builds mcstudy, and starts R and Python")
	}
	page := string(must(os.ReadFile("r-and-python.md")))
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "mcstudy/cmd/mcstudy").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("MPLBACKEND", "Agg") // no window

	for _, c := range []struct {
		language, program string
		probe             []string
	}{
		{"r", "Rscript", []string{"--version"}},
		{"python", "python3", []string{"-c", "import pandas, matplotlib"}},
	} {
		t.Run(c.language, func(t *testing.T) {
			if err := exec.Command(c.program, c.probe...).Run(); err != nil && os.Getenv("CI") == "" {
				t.Skipf("needs %s %q: %v", c.program, c.probe, err)
			}
			_, script, _ := strings.Cut(page, "```"+c.language+"\n")
			script, _, _ = strings.Cut(script, "```")
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "script"), []byte(script), 0o666); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(c.program, "script")
			cmd.Dir = dir
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if plot, _ := os.ReadFile(filepath.Join(dir, "selection.pdf")); !strings.HasPrefix(string(plot), "%PDF") {
				t.Error("selection.pdf was not drawn")
			}
			// The true loading is 0.8. Its standard error in one fit at n = 1e4 is about 0.02, and 0.1 is five of
			// those.
			for what, row := range map[string]string{"mean at n = 50000": `\b50000`, "fit": `\sf=~x2`} {
				match := regexp.MustCompile(row + ` +(\d\.\d+)`).FindSubmatch(out)
				if match == nil {
					t.Fatalf("the %s is not printed:\n%s", what, out)
				}
				if loading := must(strconv.ParseFloat(string(match[1]), 64)); loading < 0.7 || loading > 0.9 {
					t.Errorf("the %s has the loading %v, want about 0.8", what, loading)
				}
			}
		})
	}
}
