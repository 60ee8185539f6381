// Package readahead runs a slow reader, such as a decompressor, beside the code
// that consumes it.
package readahead

import "io"

const (
	blockSize = 256 << 10
	// blocks lets the source run on while its consumer waits for a core.
	blocks = 32
)

type block struct {
	data []byte
	err  error
}

type reader struct {
	source io.ReadCloser
	full   chan block
	empty  chan []byte
	held   []byte // the buffer behind current
	block         // what is left of the block being consumed
}

// New returns a reader that stays up to 8 MiB ahead in source. It must be
// closed, once, which waits for the read in progress and then closes source.
func New(source io.ReadCloser) io.ReadCloser {
	r := &reader{source: source, full: make(chan block, blocks), empty: make(chan []byte, blocks)}
	for range blocks {
		r.empty <- nil
	}
	go r.fill()
	return r
}

func (r *reader) fill() {
	defer close(r.full)
	for buffer := range r.empty {
		if buffer == nil {
			buffer = make([]byte, blockSize)
		}
		var b block
		for len(b.data) < blockSize && b.err == nil {
			var n int
			n, b.err = r.source.Read(buffer[len(b.data):blockSize])
			b.data = buffer[:len(b.data)+n]
		}
		if r.full <- b; b.err != nil {
			return
		}
	}
}

func (r *reader) Read(p []byte) (int, error) {
	if len(r.data) == 0 && r.err == nil {
		if r.held != nil {
			r.empty <- r.held
		}
		r.block = <-r.full
		r.held = r.data
	}
	if len(r.data) == 0 {
		return 0, r.err
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *reader) Close() error {
	close(r.empty)
	for range r.full { // until fill has stopped
	}
	return r.source.Close()
}
