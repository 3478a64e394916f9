// Package parallel runs loops on several processors.
//
// [For] suits iterations that are independent and cannot fail. [Ordered] adds
// what the other loops need: reused buffers, a limit on the work in progress,
// errors, and results taken in order, so that neither a floating-point sum nor
// the first error depends on the number of processors.
//
// Both return only when every call that they started has returned.
package parallel
