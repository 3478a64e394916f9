package sde

import (
	"cmp"
	"math"
	"slices"

	"mcstudy/internal/formula"
	"mcstudy/internal/kernel"
)

// A program is one step of the scheme, as code for the kernels.
type program struct {
	stages    []stage     // the last ends with the move
	move      kernel.Code // the part that follows the countdown to the next jump
	constants []constant
	slots     int // in use, with those of the rows
	// These count the instructions in vector code, the calls, and the calls that always go lane by lane.
	instructions, calls, scalarCalls int
}

// A stage is some calls and then some vector code.
type stage struct {
	calls []call
	code  kernel.Code
}

// A call is a function that has no opcode, such as sin.
type call struct {
	op        formula.Op
	dst, a, b int
}

type constant struct {
	slot  int
	value float64
}

// An effect is an instruction that changes a slot of the scheme's own, from two nodes.
type effect struct {
	op     kernel.Opcode
	dst, c int
	a, b   value
}

// A task is the instruction or call that computes one node.
type task struct {
	result   value
	operands [3]value
	op       kernel.Opcode
	isCall   bool
	level    int // above those of the tasks that it waits for
}

var opcodes = map[formula.Op]kernel.Opcode{
	formula.Abs: kernel.Abs, formula.Floor: kernel.Floor, formula.Sqrt: kernel.Sqrt,
	formula.Add: kernel.Add, formula.Mul: kernel.Mul, formula.Div: kernel.Div,
	formula.Max: kernel.Max, formula.Min: kernel.Min, addNoise: kernel.MulAddRow,
}

// newProgram returns the program that computes the nodes which the effects need, and
// then does the effects in order. It uses the slots from firstFree on.
func newProgram(g *graph, before, move []effect, firstFree int) *program {
	effects := slices.Concat(before, move)
	tasks := g.tasks(effects)
	slots := newSlotTable(g, tasks, effects, firstFree)
	p := &program{stages: []stage{{}}}
	var pending []kernel.Instruction
	endStage := func() {
		p.stages[len(p.stages)-1].code = kernel.Assemble(pending)
		p.instructions += len(pending)
		pending = nil
	}
	for _, t := range tasks {
		a, b := slots.read(t.operands[0]), slots.read(t.operands[1])
		c := slots.read(t.operands[2])
		dst := slots.write(t.result)
		n := g.nodes[t.result]
		if !t.isCall {
			if n.op == addNoise {
				b = n.slot
			}
			pending = append(pending, kernel.Instruction{Op: t.op, Dst: dst, A: a, B: b, C: c})
			continue
		}
		if len(pending) > 0 {
			endStage()
			p.stages = append(p.stages, stage{})
		}
		last := &p.stages[len(p.stages)-1]
		last.calls = append(last.calls, call{op: n.op, dst: dst, a: a, b: b})
		p.calls++
		if !slices.Contains([]formula.Op{formula.Sin, formula.Cos, formula.Exp}, n.op) {
			p.scalarCalls++
		}
	}
	for _, e := range effects {
		in := kernel.Instruction{Op: e.op, Dst: e.dst, A: slots.read(e.a), B: slots.read(e.b), C: e.c}
		pending = append(pending, in)
	}
	p.move = kernel.Assemble(pending[len(pending)-len(move):])
	endStage()
	p.constants, p.slots = slots.constants, slots.next
	return p
}

// tasks returns the tasks that the effects need. They are sorted so that each comes
// after its operands, and the same operation of different processes stands together.
func (g *graph) tasks(effects []effect) []task {
	one := g.constant(1)
	uses := make([]int, len(g.nodes))
	for _, e := range effects {
		uses[e.a]++
		uses[e.b]++
	}
	for v, n := range slices.Backward(g.nodes) {
		if uses[v] > 0 && !n.isLeaf() {
			uses[n.a]++
			uses[n.b]++
		}
	}
	// A product that only one sum reads becomes part of that sum's instruction.
	absorb := func(v value) bool {
		if g.nodes[v].op != formula.Mul || uses[v] != 1 {
			return false
		}
		uses[v] = 0
		return true
	}
	var tasks []task
	for v, n := range slices.Backward(g.nodes) {
		if uses[v] == 0 || n.isLeaf() {
			continue
		}
		op, inKernels := opcodes[n.op]
		t := task{result: value(v), op: op, operands: [3]value{n.a, n.b, n.b}}
		withProduct := func(op kernel.Opcode, product, other value) {
			t.op, t.operands = op, [3]value{g.nodes[product].a, g.nodes[product].b, other}
		}
		switch {
		case n.op == formula.Add && absorb(n.b):
			withProduct(kernel.MulAdd, n.b, n.a)
		case n.op == formula.Add && absorb(n.a):
			withProduct(kernel.MulAdd, n.a, n.b)
		case n.op == formula.Sub && absorb(n.b):
			withProduct(kernel.MulSub, n.b, n.a)
		case n.op == formula.Sub:
			t.op, t.operands = kernel.MulSub, [3]value{one, n.b, n.a}
		default:
			t.isCall = !inKernels
		}
		tasks = append(tasks, t)
	}
	slices.Reverse(tasks)
	levels := make([]int, len(g.nodes))
	for i := range tasks {
		t := &tasks[i]
		for _, v := range t.operands {
			t.level = max(t.level, levels[v]+1)
		}
		levels[t.result] = t.level
	}
	slices.SortStableFunc(tasks, func(s, t task) int { return cmp.Or(s.level-t.level, s.rank()-t.rank()) })
	return tasks
}

// rank orders the tasks of one level. Slow operations start first.
func (t task) rank() int {
	if t.isCall {
		return math.MinInt16
	}
	return -int(t.op)
}

// A slotTable gives each node a slot. It reuses those that will not be read again,
// so that a step stays in the first-level cache.
type slotTable struct {
	graph     *graph
	slot      []int
	reads     []int // those still to come
	free      []int
	next      int
	constants []constant
}

func newSlotTable(g *graph, tasks []task, effects []effect, firstFree int) *slotTable {
	s := &slotTable{graph: g, slot: make([]int, len(g.nodes)), reads: make([]int, len(g.nodes)), next: firstFree}
	for _, t := range tasks {
		for _, v := range t.operands {
			s.reads[v]++
		}
	}
	for _, e := range effects {
		s.reads[e.a]++
		s.reads[e.b]++
	}
	for v, n := range g.nodes {
		s.slot[v] = n.slot
		if x, ok := g.number(value(v)); ok && s.reads[v] > 0 {
			s.constants = append(s.constants, constant{slot: s.write(value(v)), value: x})
		}
	}
	return s
}

func (s *slotTable) read(v value) int {
	s.reads[v]--
	if s.reads[v] == 0 && !s.graph.nodes[v].isLeaf() {
		s.free = append(s.free, s.slot[v])
	}
	return s.slot[v]
}

func (s *slotTable) write(v value) int {
	if last := len(s.free) - 1; last >= 0 {
		s.slot[v], s.free = s.free[last], s.free[:last]
	} else {
		s.slot[v] = s.next
		s.next++
	}
	return s.slot[v]
}

// newTile returns the memory in which to run the program, with its constants in place.
func (p *program) newTile() []kernel.Row {
	tile := kernel.Alloc[kernel.Row](p.slots/kernel.Stride + 1)
	for _, c := range p.constants {
		fill(&kernel.Slots(tile)[c.slot], c.value)
	}
	return tile
}

// run does the steps of a tile from from up to to. It returns to, or the step at
// which a jump is due. Of that step, the move is still to be done.
func (p *program) run(set *kernel.Set, tile []kernel.Row, from, to int) int {
	if p.calls == 0 {
		return set.Execute(tile, p.stages[0].code, from, to)
	}
	slots := kernel.Slots(tile)
	for step := from; step < to; step++ {
		for _, s := range p.stages {
			for _, c := range s.calls {
				c.evaluate(set, slots)
			}
			if set.Execute(tile, s.code, step, step+1) == step {
				return step
			}
		}
	}
	return to
}

func (c call) evaluate(set *kernel.Set, slots []kernel.Vec) {
	dst, src := &slots[c.dst], &slots[c.a]
	switch {
	case c.op == formula.Sin && set.TrySin(dst, src),
		c.op == formula.Cos && set.TryCos(dst, src),
		c.op == formula.Exp && set.TryExp(dst, src):
		return
	}
	a, b := *src, slots[c.b] // copies, as dst may be either
	same := func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }
	for lane := range dst {
		if lane > 0 && same(a[lane], a[0]) && same(b[lane], b[0]) { // as in a function of time
			dst[lane] = dst[0]
		} else {
			dst[lane] = c.op.Apply(a[lane], b[lane])
		}
	}
}
