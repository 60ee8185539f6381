// Package mapfile writes Hadoop's MapFiles in Beam pipelines, and looks keys up
// in them. To read every entry, give the folder to [seqfile.Read].
package mapfile

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/internal/ranged"
	"github.com/sheaf/sheaf/io/files/internal/seqparts"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

// WriteOptions are the options of [Write].
type WriteOptions struct {
	// Parts is the number of MapFiles. The default is 1.
	Parts int
	// Codec compresses blocks of entries. The default is no compression.
	Codec seq.Codec
	// Metadata goes into the header of each data file.
	Metadata map[string]string
	// Overwrite is as in [files.WriteOptions].
	Overwrite bool
}

// Write writes a PCollection of [seqfile.Record] as a folder of MapFiles named
// part-r-NNNNN, in which Hadoop's MapFileOutputFormat.getEntry finds any key
// with HashPartitioner. The output appears whole or not at all.
func Write(s beam.Scope, records beam.PCollection, path string, key, value writable.Class, opts WriteOptions) error {
	s = s.Scope("mapfile.Write")
	batches, err := seqparts.Pack(s, "mapfile.Write", records)
	if err != nil {
		return err
	}
	return WriteBatches(s, batches, path, key, value, opts)
}

// WriteBatches is [Write] for a PCollection of [seqfile.Batch].
func WriteBatches(s beam.Scope, batches beam.PCollection, path string, key, value writable.Class, opts WriteOptions) error {
	if err := batch.Expect[seqfile.Batch](batches); err != nil {
		return fmt.Errorf("mapfile.WriteBatches: %w", err)
	}
	e, err := seq.NewEncoder(seq.Header{KeyClass: key, ValueClass: value, Codec: opts.Codec, Metadata: opts.Metadata})
	if err != nil {
		return err
	}
	output := seqparts.Output{Header: e.Header(), Parts: cmp.Or(opts.Parts, 1), MapFiles: true}
	return seqparts.Write(s.Scope("mapfile.WriteBatches"), batches, path, output, opts.Overwrite, "mapfile")
}

// A Reader looks keys up in MapFiles. It holds their indexes in memory, has
// nothing to close, and is not safe for concurrent use.
type Reader struct {
	key   *writable.Type
	parts []part
}

type part struct {
	*seq.MapReader
	path string
}

var partNumber = regexp.MustCompile(`^part-(?:r-)?([0-9]+)$`)

// Open opens one MapFile, or the folder of a job that wrote one for each
// partition of HashPartitioner. The Reader works until ctx is cancelled.
func Open(ctx context.Context, path string) (*Reader, error) {
	matched, err := files.Match(ctx, path)
	if err != nil {
		return nil, err
	}
	byPath := map[string]files.File{}
	for _, file := range matched {
		byPath[file.Path] = file
	}
	r := new(Reader)
	for _, data := range matched {
		if vfs.Base(data.Path) != seq.MapData {
			continue
		}
		p := part{path: vfs.Dir(data.Path)}
		index, ok := byPath[p.path+seq.MapIndex]
		if !ok {
			return nil, fmt.Errorf("%s: the MapFile has no index", p.path)
		}
		if p.MapReader, err = openPart(ctx, data, index); err != nil {
			return nil, fmt.Errorf("%s: %w", p.path, err)
		}
		r.parts = append(r.parts, p)
	}
	if len(r.parts) == 0 {
		return nil, fmt.Errorf("%s holds no MapFile, which is a folder with the files %s and %s", path, seq.MapData, seq.MapIndex)
	}
	first := r.Header()
	for i, p := range r.parts {
		if err := seqfile.Expect(p.Header(), first.KeyClass, first.ValueClass); err != nil {
			return nil, fmt.Errorf("%s: %w", p.path, err)
		}
		// With a part missing, every key would be sought in the wrong one.
		if len(r.parts) > 1 && numberOf(p.path) != i {
			return nil, fmt.Errorf("%s: these MapFiles are not all the parts of one job: part %d is missing", path, i)
		}
	}
	r.key, err = writable.LookupKey(first.KeyClass)
	return r, err
}

func numberOf(folder string) int {
	match := partNumber.FindStringSubmatch(vfs.Base(folder))
	if match == nil {
		return -1
	}
	n, _ := strconv.Atoi(match[1])
	return n
}

func openPart(ctx context.Context, dataFile, indexFile files.File) (*seq.MapReader, error) {
	data, err := seq.NewReader(ranged.At(ctx, dataFile), dataFile.Size)
	if err != nil {
		return nil, err
	}
	index, err := seq.NewReader(ranged.At(ctx, indexFile), indexFile.Size)
	if err != nil {
		return nil, fmt.Errorf("index: %w", err)
	}
	return seq.NewMapReader(data, index)
}

// Header returns the header of the first data file.
func (r *Reader) Header() seq.Header { return r.parts[0].Header() }

// Get returns the value of the first entry with this key. Both are serialized
// Writables.
func (r *Reader) Get(key []byte) (value []byte, found bool, err error) {
	if err := r.key.Check(key); err != nil {
		return nil, false, fmt.Errorf("the key is a %w", err)
	}
	p := r.parts[writable.Partition(r.key.Hash(key), len(r.parts))]
	if value, found, err = p.Get(key); err != nil {
		err = fmt.Errorf("%s: %w", p.path, err)
	}
	return value, found, err
}
