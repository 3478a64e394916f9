// Package jumpsem is the study of model selection for structural equation
// models of jump-diffusions, after Kusano and Uchida (arXiv 2604.12093).
//
// It joins package simulate to package fit. A replicate is one path of the
// truth; each threshold leaves a truncated covariance of it, to which each
// candidate is fitted. [Load] decodes and checks a config, which
// docs/config.md describes, and [Study.Plan] hands the work to package study.
//
// A Study does not change once loaded, and is safe for concurrent use.
package jumpsem
