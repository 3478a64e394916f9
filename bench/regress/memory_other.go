//go:build !unix

package main

import "os"

// Only Unix reports the peak memory of a process with its exit.
const measuresMemory = false

func peakMemory(*os.ProcessState) float64 { return 0 }
