// Package window reads length-prefixed binary files through a sliding buffer.
// It checks every length against the file before allocating, finds sync
// markers, and hands out bytes without copying them.
package window

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/sheaf/sheaf/io/files/internal/press"
)

// ErrCorrupt is wrapped by every error about a file's contents.
var ErrCorrupt = errors.New("damaged file")

// Corrupt returns an error about the contents of a file at an offset.
func Corrupt(offset int64, format string, args ...any) error {
	return fmt.Errorf("%w at byte %d: %w", ErrCorrupt, offset, fmt.Errorf(format, args...))
}

// Reads start small, for headers and look-ups, and double up to maxRead.
const minRead, maxRead = 4 << 10, 1 << 20

// Window is a position in a file and the bytes read ahead of it.
type Window struct {
	r      io.Reader
	size   int64
	offset int64  // of buf[0]
	buf    []byte // never overwritten, so slices of it stay valid
	step   int
}

// New returns a Window on r, which is at the given offset of a file of the
// given size. The size is negative for a stream of unknown length.
func New(r io.Reader, offset, size int64) *Window {
	return &Window{r: r, offset: offset, size: size, step: minRead}
}

// Seek returns a Window at an offset of r, which must be an io.Seeker.
func Seek(r io.Reader, offset, size int64) (*Window, error) {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return nil, errors.New("reading part of a file needs one that can seek")
	}
	if size >= 0 {
		offset = min(offset, size)
	}
	_, err := seeker.Seek(offset, io.SeekStart)
	return New(r, offset, size), err
}

// Offset returns the position in the file.
func (w *Window) Offset() int64 { return w.offset }

// Bytes returns what has been read ahead.
func (w *Window) Bytes() []byte { return w.buf }

// Take moves past n bytes of Bytes and returns them, for the caller to keep.
func (w *Window) Take(n int) []byte {
	taken := w.buf[:n:n]
	w.buf, w.offset = w.buf[n:], w.offset+int64(n)
	return taken
}

// Peek reads ahead until Bytes holds n bytes or the rest of the file.
func (w *Window) Peek(n int) ([]byte, error) {
	for len(w.buf) < n {
		end := w.offset + int64(len(w.buf))
		if end == w.size {
			break
		}
		// A stream's lengths cannot be checked, so its buffer grows only as bytes arrive.
		more := max(w.step, len(w.buf))
		if w.size >= 0 {
			more = int(min(int64(max(w.step, n-len(w.buf))), w.size-end))
		}
		w.step = min(2*w.step, maxRead)
		grown := make([]byte, len(w.buf)+more)
		kept := copy(grown, w.buf)
		got, err := fill(w.r, grown[kept:])
		w.buf = grown[:kept+got]
		ended := err == io.EOF //nolint:errorlint // A wrapped io.EOF is a broken source, not the end.
		switch {
		case got == more && (err == nil || ended):
		case !ended:
			return nil, err
		case w.size < 0:
			w.size = end + int64(got)
		default:
			return nil, fmt.Errorf("the file shrank from %d bytes while it was read", w.size)
		}
	}
	return w.buf, nil
}

// fill is io.ReadFull, except that io.ErrUnexpectedEOF can only be r's own.
func fill(r io.Reader, b []byte) (n int, err error) {
	for n < len(b) && err == nil {
		var got int
		got, err = r.Read(b[n:])
		n += got
	}
	return n, err
}

// Need is Peek for bytes that must be there: what names them in the error.
func (w *Window) Need(n int64, what string) ([]byte, error) {
	switch {
	case n < 0:
		return nil, Corrupt(w.offset, "%s has a negative length", what)
	case w.size >= 0 && n > w.size-w.offset:
		return nil, Corrupt(w.offset, "the file is cut short: %s needs %d bytes, and %d are left", what, n, w.size-w.offset)
	case n > press.MaxBlock:
		return nil, fmt.Errorf("byte %d: %w", w.offset, press.ErrTooLarge)
	}
	b, err := w.Peek(int(n))
	if err == nil && int64(len(b)) < n {
		return w.Need(n, what) // the stream's size is known now
	}
	return b, err
}

// Read is Need and then Take.
func (w *Window) Read(n int64, what string) ([]byte, error) {
	if _, err := w.Need(n, what); err != nil {
		return nil, err
	}
	return w.Take(int(n)), nil
}

// Number reads a variable-length number with decode, which returns it and its
// length, or no length if the bytes are not a number.
func (w *Window) Number(decode func([]byte) (int64, int), what string) (int64, error) {
	const longest = 10
	b, err := w.Peek(longest)
	if err != nil {
		return 0, err
	}
	v, n := decode(b)
	switch {
	case n > 0:
		w.Take(n)
		return v, nil
	case len(b) < longest:
		return 0, Corrupt(w.offset, "the file is cut short in %s", what)
	}
	return 0, Corrupt(w.offset, "%s has a malformed length", what)
}

// Sized reads a Number and then that many bytes.
func (w *Window) Sized(decode func([]byte) (int64, int), what string) ([]byte, error) {
	n, err := w.Number(decode, what)
	if err != nil {
		return nil, err
	}
	return w.Read(n, what)
}

// Find moves to the next occurrence of marker. It reports false if none begins
// before the offset limit.
func (w *Window) Find(marker []byte, limit int64) (bool, error) {
	for w.offset < limit {
		b, err := w.Peek(len(marker))
		if err != nil || len(b) < len(marker) {
			return false, err
		}
		if i := bytes.Index(b, marker); i >= 0 {
			w.Take(i)
			return w.offset < limit, nil
		}
		w.Take(len(b) - len(marker) + 1)
	}
	return false, nil
}

// Decoded yields each chunk that next returns, decoded, until io.EOF or after
// the first error.
func Decoded[C, B any](next func() (C, error), decode func(C) (B, error)) iter.Seq2[B, error] {
	return func(yield func(B, error) bool) {
		for {
			chunk, err := next()
			if err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a broken source, not the end.
				return
			}
			var batch B
			if err == nil {
				batch, err = decode(chunk)
			}
			if !yield(batch, err) || err != nil {
				return
			}
		}
	}
}
