package slurm

import (
	"os"
	"runtime"
	"strconv"
)

const (
	cpusPerTask = "SLURM_CPUS_PER_TASK" // set only by --cpus-per-task
	cpusOnNode  = "SLURM_CPUS_ON_NODE"
)

// CPUs returns how many processors this process should use: GOMAXPROCS, but inside
// a Slurm job no more than were allocated. The two differ on clusters that do
// not bind a job to its processors.
func CPUs() int {
	cpus := runtime.GOMAXPROCS(0)
	for _, name := range []string{cpusPerTask, cpusOnNode} {
		n, err := strconv.Atoi(os.Getenv(name))
		if err == nil && n > 0 {
			cpus = min(cpus, n)
		}
	}
	return cpus
}
