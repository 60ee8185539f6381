package transforms

import "testing"

// ShrinkBuffers makes a test's few pairs fill the buffers of both ends of the shuffle.
func ShrinkBuffers(t *testing.T) {
	sort, merge := sortBuffer, mergeBuffer
	sortBuffer, mergeBuffer = 16<<10, 1<<10
	t.Cleanup(func() { sortBuffer, mergeBuffer = sort, merge })
}
