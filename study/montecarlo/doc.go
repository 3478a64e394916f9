// Package montecarlo summarises a study's replicates, and gives each summary
// its Monte Carlo standard error (MCSE).
//
// [Mean], [Share] and [Performance] accumulate one quantity each. [Results]
// holds them for every cell of a design. Memory does not grow with the number
// of replicates. The order in which values are added decides the last bits of a
// result, so callers add replicates in increasing order.
package montecarlo
