//go:build (amd64 || arm64) && !purego

package kernel

// register adds an implementation that is faster than those added before it. An
// architecture's file calls it from init, whether or not this processor supports
// the set. The portable code stands in for the serial loops if the set has none.
func register(s *Set) {
	if s.DecaySerial == nil {
		s.DecaySerial = Portable.DecaySerial
	}
	if s.RecurLane == nil {
		s.RecurLane = Portable.RecurLane
	}
	if s.Execute == nil {
		s.Execute = Portable.Execute
	}
	sets = append([]*Set{s}, sets...)
}
