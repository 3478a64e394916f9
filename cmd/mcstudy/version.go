package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"

	"mcstudy/simulate"
	"mcstudy/study"
)

func versionCommand(*flag.FlagSet) action {
	return func(_ context.Context, _ []string, std streams) error {
		_, err := fmt.Fprintf(std.out, "mcstudy %s (%s, %s/%s)\nkernel: %v\nrandom stream: version %d\n",
			version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, simulate.BestKernel(), simulate.StreamVersion)
		return err
	}
}

// version returns the release, and the commit if the build recorded it.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return study.Release
	}
	v := study.Release
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" {
			v += fmt.Sprintf("+%.12s", s.Value)
		} else if s.Key == "vcs.modified" && s.Value == "true" {
			v += ".modified"
		}
	}
	return v
}
