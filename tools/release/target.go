package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// A target is an operating system and a processor, under Go's names.
type target struct{ os, arch string }

var allTargets = []target{
	{"linux", "amd64"}, {"linux", "arm64"},
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

func (t target) String() string { return t.os + "/" + t.arch }

// chooseTargets returns the targets with these names, or all if there are none.
func chooseTargets(names []string) ([]target, error) {
	if len(names) == 0 {
		return allTargets, nil
	}
	var chosen []target
	for _, name := range names {
		i := slices.IndexFunc(allTargets, func(t target) bool { return t.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown target %q: choose among %v", name, allTargets)
		}
		chosen = append(chosen, allTargets[i])
	}
	return chosen, nil
}

// folder names the archive, and the one folder in it.
func (t target) folder(version string) string {
	system := t.os
	if system == "darwin" {
		system = "macos"
	}
	return "mcstudy-" + version + "-" + system + "-" + t.arch
}

// program is the name of the executable.
func (t target) program() string {
	if t.os == "windows" {
		return "mcstudy.exe"
	}
	return "mcstudy"
}

// goCommand runs go for the target and returns its output. It overrides the
// builder's settings that would change the program: GOAMD64=v3, for one,
// changes the last bits of fits. An empty GOFLAGS would not override go env -w.
func (t target) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch,
		"CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}
