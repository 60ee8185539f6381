package files

import (
	"context"

	"github.com/sheaf/sheaf/internal/batch"
)

const (
	// smallFile is the most bytes of files that are loaded whole, as one piece of work.
	smallFile = batch.TargetSize
	// unsharedRun is the most files in a piece of work if each has a batch of its
	// own. The pool would pause a piece that had more results waiting.
	unsharedRun = 6
)

// readSmall reads neighbouring small files on the calling goroutine.
func readSmall[B any](ctx context.Context, format Format[B], neighbours []File, out *Results[B]) error {
	flush := func(*Results[B]) error { return nil }
	if sharing, ok := format.(SharingFormat[B]); ok && len(neighbours) > 1 {
		format, flush = sharing.Share()
	}
	buffer := blockBuffers.Get().(*[smallFile]byte)
	defer blockBuffers.Put(buffer)
	for _, file := range neighbours {
		split := &Split[B]{File: file, ctx: ctx, loaded: buffer[:file.Size]}
		if err := load(ctx, file, split.loaded); err != nil {
			return inFile(file, err)
		}
		if err := split.readAtOnce(format, out); err != nil {
			return err
		}
	}
	return flush(out)
}

// load reads all of a file with one request.
func load(ctx context.Context, file File, contents []byte) error {
	r, err := newRangeReader(ctx, file, 0)
	if err != nil {
		return err
	}
	defer r.Close()
	r.end = file.Size
	_, err = readFull(r, contents)
	return err
}
