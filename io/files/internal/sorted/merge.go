package sorted

import (
	"container/heap"
	"context"
	"errors"
	"io"
	"os"

	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

// memoryLimit is how many bytes of a part are held before they go to a temporary file.
const memoryLimit = 512 << 20

// A merger merges sorted runs of any total size.
type merger struct {
	compare func(a, b seq.Record) int
	limit   int

	cursors []*cursor // a heap, while merging
	size    int
	spills  []*os.File
}

// A cursor is a position in a run, which goes on in more if that is not nil.
type cursor struct {
	head seq.Record
	rest seq.Batch
	more *seq.Reader
}

func (c *cursor) advance() (ok bool, err error) {
	for c.rest.Count == 0 {
		if c.more == nil {
			return false, nil
		}
		chunk, err := c.more.Next()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err == nil {
			c.rest, err = chunk.Decode()
		}
		if err != nil {
			return false, err
		}
	}
	c.head, c.rest = c.rest.Cut()
	return true, nil
}

func (m *merger) Len() int           { return len(m.cursors) }
func (m *merger) Less(i, j int) bool { return m.compare(m.cursors[i].head, m.cursors[j].head) < 0 }
func (m *merger) Swap(i, j int)      { m.cursors[i], m.cursors[j] = m.cursors[j], m.cursors[i] }
func (m *merger) Push(c any)         { m.cursors = append(m.cursors, c.(*cursor)) }
func (m *merger) Pop() any           { m.cursors = m.cursors[:len(m.cursors)-1]; return nil }

func (m *merger) include(c *cursor) error {
	ok, err := c.advance()
	if ok {
		heap.Push(m, c)
	}
	return err
}

func (m *merger) add(ctx context.Context, run seq.Batch) error {
	if m.size > m.limit {
		if err := m.spill(ctx); err != nil {
			return err
		}
	}
	m.size += len(run.Data)
	return m.include(&cursor{rest: run})
}

func (m *merger) spill(ctx context.Context) error {
	file, err := os.CreateTemp("", "sheaf-sort-")
	if err != nil {
		return err
	}
	// Where an open file can lose its name, not even a killed job leaves it behind.
	_ = os.Remove(file.Name())
	m.spills = append(m.spills, file)
	// Nothing reads the classes of this file.
	w, err := seq.NewWriter(file, seq.Header{KeyClass: writable.Bytes, ValueClass: writable.Bytes, Codec: seq.Snappy})
	if err != nil {
		return err
	}
	return m.drain(ctx, w)
}

// finish writes every record to w, and closes it.
func (m *merger) finish(ctx context.Context, w recordWriter) error {
	for _, file := range m.spills {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		r, err := seq.NewReader(file, -1)
		if err == nil {
			err = m.include(&cursor{more: r})
		}
		if err != nil {
			return err
		}
	}
	return m.drain(ctx, w)
}

func (m *merger) drain(ctx context.Context, w recordWriter) error {
	for n := 0; len(m.cursors) > 0; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		c := m.cursors[0]
		if err := w.Append(c.head.Key, c.head.Value); err != nil {
			return err
		}
		switch ok, err := c.advance(); {
		case err != nil:
			return err
		case ok:
			heap.Fix(m, 0)
		default:
			heap.Pop(m)
		}
	}
	m.cursors, m.size = nil, 0
	return w.Close()
}

func (m *merger) discard() {
	for _, file := range m.spills {
		_, _ = file.Close(), os.Remove(file.Name())
	}
}
