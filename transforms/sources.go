package transforms

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/transforms/internal/datum"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

// A StoreSource is where a [Store] gets its entries: a [TextStore],
// [SeqFileStore], [AvroRecordStore], [AvroKeyValueStore] or [TableStore], or the
// result of [MapStore], [PCollectionStore] or [EmptyStore].
//
// Paths are files, folders and globs, as for [files.Match]. Where files repeat a
// key, its first entry wins.
type StoreSource interface {
	bind(ctx context.Context, spec *store.Spec) error
}

func matchFiles(ctx context.Context, spec *store.Spec, kind store.Kind, paths []string) (err error) {
	spec.Kind = kind
	spec.Files, err = files.Match(ctx, paths...)
	return err
}

// A TextStore cuts each line at its first delimiter. A line without one is a key
// with the zero value. Keys and values that are not strings are parsed as
// parameters are.
type TextStore struct {
	Paths []string
	// Delimiter is a tab by default.
	Delimiter string
}

func (s TextStore) bind(ctx context.Context, spec *store.Spec) error {
	spec.Delimiter = s.Delimiter
	return matchFiles(ctx, spec, store.Text, s.Paths)
}

// A SeqFileStore holds the pairs of SequenceFiles or MapFiles.
type SeqFileStore struct{ Paths []string }

func (s SeqFileStore) bind(ctx context.Context, spec *store.Spec) error {
	err := matchFiles(ctx, spec, store.SeqFile, s.Paths)
	isData := map[string]bool{}
	for _, f := range spec.Files {
		isData[f.Path] = vfs.Base(f.Path) == seq.MapData
	}
	// A MapFile's index is a SequenceFile too, but holds no entries.
	spec.Files = slices.DeleteFunc(spec.Files, func(f files.File) bool {
		return vfs.Base(f.Path) == seq.MapIndex && isData[vfs.Dir(f.Path)+seq.MapData]
	})
	return err
}

// An AvroRecordStore maps one field of each record in Avro files to the record.
type AvroRecordStore struct {
	Paths    []string
	KeyField string
	// ReaderSchema is optional. Without it each file is read as it was written.
	ReaderSchema string
}

func (s AvroRecordStore) bind(ctx context.Context, spec *store.Spec) error {
	if spec.KeyField, spec.ReaderSchema = s.KeyField, s.ReaderSchema; s.KeyField == "" {
		return errors.New("a store of Avro records needs a key field")
	}
	return matchFiles(ctx, spec, store.AvroRecord, s.Paths)
}

// An AvroKeyValueStore maps the field "key" of each record in Avro files to its
// field "value".
type AvroKeyValueStore struct {
	Paths []string
	// ReaderSchema is optional, and is that of the whole record.
	ReaderSchema string
}

func (s AvroKeyValueStore) bind(ctx context.Context, spec *store.Spec) error {
	spec.ReaderSchema = s.ReaderSchema
	return matchFiles(ctx, spec, store.AvroKeyValue, s.Paths)
}

// A TableStore maps the entity ids of a Kiji table to the newest values of one
// column, which it reads as they are asked for. The key is the id's one
// component, or a struct with a field for each.
type TableStore struct {
	// Table is a Kiji URI, and Column is "family:qualifier".
	Table, Column string
	// Store is the URL of the table's store: by default, that of the gathered table.
	Store string
	// MinTime and MaxTime are as in a [kiji.DataRequest].
	MinTime, MaxTime int64
	// CacheSize is the number of look-ups that each goroutine remembers, at least.
	// The default is 10,000, and 1 turns the cache off.
	CacheSize    int
	ReaderSchema string
}

func (s TableStore) bind(_ context.Context, spec *store.Spec) (err error) {
	spec.Kind, spec.Table, spec.Column, spec.ReaderSchema = store.Table, s.Table, s.Column, s.ReaderSchema
	spec.MinTime, spec.MaxTime, spec.CacheSize = s.MinTime, s.MaxTime, s.CacheSize
	spec.StoreURL, err = table.Resolve(cmp.Or(s.Store, spec.StoreURL))
	return err
}

// MapStore returns a source with the entries of m, which travel within the
// job's graph. Keep it small: Dataflow takes a graph of 10 MB.
func MapStore[K comparable, V any](m map[K]V) StoreSource { return mapStore[K, V](m) }

type mapStore[K comparable, V any] map[K]V

func (m mapStore[K, V]) bind(_ context.Context, spec *store.Spec) (err error) {
	spec.Kind = store.Memory
	if spec.Types, err = datum.PairOf[K, V](); err != nil {
		return err
	}
	keys, values := datum.NewCodec[K](spec.Types.Key), datum.NewCodec[V](spec.Types.Value)
	for k, v := range m {
		key, keyErr := keys.Append(nil, k)
		value, valueErr := values.Append(nil, v)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return err
		}
		spec.Pairs = kv.Append(spec.Pairs, key, value)
	}
	return nil
}

// EmptyStore returns a source with no entries, for a Store of any types.
func EmptyStore() StoreSource { return MapStore[Null, Null](nil) }

// PCollectionStore returns a source with the pairs of a bounded PCollection, as
// a side input. Their types must be the Store's, and a key must not have two
// different values.
//
// The direct runner holds all the main input of a step with a side input in
// memory. For a large table there, use a source that is a file.
func PCollectionStore(pairs beam.PCollection) StoreSource { return sideStore{pairs} }

type sideStore struct{ col beam.PCollection }

func (sideStore) bind(_ context.Context, spec *store.Spec) error {
	spec.Kind = store.Side
	return nil
}

// unconfigured is what Kiji's XML may bind a name to, to stand for no source.
type unconfigured struct{}

func (unconfigured) bind(context.Context, *store.Spec) error {
	return errors.New("it is bound to UnconfiguredKeyValueStore")
}
