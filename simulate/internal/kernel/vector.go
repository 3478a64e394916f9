package kernel

// The vector implementations. Each is nil unless both the build and the
// processor support it.
var (
	AVX2   *Set
	AVX512 *Set
)
