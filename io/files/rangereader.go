package files

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/vfs"
)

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

func (r *rangeReader) decompressed() (io.ReadCloser, error) {
	head, raw, err := peek(r, compression.MagicSize)
	if err != nil {
		return nil, err
	}
	return decompress(head, raw, r.file)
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
