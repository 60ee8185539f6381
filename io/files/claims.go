package files

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"
)

// claims views a tracker over all of a source's files, laid end to end, as one
// over the current file. It also makes claims safe to repeat.
type claims struct {
	tracker sdf.RTracker
	last    int64 // the highest position claimed
	stopped bool

	base, size int64 // of the current file
}

func newClaims(tracker sdf.RTracker) *claims {
	c := &claims{tracker: tracker}
	c.last = c.restriction().Start - 1
	return c
}

func (c *claims) restriction() offsetrange.Restriction {
	return c.tracker.GetRestriction().(offsetrange.Restriction)
}

func (c *claims) claimPosition(position int64) bool {
	if position > c.last && !c.stopped {
		if c.tracker.TryClaim(position) {
			c.last = position
		} else {
			c.stopped = true
		}
	}
	return position <= c.last || position < c.restriction().End
}

func (c *claims) claim(offset int64) bool {
	// A claim past the file's end takes the rest of it, so that End stays put.
	return c.claimPosition(c.base+min(offset, c.size-1)) && offset < c.size
}

func (c *claims) end() int64 { return min(c.restriction().End-c.base, c.size) }
