// Package slurm runs a command as a Slurm job array, followed by a report job.
//
// A [Submission] describes both jobs. [Submission.Print] shows their scripts
// and sbatch commands, and [Submission.Submit] writes and submits them. The
// report job runs however the array ends, because one that waited for success
// would wait for ever after a single failure. Its command must therefore check
// for itself that the work is complete.
//
// Settings go on sbatch's command line and never in #SBATCH lines, which
// cannot quote every path and which SBATCH_* variables override.
//
// The package keeps no state, and does not change the slices that it is given.
package slurm
