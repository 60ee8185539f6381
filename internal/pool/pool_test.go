package pool

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
)

// count yields n numbers from first, and fails the test if too many tasks run.
func count(t *testing.T, running *atomic.Int64, first, n int) Task[int] {
	return func(yield func(int) error) error {
		for i := range n {
			if running.Add(1) > int64(Size()) {
				t.Error("more tasks run than the pool allows")
			}
			running.Add(-1)
			if err := yield(first + i); err != nil {
				return err
			}
		}
		return nil
	}
}

// A queue that delivers into another is what two fused DoFns amount to.
func TestFusedQueuesDeliverEverythingWithoutDeadlock(t *testing.T) {
	for _, unordered := range []bool{false, true} {
		var running atomic.Int64
		var got []int
		keep := func(n int) error { got = append(got, n); return nil }
		first, second := Queue[int]{Unordered: unordered}, Queue[int]{}
		pass := func(n int) error { return second.Go(t.Context(), count(t, &running, n*20, 20), keep) }
		for i := range 30 {
			if err := first.Go(t.Context(), count(t, &running, i*50, 50), pass); err != nil {
				t.Fatal(err)
			}
		}
		if err := errors.Join(first.Drain(t.Context(), pass), second.Drain(t.Context(), keep)); err != nil {
			t.Fatal(err)
		}
		if unordered {
			slices.Sort(got)
		}
		if !slices.IsSorted(got) || len(slices.Compact(got)) != 30*50*20 {
			t.Errorf("unordered %v: %d results, sorted %v", unordered, len(got), slices.IsSorted(got))
		}
	}
}

func TestAFailureStopsEndlessTasks(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, deliver := range map[error]func(int) error{
		broken:           func(int) error { return broken },
		context.Canceled: func(int) error { cancel(); return nil },
	} {
		ctx := map[error]context.Context{broken: t.Context(), context.Canceled: ctx}[want]
		var q Queue[int]
		var running, live atomic.Int64
		var err error
		for err == nil {
			err = q.Go(ctx, func(yield func(int) error) error {
				live.Add(1)
				defer live.Add(-1)
				return count(t, &running, 0, 1<<60)(yield)
			}, deliver)
		}
		if !errors.Is(err, want) || live.Load() != 0 {
			t.Errorf("got %v with %d tasks running, want %v", err, live.Load(), want)
		}
	}
}
