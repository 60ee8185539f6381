package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sheaf/sheaf/internal/batch"
)

// Results takes what a piece of a [Format]'s work produces: batches by Emit,
// counters by Add and Max, and bad records by Reject.
type Results[B any] = batch.Output[B]

// A Split is a [Format]'s share of one file: the records that begin in the byte
// range from Start to End. A runner may lower End while the split is being read.
//
// Text formats call [Split.Lines] or [Split.Blocks], and nothing else. A
// streaming parser calls [Split.Go] once, and opens the file within that work.
// A format with sync markers opens the file, claims each marker's offset, and
// passes what follows it to Go.
type Split[B any] struct {
	File  File
	Start int64

	ctx    context.Context
	claims *claims // nil if the split is the whole file
	loaded []byte  // the whole file as it is stored, if it is small
	run    func(work func(*Results[B]) error) error
}

// Whole reports whether the split is the whole file. Then Start is 0, every
// claim succeeds, and offsets count decompressed bytes.
func (s *Split[B]) Whole() bool { return s.claims == nil }

// Claim takes the records that begin at or before offset, and reports whether
// offset lies before End. Once it has returned false, End is final. Offsets must
// not decrease. It may not be called from within Go.
func (s *Split[B]) Claim(offset int64) bool { return s.Whole() || s.claims.claim(offset) }

// End returns the offset at which the split's range ends.
func (s *Split[B]) End() int64 {
	if s.Whole() {
		return s.File.Size
	}
	return s.claims.end()
}

// Open returns the file's contents from offset to the end of the file,
// decompressed. The reader is not buffered.
func (s *Split[B]) Open(offset int64) (io.ReadCloser, error) {
	if !s.Whole() {
		return s.openRaw(offset)
	}
	r, err := s.openWhole()
	if err != nil || offset == 0 {
		return r, err
	}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (s *Split[B]) openWhole() (io.ReadCloser, error) {
	if s.loaded != nil {
		return decompress(s.loaded, io.NopCloser(bytes.NewReader(s.loaded)), s.File)
	}
	raw, err := s.openRaw(0)
	if err != nil {
		return nil, err
	}
	return raw.decompressed()
}

func (s *Split[B]) openRaw(offset int64) (*rangeReader, error) {
	r, err := newRangeReader(s.ctx, s.File, offset)
	r.start, r.end = s.Start, s.End()
	return r, err
}

// OpenText returns the whole file as [OpenText] does.
func (s *Split[B]) OpenText() (io.ReadCloser, error) {
	r, err := s.Open(0)
	if err != nil {
		return nil, err
	}
	return decodeText(r)
}

// Go runs work on any core, maybe after the Format's Read has returned, and
// passes its results on in the order of the calls. Stop if it returns an error.
func (s *Split[B]) Go(work func(*Results[B]) error) error {
	err := s.run(func(out *Results[B]) error { return inFile(s.File, work(out)) })
	if err != nil {
		return placedError{err} // It may come from work on an earlier file.
	}
	return nil
}

// readAtOnce reads the split on the calling goroutine, which is one of the pool's.
func (s *Split[B]) readAtOnce(format Format[B], out *Results[B]) error {
	s.run = func(work func(*Results[B]) error) error { return work(out) }
	return inFile(s.File, format.Read(s.ctx, s))
}

// A placedError already says where it happened.
type placedError struct{ error }

func (e placedError) Unwrap() error { return e.error }

// inFile makes an error name its file, once.
func inFile(file File, err error) error {
	if placed, ok := errors.AsType[placedError](err); ok {
		return placed.error
	}
	if err == nil || strings.HasPrefix(err.Error(), file.Path+":") {
		return err
	}
	return fmt.Errorf("%s: %w", file.Path, err)
}
