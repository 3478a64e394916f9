// Package fit fits structural equation models to covariance matrices by
// Gaussian quasi-likelihood. docs/fitting.md describes the method.
//
// Parse a model with package syntax and [Compile] it. Put a covariance in a
// [Sample], and fit it with a [Fitter]. For a simulation study, fit the true
// covariance once with [Model.Population], and each replicate with
// [Fitter.FitNear]. [Fitter.Analyze] adds fit measures, standardised estimates and
// modification indices to a result. [Fitter.AnalyzeRobust] also reads the
// observations, for standard errors and a test that hold when they are not normal.
//
// # Conventions
//
// A covariance has the divisor N and is used as it is given. Its rows follow
// [Model.Variables], and parameter vectors follow [Model.Names]. A fit never
// returns an error: its [Status] says how it ended. Mismatched arguments, such
// as a sample of other variables, are bugs in the caller and panic.
//
// # Buffers and concurrency
//
// [Sample.Set] copies its argument. A fit writes into the caller's [Result],
// reuses its slices and keeps no reference to them.
//
// A Model and a [Population] are immutable and may be shared. A Fitter belongs
// to one goroutine at a time. A Sample may be shared between calls to Set.
//
// # Repeatability
//
// A result depends only on the model, the sample and, for FitNear, the
// population. One build gives the same bits on every amd64 processor. Other
// architectures, and builds with GOAMD64=v3, can differ by rounding.
package fit
