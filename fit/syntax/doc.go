// Package syntax reads structural equation models written in the language of
// the R package lavaan: one group, continuous variables, no means.
//
// [Parse] adds the parameters that lavaan's sem() adds with fixed.x = FALSE,
// in the same order. [ParseTyped] adds nothing. Equalities and bounds are
// resolved while parsing, so a [Model] is a flat table in which equal
// parameters share an index into the vector of free parameters. The language,
// and where it departs from lavaan, is described in docs/syntax.md.
//
// Treat a Model as read-only: its String method does not follow changes. It is
// then safe for concurrent use.
package syntax
