// Package study runs Monte Carlo studies. It owns the grid, the worker pool and
// the summaries, and knows no particular model.
//
// A kind of study describes its work as a [Plan]: a grid of cells, and for each
// [Scenario] a [Worker] that turns replicate numbers into [Record] values.
// [Run] computes them and returns a [Summary], which can be written as CSV
// files or as a document of tables.
//
// # Conventions
//
// Replicates count from 1. A record must depend only on its cell and its
// number. Records are summarised in the order of their numbers, so a summary
// has the same bits whatever the number of workers. A failed fit is recorded
// with its status, never redrawn. NaN stands for a value that does not apply.
//
// A Plan is read by many goroutines and must not change during a run. Each
// Worker is called by one goroutine at a time.
package study
