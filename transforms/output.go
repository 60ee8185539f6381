package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/datum"
	"github.com/sheaf/sheaf/transforms/internal/format"
)

func init() { batch.RegisterMap[*chunkEncoder]() }

// An Output is where [GatherTo] writes: a [FileOutput] or a [TableOutput].
type Output interface {
	write(s beam.Scope, from *kiji.Table, g AnyGatherer, opts GatherOptions) error
}

// GatherTo is [Gather] followed by a write of the pairs.
func GatherTo(s beam.Scope, t *kiji.Table, g AnyGatherer, to Output, opts GatherOptions) error {
	if to == nil {
		return errors.New("a gatherer needs an output")
	}
	return to.write(s.Scope("transforms.GatherTo"), t, g, opts)
}

// A FileOutput is one file, a folder of parts, or standard output. Files appear
// whole or not at all. A folder has part-r-NNNNN for each reducer, in key order,
// or else part-m-NNNNN files in no order, and then _SUCCESS.
type FileOutput struct {
	// Path is as for [files.Write]. A MapFile is always a folder.
	Path string
	// Format is one of:
	//
	//	text    key, separator and value on a line, as Hadoop prints them
	//	seq     SequenceFile
	//	map     MapFile; it implies the reducer Identity if there is none
	//	avro    Avro container of the keys alone
	//	avrokv  Avro container of KeyValuePair records
	//	jsonl   {"key":...,"value":...} on a line
	//	csv     a header, then a column for each side or each field of a struct
	//
	// The default is the one that the path's extension names, or else text.
	//
	// In CSV, an apostrophe precedes text that a spreadsheet would run as a
	// formula, unless [GatherOptions.Params] has "csv.exact" set to true.
	Format string
	// Separator is that of text. The default is a tab.
	Separator string
	// In SequenceFiles and Avro files, Compression is the codec of the blocks, and
	// may also be "snappy" or "deflate".
	files.WriteOptions
}

var extensionFormats = map[string]string{
	".seq": format.Seq, ".avro": format.AvroKV, ".jsonl": format.JSONLines, ".ndjson": format.JSONLines,
	".json": format.JSONLines, ".csv": format.CSV,
}

func (o FileOutput) write(s beam.Scope, from *kiji.Table, g AnyGatherer, opts GatherOptions) error {
	o.Format = cmp.Or(o.Format, extensionFormats[files.Extension(o.Path)], format.Text)
	if o.Format == format.Map {
		if o.Folder = true; opts.Reducer.reducer == nil {
			opts.Reducer, opts.Combiner = Identity, Reduction{}
		}
	}
	exact, err := o.takeExact(&opts)
	if err != nil {
		return err
	}
	all, err := bindJob(from, g, opts)
	if err != nil {
		return err
	}
	f, err := format.New(o.Format, all.output(), o.Compression, o.Separator)
	if err != nil {
		return err
	}
	f.Exact = exact
	folder := o.Folder || o.Path != "" && !staging.IsOneFile(o.Path)
	if err := o.check(folder, all); err != nil {
		return err
	}
	if folder && all.reducer != nil {
		return o.writeParts(s, from, all, f)
	}
	pairs, err := all.pairs(s, from)
	if err != nil {
		return err
	}
	chunks, err := batch.Map(s.Scope("Encode"), pairs, &chunkEncoder{Format: f}, counterGroup, nil)
	if err != nil {
		return err
	}
	o.Compression = f.Compression
	return files.Write(s, chunks, o.Path, files.Framing{Header: f.Preamble, PartPrefix: "part-m-", Extension: f.Extension}, o.WriteOptions)
}

// takeExact removes the parameter of CSV output from opts, and returns its value.
func (o FileOutput) takeExact(opts *GatherOptions) (exact bool, err error) {
	const name = "csv.exact"
	text, given := opts.Params[name]
	if !given || o.Format != format.CSV {
		return false, nil
	}
	opts.Params = maps.Clone(opts.Params)
	delete(opts.Params, name)
	if err := datum.Parse(text, &exact); err != nil {
		return false, fmt.Errorf("the parameter %s: %w", name, err)
	}
	return exact, nil
}

func (o FileOutput) check(folder bool, all *steps) error {
	blocks := slices.Contains([]string{format.Seq, format.Avro, format.AvroKV}, o.Format)
	if compressed := !strings.EqualFold(path.Ext(o.Path), files.Extension(o.Path)); blocks && compressed && !folder && o.Path != "" {
		return fmt.Errorf("%s: %s files are compressed within; drop the last extension, and choose a codec", o.Path, o.Format)
	}
	if o.Format == format.Avro && all.output().Value.Schema.Type != avro.Null {
		all.note("The format avro holds only the keys; avrokv would hold the values too.")
	}
	return nil
}

func (o FileOutput) writeParts(s beam.Scope, from *kiji.Table, all *steps, f *format.Format) error {
	if _, err := compression.NewCompressor(f.Compression); err != nil {
		return err
	}
	to, err := staging.NewDestination(context.Background(), o.Path, staging.Options{Overwrite: o.Overwrite, Folder: true})
	if err != nil {
		return err
	}
	_, staged, err := all.reduce(s, from, &partFolder{To: to, Format: f})
	if err != nil {
		return err
	}
	return staging.Commit(s, staged, to)
}

type chunkEncoder struct {
	Format *format.Format

	encode format.Encoder
}

func (e *chunkEncoder) Open(context.Context, *batch.Output[[]byte]) (err error) {
	e.encode, err = e.Format.Encoder()
	return err
}

func (e *chunkEncoder) Map(_ context.Context, pairs []byte, out *batch.Output[[]byte]) error {
	chunk, count, err := e.encode(pairs)
	if err != nil {
		return err
	}
	out.Add(CounterPairsWritten, int64(count))
	return out.Emit(chunk)
}
