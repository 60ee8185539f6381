package seq

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/sheaf/sheaf/io/files/writable"
)

// The two files in a MapFile's folder.
const (
	MapData  = "data"
	MapIndex = "index"
)

// indexInterval is the number of entries for each one in the index. Under
// block compression it is the least, as every block is indexed once.
const indexInterval = 128

// mapBlockSize keeps blocks small, since a look-up expands a whole one.
const mapBlockSize = 64 << 10

// MapWriter writes a MapFile to two streams, which it does not close.
type MapWriter struct {
	data, index *Writer
	key         *writable.Type
	last        []byte
	count       int64
	unindexed   int // entries since the last one in the index
}

// NewMapWriter returns a writer of a MapFile whose data has the header h.
func NewMapWriter(data, index io.Writer, h Header) (*MapWriter, error) {
	key, err := writable.LookupKey(h.KeyClass)
	if err != nil {
		return nil, err
	}
	w := &MapWriter{key: key}
	if w.data, err = NewWriter(data, h); err != nil {
		return nil, err
	}
	w.index, err = NewWriter(index, Header{KeyClass: h.KeyClass, ValueClass: writable.Long, Codec: Default})
	return w, err
}

// Append adds an entry. Its key may equal the last one but not precede it.
func (w *MapWriter) Append(key, value []byte) error {
	if err := w.key.Check(key); err != nil {
		return err
	}
	order := 1
	if w.count > 0 {
		order = w.key.Compare(key, w.last)
	}
	if order < 0 {
		this, _ := w.key.AppendJSON(nil, key)
		last, _ := w.key.AppendJSON(nil, w.last)
		return fmt.Errorf("MapFile keys must be in order, but %s comes after %s", this, last)
	}
	// Only a key's first entry is indexed, so that Hadoop's look-up finds it.
	pending := len(w.data.pending.records.Data)
	due := w.unindexed >= indexInterval && (!w.data.encoder.header.inBlocks() || pending == 0 || pending >= mapBlockSize)
	if w.count == 0 || due && order > 0 {
		indexed := bytes.Clone(key)
		w.data.cut()
		w.data.pending.written = func(offset int64) error { return w.index.Append(indexed, writable.AppendLong(nil, offset)) }
		w.unindexed = 0
	}
	w.last = append(w.last[:0], key...)
	w.count++
	w.unindexed++
	return w.data.Append(key, value)
}

// Close writes the entries that are still held back.
func (w *MapWriter) Close() error { return errors.Join(w.data.Close(), w.index.Close()) }

// MapReader looks keys up in a MapFile. It holds the index in memory and is
// not safe for concurrent use.
type MapReader struct {
	data    *Reader
	key     *writable.Type
	keys    [][]byte
	offsets []int64
}

// NewMapReader reads all of index. The file under data must be an io.Seeker.
func NewMapReader(data, index *Reader) (*MapReader, error) {
	key, err := writable.LookupKey(data.header.KeyClass)
	if err != nil {
		return nil, err
	}
	if index.header.KeyClass != key.Class || index.header.ValueClass != writable.Long {
		return nil, fmt.Errorf("%w: the index does not map %s to LongWritable", ErrCorrupt, key.Class.SimpleName())
	}
	r := &MapReader{data: data, key: key}
	for entry, err := range index.Records() {
		if err != nil {
			return nil, fmt.Errorf("index: %w", err)
		}
		offset, err := writable.Decode[int64](writable.Long, entry.Value)
		if err := errors.Join(err, key.Check(entry.Key)); err != nil {
			return nil, fmt.Errorf("%w: index: %w", ErrCorrupt, err)
		}
		if offset < data.headerEnd || data.size >= 0 && offset >= data.size {
			return nil, fmt.Errorf("%w: the index points to byte %d, outside the data", ErrCorrupt, offset)
		}
		r.keys, r.offsets = append(r.keys, entry.Key), append(r.offsets, offset)
	}
	return r, nil
}

// Header returns the header of the data file.
func (r *MapReader) Header() Header { return r.data.Header() }

// Get returns the value of the first entry with this key.
func (r *MapReader) Get(key []byte) (value []byte, found bool, err error) {
	if err := r.key.Check(key); err != nil {
		return nil, false, err
	}
	// Start below the key: Hadoop may have indexed a later one of equal entries.
	offset := r.data.headerEnd
	if i := sort.Search(len(r.keys), func(i int) bool { return r.key.Compare(r.keys[i], key) >= 0 }); i > 0 {
		offset = r.offsets[i-1]
	}
	if err := r.data.seek(offset); err != nil {
		return nil, false, err
	}
	for entry, err := range r.data.Records() {
		if err == nil {
			err = r.key.Check(entry.Key)
		}
		if err != nil {
			return nil, false, err
		}
		if order := r.key.Compare(entry.Key, key); order == 0 {
			return bytes.Clone(entry.Value), true, nil
		} else if order > 0 {
			break
		}
	}
	return nil, false, nil
}
