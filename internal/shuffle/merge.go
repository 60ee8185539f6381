package shuffle

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/kv"
)

// A Merger merges runs that are each in key order.
type Merger struct {
	keys  Order
	limit int

	held    []*cursor // the runs in memory
	size    int
	spilled []*spill
	err     error
}

// MergeBuffer is the size in bytes past which a part is merged on a worker's disk.
// Only tests change it.
var MergeBuffer = 128 << 20

// Merge takes the runs of one part from the runner, on Beam's goroutine. The
// Merger must be closed.
func Merge(ctx context.Context, keys Order, next func(*[]byte) bool) (*Merger, error) {
	m := &Merger{keys: keys, limit: MergeBuffer}
	if job.Serial(ctx) {
		m.limit = math.MaxInt // The runner holds the runs in memory anyway.
	}
	for run := []byte(nil); next(&run); run = nil {
		if err := m.add(run); err != nil {
			return nil, errors.Join(err, m.Close())
		}
	}
	return m, nil
}

// add includes a run, which must not change afterwards.
func (m *Merger) add(run []byte) error {
	m.held = append(m.held, &cursor{rest: run})
	if m.size += len(run); m.size <= m.limit {
		return nil
	}
	file, err := writeSpill(m.newHeap(m.held))
	m.held, m.size = nil, 0
	if err == nil {
		m.spilled = append(m.spilled, file)
	}
	return err
}

// Groups yields each key, in order, with its values. It may be called once.
// Check [Merger.Close] afterwards.
func (m *Merger) Groups() Groups {
	return func(yield func([]byte, Values) bool) {
		for _, file := range m.spilled {
			m.held = append(m.held, &cursor{file: file})
		}
		var (
			h     = m.newHeap(m.held)
			key   []byte
			taken bool // the reader has had the top cursor's value
		)
		m.held = nil
		values := func(yield func([]byte) bool) {
			for {
				if taken {
					h.advance()
				}
				taken = len(h.cursors) > 0 && bytes.Equal(h.cursors[0].key, key)
				if !taken || !yield(h.cursors[0].value) {
					return
				}
			}
		}
		for len(h.cursors) > 0 {
			key = append(key[:0], h.cursors[0].key...)
			if !yield(key, values) {
				return
			}
			values(func([]byte) bool { return true }) // those that the reader left
		}
	}
}

// Close removes the temporary files, and returns any error in reading them.
func (m *Merger) Close() error {
	for _, file := range m.spilled {
		m.err = errors.Join(m.err, file.close())
	}
	m.spilled = nil
	return m.err
}

// A cursor is at one pair of a run.
type cursor struct {
	rank             uint64
	key, value, rest []byte
	file             *spill // the source of more pairs, if any
}

// A heap has the cursor with the least key first.
type heap struct {
	*Merger
	cursors []*cursor
}

func (m *Merger) newHeap(runs []*cursor) *heap {
	h := &heap{Merger: m}
	for _, c := range runs {
		if h.step(c) {
			h.cursors = append(h.cursors, c)
		}
	}
	for i := len(h.cursors)/2 - 1; i >= 0; i-- {
		h.sink(i)
	}
	return h
}

// step moves c to its next pair, and reports whether there is one.
func (h *heap) step(c *cursor) bool {
	if len(c.rest) == 0 && c.file != nil {
		var err error
		c.rest, err = c.file.next()
		h.err = errors.Join(h.err, err)
	}
	if len(c.rest) == 0 {
		return false
	}
	c.key, c.value, c.rest = kv.Cut(c.rest)
	c.rank = h.keys.Rank(c.key, 0)
	return true
}

// advance moves past the least pair.
func (h *heap) advance() {
	if !h.step(h.cursors[0]) {
		last := len(h.cursors) - 1
		h.cursors[0], h.cursors = h.cursors[last], h.cursors[:last]
	}
	h.sink(0)
}

func (h *heap) less(a, b *cursor) bool {
	if a.rank != b.rank {
		return a.rank < b.rank
	}
	return !bytes.Equal(a.key, b.key) && h.keys.Compare(a.key, b.key) < 0
}

func (h *heap) sink(i int) {
	cursors := h.cursors
	for child := 2*i + 1; child < len(cursors); i, child = child, 2*child+1 {
		if child+1 < len(cursors) && h.less(cursors[child+1], cursors[child]) {
			child++
		}
		if !h.less(cursors[child], cursors[i]) {
			return
		}
		cursors[i], cursors[child] = cursors[child], cursors[i]
	}
}
