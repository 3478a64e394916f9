// Package fmath provides elementary functions that return the same bits on
// every architecture, which those of package math do not.
//
// They are built from operations that IEEE 754 rounds uniquely. Go may fuse
// x*y+z, so every product that feeds a sum is written either as math.FMA or
// inside a float64 conversion, which forces its rounding.
//
// [FastExp] and [FastExpInPlace] are the exception. Their bits do not depend on
// the processor that runs a build, but do depend on whether the build fuses.
package fmath
