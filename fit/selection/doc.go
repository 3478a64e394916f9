// Package selection chooses among structural equation models of the same
// variables. Simulation studies and fits to data both use it.
//
// A [Set] holds the candidates and knows which are nested in which. A [Workspace]
// fits them all to one covariance. A [Criterion] turns each fit into a number,
// and [Criterion.Select] picks the least. [Theory] says what follows for the candidates from
// a true covariance: which are correct, which is optimal, and how often a
// criterion selects each as the sample grows.
//
// # Adding a criterion
//
// A criterion is a formula in the fields of [Inputs]. Users write their own in a
// config. To give one a name that needs no formula, add it to the table builtIn.
//
// # Concurrency
//
// A Set, once its nesting is found, a Criterion and a Theory may be shared between
// goroutines. Each goroutine needs its own Workspace.
package selection
