// Package config is a strict view of a TOML file in which every value knows its
// name and position.
//
// Keys are case sensitive. Errors stick: a [Value] that is asked for the wrong
// type records an error in its [File] and returns the default, so decoding code
// reads straight through and checks [File.Err] once. Only the first error is
// kept. Messages start with the dotted key, in which list elements count from
// 1, as in "study.toml:14:9: truth.process[2].kappa: expected a number".
//
// A File keeps no reference to the bytes it was parsed from. Because reading a
// value may record an error, a File is not safe for concurrent use.
package config
