package parallel

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestForCallsEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 4} {
		runtime.GOMAXPROCS(procs)
		for _, n := range []int{0, 1, 3, 1000} {
			calls := make([]int, n)
			For(n, func(i int) { calls[i]++ })
			if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d processors: calls = %v", procs, calls)
			}
		}
	}
}

func TestOrderedFinishesInOrderAndReusesStates(t *testing.T) {
	for _, limit := range []int{0, 1, 2, 7} {
		var finished []int
		states := map[*int]bool{}
		err := Ordered(limit, Indices(100), func(i int, square *int) error {
			runtime.Gosched()
			*square = i * i
			return nil
		}, func(i int, square *int) error {
			if *square != i*i {
				t.Errorf("limit %d: item %d has the state %d", limit, i, *square)
			}
			states[square] = true
			finished = append(finished, i)
			return nil
		})
		if err != nil || !slices.Equal(finished, slices.Collect(Indices(100))) || len(states) != max(1, limit) {
			t.Errorf("limit %d: error %v, %d states, order %v", limit, err, len(states), finished)
		}
	}
}

// The test would hang unless all three items were worked on at once.
func TestOrderedIsConcurrent(t *testing.T) {
	var barrier sync.WaitGroup
	barrier.Add(3)
	err := Ordered(3, Indices(3), func(int, *struct{}) error {
		barrier.Done()
		barrier.Wait()
		return nil
	}, nil)
	if err != nil {
		t.Error(err)
	}
}

func TestOrderedReturnsTheFirstError(t *testing.T) {
	var started, ended atomic.Int64
	err := Ordered(4, Indices(100), func(i int, _ *struct{}) error {
		started.Add(1)
		defer ended.Add(1)
		runtime.Gosched()
		if i >= 10 {
			return fmt.Errorf("item %d", i)
		}
		return nil
	}, nil)
	if err == nil || err.Error() != "item 10" || started.Load() != 14 || ended.Load() != 14 {
		t.Errorf("error %v, with %d items started and %d ended", err, started.Load(), ended.Load())
	}

	stop := errors.New("stop")
	err = Ordered(4, Indices(2), func(int, *int) error { return nil }, func(int, *int) error { return stop })
	if !errors.Is(err, stop) {
		t.Errorf("got %v from a failing finish", err)
	}
}
