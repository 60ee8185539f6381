package staging

import (
	"bufio"
	"context"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

func init() { travel.Register[shardFn]() }

// Framing is files.Framing.
type Framing struct {
	Header, Separator, Footer []byte
	PartPrefix, Extension     string
}

// Write stages a PCollection of []byte chunks in the global window, one file for
// each bundle, and commits them.
func Write(s beam.Scope, chunks beam.PCollection, to Destination, framing Framing) error {
	shards := beam.ParDo(s, &shardFn{To: to, Framing: framing}, chunks)
	return commit(s, shards, &commitFn{To: to, Framing: &framing})
}

// A frame writes one file's framing around the chunks that it is given.
type frame struct {
	*Framing
	out     *bufio.Writer
	staged  *Writer
	hasBody bool
}

func (f *frame) begin(w io.Writer) error {
	f.out = bufio.NewWriterSize(w, 32<<10)
	_, err := f.out.Write(f.Header)
	return err
}

func (f *frame) stage(ctx context.Context, to Destination) (err error) {
	if f.staged, err = to.Create(ctx, ""); err != nil {
		return err
	}
	return f.begin(f.staged)
}

// separate comes before each chunk.
func (f *frame) separate() (err error) {
	if f.hasBody {
		_, err = f.out.Write(f.Separator)
	}
	f.hasBody = true
	return err
}

func (f *frame) add(chunk []byte) error {
	err := f.separate()
	if err == nil {
		_, err = f.out.Write(chunk)
	}
	return err
}

func (f *frame) end() error {
	if _, err := f.out.Write(f.Footer); err != nil {
		return err
	}
	return f.out.Flush()
}

func (f *frame) finish() (File, error) {
	if err := f.end(); err != nil {
		return File{}, err
	}
	return f.staged.Finish()
}

// shardFn stages one complete file for each bundle that has data.
type shardFn struct {
	To      Destination
	Framing Framing

	shard *frame
}

func (fn *shardFn) StartBundle(func(File)) { fn.shard = nil }

func (fn *shardFn) ProcessElement(ctx context.Context, chunk []byte, _ func(File)) error {
	if len(chunk) == 0 {
		return nil
	}
	if fn.shard == nil {
		fn.shard = &frame{Framing: &fn.Framing}
		if err := fn.shard.stage(ctx, fn.To); err != nil {
			return job.Fail(ctx, err)
		}
	}
	return job.Fail(ctx, fn.shard.add(chunk))
}

func (fn *shardFn) FinishBundle(ctx context.Context, emit func(File)) error {
	if fn.shard == nil {
		return nil
	}
	staged, err := fn.shard.finish()
	if err != nil {
		return job.Fail(ctx, err)
	}
	emit(staged)
	return nil
}
