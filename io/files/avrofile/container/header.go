// Package container reads and writes Avro container files without a pipeline.
// It deals in binary Avro: encode and decode records with any Avro library.
//
//	header   "Obj" 1, metadata (a map of bytes), 16 sync bytes
//	block    count, size (both zigzag varints), compressed records, the sync bytes
package container

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/window"
)

// Magic is how every Avro container file begins.
const Magic = "Obj\x01"

// ErrCorrupt is wrapped by every error about a damaged file.
var ErrCorrupt = window.ErrCorrupt

// Codec is Avro's name for a compression format. The empty Codec is Null.
type Codec string

// The codecs of the Avro specification.
const (
	Null    Codec = "null"
	Deflate Codec = "deflate"
	Snappy  Codec = "snappy"
	Zstd    Codec = "zstandard"
	Bzip2   Codec = "bzip2"
	XZ      Codec = "xz"
)

var codecs = map[Codec]press.Codec{
	Null: press.None, Deflate: press.RawDeflate, Snappy: press.AvroSnappy,
	Zstd: press.Zstd, Bzip2: press.Bzip2, XZ: press.XZ,
}

const schemaKey, codecKey = "avro.schema", "avro.codec"

// Header describes a container file.
type Header struct {
	// Schema is the records' schema, as JSON.
	Schema string
	Codec  Codec
	// Metadata holds the entries other than the schema and the codec.
	Metadata map[string][]byte
	// Sync is the file's marker. A writer picks one at random if it is zero.
	Sync [16]byte
}

// KeyValueSchema returns the schema that Hadoop's AvroKeyValueOutputFormat
// gives to pairs with these two schemas. Such a record's bytes are the key's
// followed by the value's.
func KeyValueSchema(key, value string) string {
	return `{"type":"record","name":"KeyValuePair","namespace":"org.apache.avro.mapreduce","fields":[` +
		`{"name":"key","type":` + key + `},{"name":"value","type":` + value + `}]}`
}

func (h *Header) normalize() error {
	if h.Codec == "" {
		h.Codec = Null
	}
	if _, known := codecs[h.Codec]; !known {
		names := strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(codecs))), "[]")
		return fmt.Errorf("the Avro codec %q is not supported: only %s are", h.Codec, names)
	}
	if h.Schema == "" {
		return errors.New("an Avro container file needs a schema")
	}
	return nil
}

func appendSized[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}

func (h *Header) encode() []byte {
	entries := map[string][]byte{}
	maps.Copy(entries, h.Metadata)
	entries[schemaKey], entries[codecKey] = []byte(h.Schema), []byte(h.Codec)
	b := binary.AppendVarint([]byte(Magic), int64(len(entries)))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		b = appendSized(appendSized(b, key), entries[key])
	}
	return append(append(b, 0), h.Sync[:]...)
}

func readHeader(w *window.Window) (h Header, err error) {
	start, err := w.Peek(len(Magic))
	switch {
	case err != nil:
		return h, err
	case len(start) == 0:
		return h, errors.New("not an Avro container file: it is empty")
	case len(start) < len(Magic) || string(start[:len(Magic)]) != Magic:
		return h, errors.New(`not an Avro container file: it does not begin with "Obj" and version 1`)
	}
	w.Take(len(Magic))
	if h.Metadata, err = readMetadata(w); err != nil {
		return h, err
	}
	h.Schema, h.Codec = string(h.Metadata[schemaKey]), Codec(h.Metadata[codecKey])
	delete(h.Metadata, schemaKey)
	delete(h.Metadata, codecKey)
	sync, err := w.Read(syncSize, "the header")
	if err != nil {
		return h, err
	}
	h.Sync = [syncSize]byte(sync)
	return h, h.normalize()
}

func readMetadata(w *window.Window) (map[string][]byte, error) {
	entries := map[string][]byte{}
	for {
		count, err := w.Number(binary.Varint, "the header")
		if err == nil && count < 0 { // then the entries' size in bytes follows
			count = -count
			_, err = w.Number(binary.Varint, "the header")
		}
		if err != nil || count == 0 {
			return entries, err
		}
		for range count {
			key, err := w.Sized(binary.Varint, "the header")
			if err != nil {
				return nil, err
			}
			if entries[string(key)], err = w.Sized(binary.Varint, "the header"); err != nil {
				return nil, err
			}
		}
	}
}
