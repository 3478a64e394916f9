package kernel

import (
	"encoding/binary"
	"math/bits"
)

// Mask marks slots of a tile. It has a byte for each step, with a bit for each lane.
type Mask [Steps]uint8

// firstLane picks lane 0 from eight steps of a mask, read as one word.
const firstLane = 0x0101010101010101

// Has reports whether a slot is marked.
func (m *Mask) Has(step, lane int) bool { return m[step]>>lane&1 != 0 }

// Count adds to each lane's total the number of its steps that both m and other mark.
func (m *Mask) Count(totals *[Lanes]int64, other *Mask) {
	for step := 0; step < Steps; step += 8 {
		both := binary.LittleEndian.Uint64(m[step:]) & binary.LittleEndian.Uint64(other[step:])
		if both == 0 {
			continue
		}
		for lane := range totals {
			totals[lane] += int64(bits.OnesCount64(both >> lane & firstLane))
		}
	}
}

// Lane returns the marked steps of one lane, with bit i for step i.
func (m *Mask) Lane(lane int) uint64 {
	// Multiplying by gather moves the lowest bit of each byte into the top byte.
	const gather = 0x0102040810204080
	early := binary.LittleEndian.Uint64(m[:]) >> lane & firstLane
	late := binary.LittleEndian.Uint64(m[8:]) >> lane & firstLane
	return early*gather>>56 | late*gather>>56<<8
}

// lowestLane returns the first lane that one step of a mask marks.
func lowestLane(lanes uint8) int { return bits.TrailingZeros8(lanes) }
