package sde

import (
	"errors"
	"fmt"
	"slices"

	"mcstudy/internal/formula"
	"mcstudy/simulate"
)

// Limits on a model. A larger one is refused before it is compiled.
const (
	MaxProcesses = 1000
	MaxMotions   = 4000 // Brownian motions
	// MaxSize bounds the operands and operators of all formulas together, where one
	// that serves several processes counts for each.
	MaxSize = 200_000
	// MaxSteps bounds n times Substeps, so that steps are counted exactly in a float64.
	MaxSteps = 1 << 53
)

// linear returns a linear model with the same processes, starts, laws and paths.
func (m *Model) linear() *simulate.Model {
	linear := &simulate.Model{Paths: m.Paths, Observed: m.Observed}
	for _, b := range m.Blocks {
		jumps := simulate.Jumps{Mean: b.Jumps.Mean, SD: b.Jumps.SD, Law: b.Jumps.Law, DF: b.Jumps.DF}
		linear.Blocks = append(linear.Blocks, simulate.Block{Start: b.Start, Jumps: jumps})
	}
	return linear
}

func (b *Block) motions() int {
	if len(b.Diffusion) == 0 {
		return 0
	}
	return len(b.Diffusion[0])
}

// checkFormulas checks what the linear model's own checks leave out.
func (m *Model) checkFormulas() error {
	var processes, motions int
	for _, b := range m.Blocks {
		processes += len(b.Start)
		motions += b.motions()
	}
	switch {
	case processes > MaxProcesses:
		return fmt.Errorf("there are %d processes, but formulas allow at most %d", processes, MaxProcesses)
	case motions > MaxMotions:
		return fmt.Errorf("there are %d Brownian motions, but formulas allow at most %d", motions, MaxMotions)
	case m.Substeps < 0:
		return fmt.Errorf("there are %d substeps, but there must be at least 1", m.Substeps)
	}
	c := checker{values: FirstState + processes}
	for i := range m.Blocks {
		if err := c.block(&m.Blocks[i]); err != nil {
			return fmt.Errorf("block %d: %w", i, err)
		}
	}
	return nil
}

type checker struct {
	values int // that a formula may read
	size   int // of the formulas so far
}

const sizeName = "jump size"

func (c *checker) block(b *Block) error {
	k := len(b.Start)
	if len(b.Diffusion) != 0 && len(b.Diffusion) != k {
		return fmt.Errorf("the diffusion has %d rows for %d processes", len(b.Diffusion), k)
	}
	for _, row := range b.Diffusion {
		if len(row) != b.motions() {
			return fmt.Errorf("the diffusion has rows of %d and of %d entries", b.motions(), len(row))
		}
		if err := c.formulas("diffusion", row, len(row)); err != nil {
			return err
		}
	}
	for _, part := range []struct {
		name     string
		formulas []*Formula
	}{{"drift", b.Drift}, {"jump rate", b.Jumps.Rate}, {sizeName, b.Jumps.Size}} {
		if err := c.formulas(part.name, part.formulas, k); err != nil {
			return err
		}
	}
	if !b.Jumps.Together {
		return nil
	}
	for _, rate := range b.Jumps.Rate {
		if !slices.Equal(instructions(rate), instructions(b.Jumps.Rate[0])) {
			return errors.New("processes that jump together need one rate")
		}
		if k > 1 && rate != nil && rate.Uses(Self) {
			return errors.New("processes that jump together share one rate, so it cannot use self")
		}
	}
	return nil
}

func (c *checker) formulas(name string, formulas []*Formula, k int) error {
	if len(formulas) != 0 && len(formulas) != k {
		return fmt.Errorf("the %s has %d formulas for %d processes", name, len(formulas), k)
	}
	for _, f := range formulas {
		c.size += len(instructions(f))
		if c.size > MaxSize {
			return fmt.Errorf("the formulas have more than %d operands and operators in all", MaxSize)
		}
		for _, in := range instructions(f) {
			switch {
			case in.Op != formula.Load:
			case in.Index < 0 || in.Index >= c.values:
				return fmt.Errorf("the %s reads process %d, which does not exist", name, in.Index-FirstState)
			case in.Index == Z && name != sizeName:
				return fmt.Errorf("the %s uses z, which only a jump size has", name)
			}
		}
	}
	return nil
}

func instructions(f *Formula) []formula.Instruction {
	if f == nil {
		return nil
	}
	return f.Program()
}

// at returns v[i], or zero for an omitted slice.
func at[T any](v []T, i int) (x T) {
	if len(v) == 0 {
		return x
	}
	return v[i]
}
