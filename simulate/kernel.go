package simulate

import (
	"fmt"
	"slices"

	"mcstudy/internal/stream"
	"mcstudy/simulate/internal/kernel"
)

const (
	// Lanes is how many replicates are simulated at once. Multiples of it cost
	// least for each replicate, and a lone one costs about twice that.
	Lanes = kernel.Lanes
	// StreamVersion changes whenever the same seed would give different results.
	StreamVersion = stream.Version
)

// Kernel selects the instructions that run the scheme. All give the same bits.
type Kernel int

// The kernels. Auto stands for BestKernel.
const (
	Auto Kernel = iota
	AVX512
	AVX2
	Portable
)

var kernelNames = []string{Auto: "auto", AVX512: "avx512", AVX2: "avx2", Portable: "portable"}

// String returns the name that ParseKernel accepts.
func (k Kernel) String() string {
	if k < 0 || int(k) >= len(kernelNames) {
		return fmt.Sprintf("Kernel(%d)", int(k))
	}
	return kernelNames[k]
}

// ParseKernel returns the named kernel, or BestKernel for "auto". It is an error
// to name one that cannot run here.
func ParseKernel(name string) (Kernel, error) {
	k := Kernel(slices.Index(kernelNames, name))
	if k < 0 {
		return Auto, fmt.Errorf("unknown kernel %q: choose auto, avx512, avx2 or portable", name)
	}
	return k.resolve()
}

// Kernels returns the kernels that can run here, fastest first.
func Kernels() []Kernel {
	return slices.DeleteFunc([]Kernel{AVX512, AVX2, Portable}, func(k Kernel) bool { return k.set() == nil })
}

// BestKernel returns the fastest kernel that can run here.
func BestKernel() Kernel { return Kernels()[0] }

func (k Kernel) resolve() (Kernel, error) {
	if k == Auto {
		return BestKernel(), nil
	}
	if k.set() == nil {
		return Auto, fmt.Errorf("this processor or build lacks the %s kernel: the fastest it has is %s", k, BestKernel())
	}
	return k, nil
}

func (k Kernel) set() *kernel.Set {
	switch k {
	case AVX512:
		return kernel.AVX512
	case AVX2:
		return kernel.AVX2
	case Portable:
		return kernel.Portable
	default:
		return nil
	}
}
