package main

import "slices"

// execute does the code once for each step. Each operation has a loop, which goes on while the entries name it.
func (w writer) execute() {
	w.function("execute", "func(tile, code []byte, first, from, to int) (step, entry int)")
	w.useConstants()
	e := executor{writer: w, tile: w.base("tile"), now: w.newInteger(), op: w.newInteger(), dst: w.newInteger()}
	code := w.base("code")
	e.next = w.element(code, w.parameter("first"), codeBytes)
	step, to := w.parameter("from"), w.parameter("to")
	loops := make([]string, len(operations)+1)
	for i := range loops {
		loops[i] = newLabel("run")
	}

	w.label("step")
	w.set(step, e.now)
	w.scale(vecBytes, e.now)
	w.increase(e.tile, e.now)
	w.setHalves(at(e.next, 0), e.op, e.dst)
	w.label("choose")
	w.search(e.op, loops, 0)
	for i, r := range operations {
		run := func(entries int, giveUp string) {
			w.scope(func() { e.run(r, entries, giveUp) })
			w.increase(immediate(entries*codeBytes), e.next)
			w.setHalves(at(e.next, 0), e.op, e.dst)
			w.jumpIf(e.op, equal, immediate(i), loops[i])
			w.jump("choose")
		}
		w.label(loops[i])
		if r.long && w.abreast {
			alone := newLabel("alone")
			w.jumpIf(half(at(e.next, abreastField*fieldBytes)), equal, immediate(0), alone)
			run(abreast, alone)
			w.label(alone)
		}
		run(1, "stop")
	}
	w.label(loops[len(operations)])
	w.set(code, e.next)
	w.increase(immediate(1), step)
	w.jumpIf(step, less, to, "step")

	w.label("stop")
	w.decrease(code, e.next)
	w.shiftDown(codeShift, e.next)
	w.setResult(0, step)
	w.setResult(1, e.next)
	w.leave()
}

// search jumps to labels[op-first], by bisection.
func (w writer) search(op integer, labels []string, first int) {
	if len(labels) == 1 {
		w.jump(labels[0])
		return
	}
	middle, upper := len(labels)/2, newLabel("upper")
	w.jumpIf(op, notLess, immediate(first+middle), upper)
	w.search(op, labels[:middle], first)
	w.label(upper)
	w.search(op, labels[middle:], first+middle)
}

// An executor holds the registers of execute.
type executor struct {
	writer
	tile, now integer // now is as far past tile as the current step
	next      integer // the current entry
	op, dst   integer // its first two fields
}

// run writes a routine for the given number of entries from the current one.
func (e executor) run(r *routine, entries int, giveUp string) {
	offsets := make([]map[int]integer, entries)
	for entry := range offsets {
		offsets[entry] = e.fields(r.fields(), entry)
	}
	locate := func(s slot, entry int) place {
		from := e.tile
		if s.now {
			from = e.now
		}
		return e.sum(from, offsets[entry][s.field]).plus(s.past)
	}
	a := allocator{writer: e.writer, entries: entries, locate: locate, giveUp: giveUp, held: make(map[value]vec)}
	a.write(r)
}

// fields returns registers with the needed fields of an entry. Loads are scarce, so each brings two if it can.
func (e executor) fields(needed []int, entry int) map[int]integer {
	fields := make(map[int]integer)
	if entry == 0 {
		fields[dstField] = e.dst
	}
	for _, field := range needed {
		from := at(e.next, entry*codeBytes+field*fieldBytes)
		switch {
		case fields[field] != nil:
		case field%2 == 0 && slices.Contains(needed, field+1):
			fields[field], fields[field+1] = e.newInteger(), e.newInteger()
			e.setHalves(from, fields[field], fields[field+1])
		default:
			fields[field] = e.hold(half(from))
		}
	}
	return fields
}
