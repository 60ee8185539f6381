package compression

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// A decoder decompresses one source after another.
type decoder interface {
	io.Reader
	Reset(source io.Reader) error
}

// afresh makes decoders of a library that has no Reset.
func afresh(open func(io.Reader) (io.Reader, error)) func() decoder {
	return func() decoder { return &freshDecoder{open: open} }
}

type freshDecoder struct {
	io.Reader
	open func(io.Reader) (io.Reader, error)
}

func (d *freshDecoder) Reset(source io.Reader) (err error) {
	d.Reader, err = d.open(source)
	return err
}

// A decoding is kept for the next file, since making one costs more than
// decompressing a small file does.
type decoding struct {
	decoder
	buffered *bufio.Reader
}

// NewReader decompresses all the streams in source, and closes it when it is
// closed. Its errors say how many whole lines came out before the damage.
func (c *Codec) NewReader(source io.ReadCloser) (io.ReadCloser, error) {
	d, ok := c.idle.Get().(*decoding)
	if !ok {
		d = &decoding{decoder: c.newDecoder(), buffered: bufio.NewReaderSize(nil, 64<<10)}
	}
	r := &reader{codec: c, source: &watched{ReadCloser: source}, stream: d}
	d.buffered.Reset(r.source)
	if err := d.Reset(d.buffered); err != nil {
		return nil, errors.Join(r.explain(err), source.Close())
	}
	return r, nil
}

type reader struct {
	codec  *Codec
	source *watched
	stream *decoding // nil once closed
	lines  int
}

func (r *reader) Read(p []byte) (int, error) {
	if r.stream == nil {
		return 0, os.ErrClosed
	}
	n, err := r.stream.Read(p)
	r.lines += bytes.Count(p[:n], []byte{'\n'})
	if err != nil && (err != io.EOF || !r.source.endsWith(r.codec.trailer)) { //nolint:errorlint // Readers return io.EOF bare.
		err = r.explain(err)
	}
	return n, err
}

func (r *reader) explain(err error) error {
	switch {
	case r.source.failure() != nil:
		return r.source.failure()
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return fmt.Errorf("the %s data ends early, after line %d", r.codec.Name, r.lines)
	}
	return fmt.Errorf("the %s data is corrupt after line %d (%s)", r.codec.Name, r.lines, err.Error())
}

func (r *reader) Close() error {
	if r.stream == nil {
		return os.ErrClosed
	}
	// zstd's goroutines stop only when it is given another source.
	_ = r.stream.Reset(new(bytes.Buffer))
	r.codec.idle.Put(r.stream)
	r.stream = nil
	return r.source.Close()
}
