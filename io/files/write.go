package files

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files/internal/compression"
)

func init() {
	travel.Register[shardFn]()
	batch.RegisterMap[*compressor]()
}

// Framing is what a format puts around its chunks. A file is Header, any of the
// chunks in any order with Separator between them, and Footer.
type Framing struct {
	Header, Separator, Footer []byte
	// PartPrefix ("part-" by default, or "part-m-") and Extension (such as ".nt")
	// surround the number of a part file.
	PartPrefix, Extension string
}

// Write writes a bounded PCollection of []byte chunks, each a run of whole
// encoded records. Empty input gives a file with only the header and footer.
//
// A path for which [IsOneFile] holds is one file. Any other is a folder of part
// files, with _SUCCESS written last. Either appears whole or not at all, also
// when bundles are retried. An empty path is standard output.
//
// Without compression, a chunk is written before its emit returns, and is not kept.
func Write(s beam.Scope, chunks beam.PCollection, path string, framing Framing, opts WriteOptions) (err error) {
	if err := batch.Expect[[]byte](chunks); err != nil {
		return err
	}
	s = s.Scope("files.Write")
	chunks = batch.Global(s, chunks)
	if codec := compression.OfName(path); codec != nil && !opts.Folder {
		opts.Compression = cmp.Or(opts.Compression, codec.Name)
	}
	if opts.Compression != "" {
		if chunks, err = compress(s, chunks, &framing, opts.Compression); err != nil {
			return err
		}
	}
	if path == "" {
		writeStandardOutput(s, chunks, framing)
		return nil
	}
	to, err := NewDestination(context.Background(), path, opts)
	if err != nil {
		return err
	}
	shards := beam.ParDo(s, &shardFn{To: to, Framing: framing}, chunks)
	return commit(s, shards, &commitFn{To: to, Framing: &framing})
}

// compress makes each chunk, and each piece of the framing, a stream of its own.
func compress(s beam.Scope, chunks beam.PCollection, framing *Framing, name string) (beam.PCollection, error) {
	codec, err := compression.ForWriting(name)
	if err != nil {
		return chunks, err
	}
	framing.Extension += codec.Extension
	streams := compression.Compressor{Codec: codec}
	for _, piece := range []*[]byte{&framing.Header, &framing.Separator, &framing.Footer} {
		// Even an empty header is a stream, so that an empty file is a valid one.
		if len(*piece) > 0 || piece == &framing.Header {
			if *piece, err = streams.Compress(*piece); err != nil {
				return chunks, err
			}
		}
	}
	return batch.Map(s, chunks, &compressor{Name: name}, "files", nil)
}

type compressor struct {
	Name string

	streams compression.Compressor
}

func (c *compressor) Open(context.Context, *Results[[]byte]) (err error) {
	c.streams.Codec, err = compression.ForWriting(c.Name)
	return err
}

func (c *compressor) Map(_ context.Context, chunk []byte, out *Results[[]byte]) error {
	if len(chunk) == 0 {
		return nil
	}
	stream, err := c.streams.Compress(chunk)
	if err != nil {
		return err
	}
	return out.Emit(stream)
}

// A frame writes one file's framing around the chunks that it is given.
type frame struct {
	*Framing
	out     *bufio.Writer
	staged  *StagedWriter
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

func (f *frame) finish() (Staged, error) {
	if err := f.end(); err != nil {
		return Staged{}, err
	}
	return f.staged.Finish()
}

// shardFn stages one complete file for each bundle that has data.
type shardFn struct {
	To      Destination
	Framing Framing

	shard *frame
}

func (fn *shardFn) StartBundle(func(Staged)) { fn.shard = nil }

func (fn *shardFn) ProcessElement(ctx context.Context, chunk []byte, _ func(Staged)) error {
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

func (fn *shardFn) FinishBundle(ctx context.Context, emit func(Staged)) error {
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
