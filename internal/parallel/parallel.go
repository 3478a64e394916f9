package parallel

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls f(0) to f(n-1) on all processors, in no particular order. With one
// processor or one iteration it starts no goroutine.
func For(n int, f func(i int)) {
	var next atomic.Int64
	loop := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			f(i)
		}
	}
	var group sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		group.Go(loop)
	}
	loop()
	group.Wait()
}

// Ordered calls work on up to limit items at once, and then finish on each item
// in turn. The items are drawn, and finish is called, on the calling goroutine.
// A limit below 2 starts no goroutine. finish may be nil.
//
// An item has a state to itself from the start of work to the end of finish,
// for its buffers and its result. There are at most limit states. Each starts as
// the zero S, and passes unchanged to later items.
//
// Ordered stops at the first item, in their order, for which work or finish
// fails, and returns that error.
func Ordered[T, S any](limit int, items iter.Seq[T], work, finish func(item T, state *S) error) error {
	type task struct {
		item  T
		state S
		err   error
		done  sync.WaitGroup
	}
	var running []*task // oldest first
	defer func() {
		for _, t := range running {
			t.done.Wait()
		}
	}()
	finishOldest := func() (*task, error) {
		t := running[0]
		running = running[1:]
		t.done.Wait()
		if t.err != nil || finish == nil {
			return t, t.err
		}
		return t, finish(t.item, &t.state)
	}
	start := func(t *task) {
		run := func() { t.err = work(t.item, &t.state) }
		if limit < 2 {
			run()
		} else {
			t.done.Go(run)
		}
		running = append(running, t)
	}

	var free *task
	for item := range items {
		if free == nil {
			free = new(task)
		}
		free.item = item
		start(free)
		if len(running) < limit {
			free = nil
			continue
		}
		var err error
		if free, err = finishOldest(); err != nil {
			return err
		}
	}
	for len(running) > 0 {
		if _, err := finishOldest(); err != nil {
			return err
		}
	}
	return nil
}

// Indices yields 0 to n-1, as items for [Ordered].
func Indices(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}
