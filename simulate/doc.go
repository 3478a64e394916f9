// Package simulate draws paths of linear jump-diffusions by the Euler scheme and
// reduces each to its truncated covariance, without storing it.
//
// A [Model] is blocks of Ornstein-Uhlenbeck processes with compound Poisson
// jumps, and a linear map from them to observables. [NewEuler] compiles it for a
// [Grid]. [Euler.Run] gives each replicate's covariance under any number of
// cutoffs, and [Euler.Path] gives the path itself. Before a run,
// [Model.CheckStep] says whether the grid is fine enough, and [Model.CutShares]
// how much of the diffusion each cutoff would remove.
//
// [Collapsed] draws the same covariances without the path, at a cost that does
// not grow with n, for the cutoffs that [Model.Collapse] accepts.
// docs/collapsed.md gives the method and its error.
//
// # Repeatability
//
// A replicate's path depends only on the seed, the model, the grid and its
// number. Its bits do not depend on the kernel, the architecture, the replicates
// run beside it or the other cutoffs. [StreamVersion] changes when they do.
//
// # Buffers and concurrency
//
// Processes and variables are numbered from 0, and replicates from 1. A Model is
// only read, so goroutines may share one. An Euler or a Collapsed owns its
// buffers and serves one goroutine at a time. What it passes to a callback is
// valid only until the callback returns. Memory does not grow with the number of
// steps or jumps.
package simulate
