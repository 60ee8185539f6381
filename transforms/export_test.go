package transforms

import (
	"testing"

	"github.com/sheaf/sheaf/internal/shuffle"
)

// ShrinkBuffers makes a test's few pairs fill the buffers of both ends of the shuffle.
func ShrinkBuffers(t *testing.T) {
	sort, merge := sortBuffer, shuffle.MergeBuffer
	sortBuffer, shuffle.MergeBuffer = 16<<10, 1<<10
	t.Cleanup(func() { sortBuffer, shuffle.MergeBuffer = sort, merge })
}
