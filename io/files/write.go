package files

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/staging"
)

func init() { batch.RegisterMap[*compressor]() }

// WriteOptions are the options of every file sink.
type WriteOptions struct {
	// Overwrite replaces existing output, once the new output is whole. In a
	// folder it removes only part files and _SUCCESS.
	Overwrite bool
	// Compression is "gzip", "bzip2", "zstd" or "xz". The default is the one that
	// the path's extension names, or else none.
	Compression string
	// Folder makes the path a folder of part files, whatever its extension.
	Folder bool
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
// A path that ends in the extension of a format or a compression, such as .csv
// or .gz, is one file. Any other is a folder of part files, with _SUCCESS written
// last. Either appears whole or not at all, also when bundles are retried. An
// empty path is standard output.
//
// Without compression, a chunk is written before its emit returns, and is not kept.
func Write(s beam.Scope, chunks beam.PCollection, path string, framing Framing, opts WriteOptions) (err error) {
	if err := batch.Expect[[]byte](chunks); err != nil {
		return fmt.Errorf("files.Write: %w", err)
	}
	s = s.Scope("files.Write")
	chunks = batch.Global(s, chunks)
	if codec := compression.OfName(path); codec != nil && !opts.Folder {
		if opts.Compression != "" && !codec.IsNamed(opts.Compression) {
			return fmt.Errorf("%s is named as a %s file, but the compression is %s", path, codec.Name, opts.Compression)
		}
		opts.Compression = codec.Name
	}
	if opts.Compression != "" {
		if chunks, err = compress(s, chunks, &framing, opts.Compression); err != nil {
			return err
		}
	}
	if path == "" {
		staging.Print(s, chunks, staging.Framing(framing))
		return nil
	}
	to, err := staging.NewDestination(context.Background(), path, staging.Options{Overwrite: opts.Overwrite, Folder: opts.Folder})
	if err != nil {
		return err
	}
	return staging.Write(s, chunks, to, staging.Framing(framing))
}

// compress makes each chunk, and each piece of the framing, a stream of its own.
func compress(s beam.Scope, chunks beam.PCollection, framing *Framing, name string) (beam.PCollection, error) {
	streams, err := compression.NewCompressor(name)
	if err != nil {
		return chunks, err
	}
	framing.Extension += streams.Extension()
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

	streams *compression.Compressor
}

func (c *compressor) Open(context.Context, *Results[[]byte]) (err error) {
	c.streams, err = compression.NewCompressor(c.Name)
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
