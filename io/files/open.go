package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/readahead"
	"github.com/sheaf/sheaf/internal/vfs"
)

// Open returns a file's whole contents, decompressed. It is for headers and
// small side files; [Read] is the way to read data in a pipeline.
func Open(ctx context.Context, file File) (io.ReadCloser, error) {
	r, err := newRangeReader(ctx, file, 0)
	if err != nil {
		return nil, err
	}
	return decompress(r)
}

// OpenText is Open for text. It drops a byte order mark, and turns the UTF-16
// that one announces into UTF-8.
func OpenText(ctx context.Context, file File) (io.ReadCloser, error) {
	r, err := Open(ctx, file)
	if err != nil {
		return nil, err
	}
	return decodeText(r)
}

type readCloser struct {
	io.Reader
	io.Closer
}

// peek returns up to n first bytes of r, and a reader that still has them.
func peek(r io.ReadCloser, n int) ([]byte, io.ReadCloser, error) {
	head := make([]byte, n)
	n, err := readFull(r, head)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, errors.Join(err, r.Close())
	}
	return head[:n], readCloser{io.MultiReader(bytes.NewReader(head[:n]), r), r}, nil
}

// readFull is io.ReadFull, but passes io.EOF on as it is, so that the end of the
// data is never confused with an io.ErrUnexpectedEOF from a broken source.
func readFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

func decompress(raw *rangeReader) (io.ReadCloser, error) {
	head, r, err := peek(raw, compression.MagicSize)
	codec := compression.Detect(head)
	if codec == nil {
		return r, err
	}
	if r, err = codec.NewReader(r); err != nil || raw.file.Size <= smallFile {
		return r, err
	}
	return readahead.New(r), nil
}

var utf8BOM = []byte("\ufeff")

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

func decodeText(raw io.ReadCloser) (io.ReadCloser, error) {
	head, r, err := peek(raw, len(utf8BOM))
	if !isUTF16(head) && !bytes.Equal(head, utf8BOM) {
		return r, err
	}
	return readCloser{transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop)), r}, nil
}

// A rangeReader reads a file from an offset to its end, as a series of bounded
// requests, so that a reader which stops early has fetched little beyond.
type rangeReader struct {
	ctx    context.Context
	system vfs.FileSystem
	file   File
	offset int64
	// The bytes in [start, end) will be wanted, and count as progress.
	start, end int64

	step int64 // the length of the next request outside [start, end)
	part io.ReadCloser
	left int64 // in part
}

const firstStep = 1 << 10

func newRangeReader(ctx context.Context, file File, offset int64) (*rangeReader, error) {
	system, err := vfs.Of(file.Path)
	return &rangeReader{ctx: ctx, system: system, file: file, offset: offset, step: firstStep}, err
}

func (r *rangeReader) Read(p []byte) (n int, err error) {
	if r.offset >= r.file.Size {
		return 0, io.EOF
	}
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if r.part == nil {
		if err := r.request(); err != nil {
			return 0, err
		}
	}
	n, err = r.part.Read(p[:min(int64(len(p)), r.left)])
	if wanted := min(r.offset+int64(n), r.end) - max(r.offset, r.start); wanted > 0 {
		job.Progress.Bytes.Add(wanted)
	}
	r.offset += int64(n)
	r.left -= int64(n)
	switch {
	case r.left == 0:
		return n, r.Close()
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("the read stopped at byte %d of %d", r.offset, r.file.Size)
	}
	return n, err
}

func (r *rangeReader) request() (err error) {
	r.left = r.step
	if r.offset >= r.start-1 && r.offset < r.end {
		r.left += r.end - r.offset
	} else {
		r.step = min(4*r.step, 64<<20)
	}
	r.left = min(r.left, r.file.Size-r.offset)
	r.part, err = r.system.Open(r.ctx, r.file, r.offset, r.left)
	if err != nil {
		r.part = nil
	}
	return err
}

func (r *rangeReader) Close() error {
	if r.part == nil {
		return nil
	}
	part := r.part
	r.part = nil
	return part.Close()
}
