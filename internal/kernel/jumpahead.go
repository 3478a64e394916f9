package kernel

// jumpAhead advances a xoshiro generator by a fixed number of outputs at once. The
// generator is linear over GF(2), so the new state is the exclusive or of the
// images of each group of four bits in the old one.
type jumpAhead struct {
	outputs int
	images  [4][16][16][4]uint64 // by word, group and the group's value
}

func newJumpAhead(outputs int) *jumpAhead {
	j := &jumpAhead{outputs: outputs}
	for word := range j.images {
		for bit := range 64 {
			var start [4]uint64
			start[word] = 1 << bit
			s0, s1, s2, s3 := start[0], start[1], start[2], start[3]
			for range outputs {
				s0, s1, s2, s3 = nextState(s0, s1, s2, s3)
			}
			group := &j.images[word][bit/4]
			value := 1 << (bit % 4)
			for lower, s := range group[:value] {
				group[value+lower] = [4]uint64{s[0] ^ s0, s[1] ^ s1, s[2] ^ s2, s[3] ^ s3}
			}
		}
	}
	return j
}

// offsetLanes puts each lane after the first that many outputs beyond the lane before it.
func (j *jumpAhead) offsetLanes(x *xoshiro) {
	for lane := 1; lane < Lanes; lane++ {
		var s0, s1, s2, s3 uint64
		for word := range j.images {
			old := x[word][lane-1]
			groups := &j.images[word]
			for group := range groups {
				s := &groups[group][old%16]
				s0 ^= s[0]
				s1 ^= s[1]
				s2 ^= s[2]
				s3 ^= s[3]
				old /= 16
			}
		}
		x[0][lane] = s0
		x[1][lane] = s1
		x[2][lane] = s2
		x[3][lane] = s3
	}
}
