// Package kernel holds the inner loops of the Euler scheme, in portable Go and
// in generated AVX2, AVX-512 and NEON assembly. The portable code is the definition:
// the assembly performs the same roundings in the same order.
//
// The loops work on a tile: Steps consecutive steps of Lanes replicates, with
// one Row for each variable. Lanes never mix. The assembly checks no bounds, so
// callers must keep every index inside the tile.
//
// In a serial tile the lanes hold Lanes consecutive tiles of one replicate. Most
// loops cannot tell. Those that carry something from step to step have a serial
// form, which gives the bits that the replicate would have had in a single lane.
//
// # Adding an architecture
//
// Write a file like kernel_amd64.go, whose init registers a named [Set]. Nothing
// else lists the names. A set may take any of its loops from [Portable]. The generator
// in gen/ writes all of them but the normals for any type that implements its instructionSet.
package kernel
