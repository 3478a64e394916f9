package main

import "slices"

// An allocator writes a routine, and gives registers to its values as it goes.
type allocator struct {
	writer
	entries int // of the code, which run abreast; a value has a Vec for each
	locate  func(s slot, entry int) place
	giveUp  string // a label
	held    map[value]vec
	later   []value // all that the steps after the current one name
}

func (w *allocator) write(r *routine) {
	for i, s := range r.steps {
		w.later = values(r.steps[i+1:])
		w.step(s, result(i))
		for _, v := range values(r.steps[i : i+1]) {
			if !w.isNeeded(v) {
				w.release(w.held[v])
				delete(w.held, v)
			}
		}
	}
}

// isNeeded reports whether a value must stay in its registers after the current step.
func (w *allocator) isNeeded(v value) bool {
	_, isResult := v.(result)
	return isResult && slices.Contains(w.later, v)
}

func (w *allocator) step(s step, name result) {
	if s.op == load {
		w.held[name] = w.copyOf(s.a)
		return
	}
	if _, shared := s.start.(constant); shared && s.op == addProduct && w.horner && !w.isNeeded(s.a) {
		s = step{op: hornerStep, start: s.a, a: s.b, b: s.start} // which loads the constant only once
	}
	a := w.registersOf(s.a)
	var b vec
	inMemory, isSlot := s.b.(slot)
	if s.b != nil && !isSlot {
		b = w.registersOf(s.b)
	}
	if s.op != store && s.op != requireAtMost {
		w.held[name] = w.destination(s)
	}
	w.eachEntry(func(entry int, its func(vec) vec) {
		var second source = its(b)
		if isSlot {
			second = w.locate(inMemory, entry)
		}
		switch s.op {
		case store:
			w.store(its(a), second.(place))
		case requireAtMost:
			w.jumpUnlessAtMost(its(a), second, w.giveUp)
		default:
			w.apply(s, its(a), second, its(w.held[name]))
		}
	})
}

// eachEntry calls body for each entry, with a function that picks its registers from those of a value.
func (w *allocator) eachEntry(body func(entry int, its func(vec) vec)) {
	for entry := range w.entries {
		its := func(v vec) vec {
			if v == nil {
				return nil
			}
			return v[entry*w.parts:][:w.parts]
		}
		w.scope(func() { body(entry, its) })
	}
}

// destination returns the registers for a step's result. If it can, it takes over those of an operand.
func (w *allocator) destination(s step) vec {
	candidates := []value{s.a, s.b}
	if s.start != nil {
		candidates = []value{s.start}
	}
	for _, v := range candidates {
		if _, shared := v.(constant); !shared && w.held[v] != nil && !w.isNeeded(v) {
			registers := w.held[v]
			delete(w.held, v)
			return registers
		}
	}
	if s.start != nil {
		return w.copyOf(s.start)
	}
	return w.take(w.entries * w.parts)
}

// registersOf returns those of a value, after loading it if need be. A constant repeats a single one.
func (w *allocator) registersOf(v value) vec {
	if w.held[v] != nil {
		return w.held[v]
	}
	if c, ok := v.(constant); ok {
		w.held[v] = slices.Repeat(w.take(1), w.entries*w.parts)
		w.broadcast(c, w.held[v][0])
	} else {
		w.held[v] = w.copyOf(v)
	}
	return w.held[v]
}

// copyOf returns new registers that hold a value.
func (w *allocator) copyOf(v value) vec {
	registers := w.take(w.entries * w.parts)
	switch v := v.(type) {
	case slot:
		w.eachEntry(func(entry int, its func(vec) vec) { w.load(w.locate(v, entry), its(registers)) })
	case constant:
		for _, to := range registers {
			w.broadcast(v, to)
		}
	case result:
		for i, to := range registers {
			w.copy(w.held[v][i], to)
		}
	}
	return registers
}
