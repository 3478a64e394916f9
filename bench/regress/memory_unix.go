//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

const measuresMemory = true

// peakMemory returns the most bytes that a process had resident.
func peakMemory(p *os.ProcessState) float64 {
	peak := float64(p.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return 1024 * peak
}
