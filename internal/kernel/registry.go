package kernel

// sets lists the implementations in this build, fastest first.
var sets = []*Set{Portable}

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
