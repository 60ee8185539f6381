// Package ranged connects the codecs of binary formats, which know only the
// interfaces of package io, with package files.
package ranged

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
)

// A Scanner cuts a file with sync markers into chunks of type C.
type Scanner[C any] interface {
	SetRange(start, end int64, claim func(position int64) bool) error
	Next() (C, error)
}

// Scan passes each chunk of a split to work, on any core.
func Scan[S Scanner[C], C, B any](split *files.Split[B], open func(file io.Reader, size int64) (S, error), work func(C, *files.Results[B]) error) error {
	file := &splitFile{open: split.Open}
	defer file.close()
	size := split.File.Size
	if split.Whole() {
		size = -1 // it may be compressed
	}
	scanner, err := open(file, size)
	if err == nil && !split.Whole() {
		err = scanner.SetRange(split.Start, split.End(), split.Claim)
	}
	for err == nil {
		var chunk C
		if chunk, err = scanner.Next(); err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a broken source, not the end.
			return nil
		} else if err == nil {
			err = split.Go(func(out *files.Results[B]) error { return work(chunk, out) })
		}
	}
	return err
}

// splitFile seeks by opening the file again.
type splitFile struct {
	open   func(offset int64) (io.ReadCloser, error)
	offset int64
	r      io.ReadCloser
}

func (f *splitFile) Read(p []byte) (int, error) {
	if f.r == nil {
		r, err := f.open(f.offset)
		if err != nil {
			return 0, err
		}
		f.r = r
	}
	return f.r.Read(p)
}

func (f *splitFile) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekStart {
		return 0, errors.ErrUnsupported
	}
	f.close()
	f.offset = offset
	return offset, nil
}

func (f *splitFile) close() {
	if f.r != nil {
		_ = f.r.Close() // nothing was written
		f.r = nil
	}
}

// Open reads the header of a whole file with open. Its errors name the file.
func Open[S any](ctx context.Context, file files.File, open func(file io.Reader, size int64) (S, error)) (scanner S, _ io.Closer, _ error) {
	r, err := files.Open(ctx, file)
	if err == nil {
		if scanner, err = open(r, -1); err != nil {
			_ = r.Close()
		}
	}
	if err != nil {
		return scanner, nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return scanner, r, nil
}

// At returns a file's raw bytes. Each read is one request to its file system,
// so there is nothing to close.
func At(ctx context.Context, file files.File) *io.SectionReader {
	return io.NewSectionReader(readerAt{ctx, file}, 0, file.Size)
}

type readerAt struct {
	ctx  context.Context
	file files.File
}

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	system, err := vfs.Of(r.file.Path)
	if err != nil {
		return 0, err
	}
	part, err := system.Open(r.ctx, r.file, offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	defer part.Close()
	return io.ReadFull(part, p)
}

// CheckOutput refuses a path such as out.seq.gz, which Hadoop could not read.
func CheckOutput(path string) error {
	if codec := compression.OfName(path); codec != nil {
		return fmt.Errorf("%s: this format is compressed inside the file; drop %s from the name and choose a codec", path, codec.Extension)
	}
	return nil
}
