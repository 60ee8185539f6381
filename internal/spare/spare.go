// Package spare keeps the memory of batches and chunks that are done with. Fresh
// memory must be cleared, brought into the cache and collected, which costs about
// as much as filling it with parsed text does.
package spare

import "sync"

// step is the difference in capacity between two pools.
const step = 32 << 10

// pools[i] holds *[]byte with a capacity of at least i steps.
var pools [128]sync.Pool

// Get returns an empty slice with room for n bytes, and for at most about twice that.
func Get(n int) []byte {
	steps := (n + step - 1) / step
	if n < step || steps >= len(pools) {
		return make([]byte, 0, n)
	}
	for i := steps; i < min(2*steps, len(pools)); i++ {
		if b, ok := pools[i].Get().(*[]byte); ok {
			return (*b)[:0]
		}
	}
	return make([]byte, 0, steps*step)
}

// Put gives up b, all the way to its capacity. Nothing may still refer to it.
func Put(b []byte) {
	if steps := cap(b) / step; steps > 0 && steps < len(pools) {
		pools[steps].Put(&b)
	}
}
