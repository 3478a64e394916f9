package kernel

// AVX2 and AVX512 are the vector implementations. Each is nil unless both the
// build and the processor support it.
var AVX2, AVX512 *Set
