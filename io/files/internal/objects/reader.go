package objects

import (
	"context"
	"errors"
	"io"

	"github.com/sheaf/sheaf/internal/vfs"
)

// maxStalls bounds the requests in a row that may end without a byte.
const maxStalls = 4

// A reader reads the bytes in [offset, end) of one version of an object.
type reader struct {
	ctx         context.Context
	store       Store
	name        Name
	version     string
	offset, end int64

	body io.ReadCloser
}

func (r *reader) request() error {
	body, version, err := r.store.Read(r.ctx, r.name, r.offset, r.end-r.offset)
	if err != nil {
		// An object that has shrunk refuses the range.
		if now, statErr := r.store.Stat(r.ctx, r.name); statErr == nil && now.Version != r.version {
			return vfs.ErrChanged
		}
		return err
	}
	if version != r.version {
		_ = body.Close()
		return vfs.ErrChanged
	}
	r.body = body
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	for stalls := 1; r.offset < r.end; stalls++ {
		if r.body == nil {
			if err := r.request(); err != nil {
				return 0, err
			}
		}
		n, err := r.body.Read(p[:min(int64(len(p)), r.end-r.offset)])
		r.offset += int64(n)
		if err == nil {
			return n, nil
		}
		if r.offset == r.end && !errors.Is(err, io.EOF) {
			return n, err // a checksum that does not match
		}
		_ = r.Close()
		switch {
		case n > 0:
			return n, nil
		case stalls < maxStalls && r.ctx.Err() == nil:
		case errors.Is(err, io.EOF):
			return 0, io.ErrUnexpectedEOF
		default:
			return 0, err
		}
	}
	return 0, io.EOF
}

func (r *reader) Close() error {
	if r.body == nil {
		return nil
	}
	body := r.body
	r.body = nil
	return body.Close()
}
