package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"mcstudy/internal/fmath"
)

// argument returns a number of about the given size, or now and then one that is hard for some function.
func argument(r *rand.Rand, size float64) float64 {
	x := size * r.NormFloat64()
	if r.IntN(4) > 0 {
		return x
	}
	hard := []float64{
		math.Ceil(x) * math.Pi / 4, math.Ceil(x) * math.Ln2 / 2, math.Ldexp(math.Sqrt2, r.IntN(9)-4), 0.75, 1, 20,
	}
	x = hard[r.IntN(len(hard))]
	return x * (1 + float64(r.IntN(5)-2)*0x1p-52)
}

func TestFunctionsHaveTheBitsOfFmath(t *testing.T) {
	const count = abreast + 1 // so that one runs alone
	trials := 20_000
	if testing.Short() {
		trials = 2000
	}
	first := func(f func(float64) float64) func(x, _ float64) float64 {
		return func(x, _ float64) float64 { return f(x) }
	}
	pow := func(x, y float64) float64 {
		if y == 2 {
			return x * x
		}
		return fmath.Pow(x, y)
	}
	sizes := []float64{1e-310, 1e-20, 1e-7, 0.3, 1, 1, 10, 300, 1e6, 4e8, 1e300}
	special := []float64{0, math.Copysign(0, -1), -1, 2, 3, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, f := range []struct {
		name     string
		op       Opcode
		scalar   func(x, y float64) float64
		positive bool
	}{
		{"exp", Exp, first(fmath.Exp), false}, {"log", Log, first(fmath.Log), true},
		{"sin", Sin, first(fmath.Sin), false}, {"cos", Cos, first(fmath.Cos), false},
		{"tanh", Tanh, first(fmath.Tanh), false}, {"pow", Pow, pow, true},
	} {
		r := rand.New(rand.NewPCG(3, 4))
		tile := Alloc[Row](3)
		x, y := &tile[0], &tile[1]
		var instructions []Instruction
		for i := range count {
			instructions = append(instructions, Instruction{f.op, 2*Stride + i, [Arity]int{i, Stride + i}})
		}
		code := Assemble(instructions)
		inVectors := make(map[*Set]int)
		for range trials {
			size := sizes[r.IntN(len(sizes))]
			for k := range count * Lanes {
				i, lane := k/Lanes, k%Lanes
				x[i][lane], y[i][lane] = argument(r, size), r.NormFloat64()
				if f.positive {
					x[i][lane] = math.Abs(x[i][lane])
				}
			}
			i, lane := r.IntN(count), r.IntN(Lanes)
			for _, row := range []*Row{x, y} {
				if r.IntN(3) == 0 {
					row[i][lane] = special[r.IntN(len(special))]
				}
			}
			var want [count]Vec
			for k := range count * Lanes {
				want[k/Lanes][k%Lanes] = f.scalar(x[k/Lanes][k%Lanes], y[k/Lanes][k%Lanes])
			}
			for _, set := range Supported() {
				if set.execute != nil {
					done, _ := set.execute(tile, code, 0, 0, 1)
					inVectors[set] += done
				}
				tile[2] = Row{}
				set.Execute(tile, code, 0, 1)
				for k := range count * Lanes {
					i, lane := k/Lanes, k%Lanes
					got, want := tile[2][i][lane], want[i][lane]
					if math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) {
						t.Fatalf("%s: %s at %g, %g is %g, want %g", set.Name, f.name, x[i][lane], y[i][lane], got, want)
					}
				}
			}
		}
		for set, done := range inVectors {
			if done < trials/4 {
				t.Errorf("%s: %s stayed in vector code in only %d trials", set.Name, f.name, done)
			}
		}
	}
}
