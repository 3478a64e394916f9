// Package currentstatus is the study of Wen and Chen's conditional-score
// estimator for multivariate current-status data with a mismeasured covariate.
//
// It joins package survival to package propodds. A replicate is one sample, to
// which the estimator and its three comparators are applied. [Load] decodes a
// config, which docs/current-status.md describes, and [Study.Plan] hands the
// work to package study. [FitData] applies the estimators to a user's file.
//
// A Study does not change once loaded, and is safe for concurrent use.
package currentstatus
