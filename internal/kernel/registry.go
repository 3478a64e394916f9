package kernel

// sets lists the implementations in this build, fastest first.
var sets = []*Set{Portable}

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

// Sets returns the implementations in this build, fastest first. The last is
// [Portable]. Only those that are Supported may be called.
func Sets() []*Set { return sets }

// Supported returns the implementations that this processor can run, fastest first.
func Supported() []*Set {
	var supported []*Set
	for _, s := range sets {
		if s.Supported {
			supported = append(supported, s)
		}
	}
	return supported
}
