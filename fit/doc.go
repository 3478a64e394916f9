// Package fit fits structural equation models to covariance matrices by
// Gaussian quasi-likelihood. docs/fitting.md describes the method.
//
// Parse a model with package syntax and [Compile] it. Put a covariance in a
// [Sample], and fit it with a [Fitter]. For a simulation study, fit the true
// covariance once with [Model.Population], and each replicate with
// [Fitter.FitNear]. [Fitter.Analyze] adds fit measures, standardised estimates and
// modification indices to a result. [Fitter.AnalyzeRobust] also reads the
// observations, for standard errors and a test that hold when they are not normal.
// [Fitter.Effective] and [Fitter.LogDetInformation] give the terms that some
// selection criteria need.
//
// # Terms
//
// F is the discrepancy between the implied covariance Sigma and the sample's C.
// A descent is one local minimisation of F from one start, and a fit keeps the
// best of several. A gain is a fall in F. A marker is the fixed loading that sets
// the unit of a latent variable.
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
// population. docs/fitting.md says, under "Repeatability", which builds and
// processors give the same bits.
package fit
