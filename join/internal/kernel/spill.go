package kernel

import (
	"fmt"
	"iter"
	"os"
	"slices"
)

// Buffer holds one source's values for one key.
type Buffer interface {
	// Add stores a copy of value. All values are added before the first is read.
	Add(value []byte) error
	// All yields every value. It is called again for each pass, and a value need
	// only stay valid until the next is asked for.
	All() iter.Seq2[[]byte, error]
	// Close frees what the buffer holds.
	Close() error
}

// spillFile keeps blocks on disk. It is unlinked as soon as it is made, so not
// even a killed process leaves it behind.
type spillFile struct {
	dir    string
	file   *os.File
	linked bool // the system refused to unlink an open file
	size   int64
}

type extent struct {
	offset int64
	size   int
}

func (f *spillFile) write(b Block) (extent, error) {
	if f.file == nil {
		file, err := os.CreateTemp(f.dir, "sheaf-join-")
		if err != nil {
			return extent{}, fmt.Errorf("spilling to disk: %w", err)
		}
		f.file, f.linked = file, os.Remove(file.Name()) != nil
	}
	if _, err := f.file.Write(b); err != nil {
		return extent{}, fmt.Errorf("spilling to disk: %w", err)
	}
	f.size += int64(len(b))
	return extent{f.size - int64(len(b)), len(b)}, nil
}

func (f *spillFile) read(buf Block, e extent) (Block, error) {
	buf = slices.Grow(buf[:0], e.size)[:e.size]
	if _, err := f.file.ReadAt(buf, e.offset); err != nil {
		return nil, fmt.Errorf("reading spilled rows: %w", err)
	}
	return buf, nil
}

func (f *spillFile) close() {
	if f.file == nil {
		return
	}
	_ = f.file.Close() // nothing in it is needed any more
	if f.linked {
		_ = os.Remove(f.file.Name())
	}
	f.file = nil
}

// spillBuffer holds values in memory up to a limit, and the rest in a file
// that it does not own.
type spillBuffer struct {
	file    *spillFile
	limit   int
	extents []extent
	tail    builder
	page    Block
}

func (b *spillBuffer) Add(value []byte) error {
	b.tail.add(nil, value)
	if len(b.tail.buf) < b.limit {
		return nil
	}
	block := b.tail.take(Rows, 0)
	e, err := b.file.write(block)
	b.extents, b.tail.buf = append(b.extents, e), block[:headerSize]
	return err
}

func (b *spillBuffer) All() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		each := func(block Block) bool {
			for _, value := range block.All() {
				if !yield(value, nil) {
					return false
				}
			}
			return true
		}
		for _, e := range b.extents {
			var err error
			if b.page, err = b.file.read(b.page, e); err != nil {
				yield(nil, err)
				return
			}
			if !each(b.page) {
				return
			}
		}
		each(b.tail.buf)
	}
}

func (b *spillBuffer) Close() error { return nil }
