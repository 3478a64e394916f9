//go:build (amd64 || arm64) && !purego

package kernel

// register adds an implementation that is faster than those added before it. An
// architecture's file calls it from init, whether or not this processor supports the set.
func register(s *Set) { sets = append([]*Set{s}, sets...) }
