// Package series holds the increments of several series, in the form in which
// simulators and readers of files hand them to covariance estimators.
//
// An increment is the change of every series over one step of time, and is stored
// as a row. A [Block] is some consecutive rows. Whatever produces increments writes
// them, block by block and in time order, to a [Sink]. A [Shape] tells the sink
// beforehand what it will get. A [Table] is a whole sample of increments in memory.
//
// Rows and series are numbered from 0.
package series
