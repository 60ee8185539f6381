// Package seq reads and writes Hadoop's SequenceFiles and MapFiles without a
// pipeline. Keys and values are serialized Writables: see package writable.
//
// A SequenceFile is a header and then records, with sync markers between them:
//
//	header   "SEQ" 6, key class, value class, two flags, [codec class], metadata, sync
//	marker   int32 -1, the header's 16 sync bytes
//	record   int32 key+value length, int32 key length, key, value
//	block    marker, vint count, then key lengths, keys, value lengths and
//	         values, each as a vint size and a compressed stream
//
// Under record compression each value is a compressed stream; under block
// compression the file holds blocks instead of records. There is no footer, so
// a file cut exactly between two records cannot be told from a whole one.
//
// A MapFile is a folder of two SequenceFiles: data, in key order, and index,
// which maps some of the keys to offsets in data.
package seq

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/window"
	"github.com/sheaf/sheaf/io/files/writable"
)

// Magic is how every SequenceFile begins.
const Magic = "SEQ"

// ErrCorrupt is wrapped by every error about a damaged file.
var ErrCorrupt = window.ErrCorrupt

// The classes of Avro keys and values, which are plain binary Avro, and the
// metadata entries that hold their schemas.
const (
	AvroKey   writable.Class = "org.apache.avro.mapred.AvroKey"
	AvroValue writable.Class = "org.apache.avro.mapred.AvroValue"

	AvroKeySchema   = "avro.key.schema"
	AvroValueSchema = "avro.value.schema"
)

// Codec names a compression format. The empty Codec is no compression.
type Codec string

// Hadoop's codecs. Default and Deflate are both zlib.
const (
	Default Codec = "default"
	Deflate Codec = "deflate"
	Gzip    Codec = "gzip"
	Bzip2   Codec = "bzip2"
	Snappy  Codec = "snappy"
	LZ4     Codec = "lz4"
	Zstd    Codec = "zstd"
)

const codecPackage = "org.apache.hadoop.io.compress."

var codecs = map[Codec]struct {
	class string
	press.Codec
}{
	Default: {"DefaultCodec", press.Zlib},
	Deflate: {"DeflateCodec", press.Zlib},
	Gzip:    {"GzipCodec", press.Gzip},
	Bzip2:   {"BZip2Codec", press.Bzip2},
	Snappy:  {"SnappyCodec", press.HadoopSnappy},
	LZ4:     {"Lz4Codec", press.HadoopLZ4},
	Zstd:    {"ZStandardCodec", press.Zstd},
}

func codecNames() string {
	return strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(codecs))), "[]")
}

// Header describes a SequenceFile.
type Header struct {
	KeyClass, ValueClass writable.Class
	// Codec compresses blocks of records or, with PerRecord, each value alone.
	Codec     Codec
	PerRecord bool
	Metadata  map[string]string
	// Sync is the file's marker. A writer picks one at random if it is zero.
	Sync [16]byte
}

func (h *Header) inBlocks() bool { return h.Codec != "" && !h.PerRecord }

const markerSize = 20

func (h *Header) marker() []byte { return append([]byte{0xff, 0xff, 0xff, 0xff}, h.Sync[:]...) }

func (h *Header) validate() error {
	switch _, known := codecs[h.Codec]; {
	case h.KeyClass == "" || h.ValueClass == "":
		return errors.New("a SequenceFile needs a key class and a value class")
	case h.Codec != "" && !known:
		return fmt.Errorf("unknown SequenceFile codec %q: use one of %s", h.Codec, codecNames())
	case h.Codec == "" && h.PerRecord:
		return errors.New("compression per record needs a codec")
	case h.KeyClass == AvroKey && h.Metadata[AvroKeySchema] == "":
		return fmt.Errorf("an Avro key needs its schema in the metadata entry %s", AvroKeySchema)
	case h.ValueClass == AvroValue && h.Metadata[AvroValueSchema] == "":
		return fmt.Errorf("an Avro value needs its schema in the metadata entry %s", AvroValueSchema)
	}
	return nil
}

func (h *Header) encode() []byte {
	b := append([]byte(Magic), 6)
	b = writable.AppendText(writable.AppendText(b, h.KeyClass), h.ValueClass)
	b = writable.AppendBoolean(writable.AppendBoolean(b, h.Codec != ""), h.inBlocks())
	if h.Codec != "" {
		b = writable.AppendText(b, codecPackage+codecs[h.Codec].class)
	}
	b = writable.AppendInt(b, int32(len(h.Metadata)))
	for _, key := range slices.Sorted(maps.Keys(h.Metadata)) {
		b = writable.AppendText(writable.AppendText(b, key), h.Metadata[key])
	}
	return append(b, h.Sync[:]...)
}

func readHeader(w *window.Window) (h Header, err error) {
	start, err := w.Peek(len(Magic) + 1)
	switch {
	case err != nil:
		return h, err
	case len(start) == 0:
		return h, errors.New("not a SequenceFile: it is empty")
	case len(start) <= len(Magic) || string(start[:len(Magic)]) != Magic:
		return h, errors.New(`not a SequenceFile: it does not begin with "SEQ" and a version`)
	}
	version := w.Take(len(Magic) + 1)[len(Magic)]
	if version < 4 || version > 6 {
		return h, fmt.Errorf("SequenceFile version %d is not supported: only 4 to 6 are", version)
	}

	// Once err is set, these do nothing and return zeros.
	fixed := func(n int64) (b []byte) {
		if err == nil {
			b, err = w.Read(n, "the header")
		}
		if err != nil {
			return make([]byte, n)
		}
		return b
	}
	text := func() string {
		var b []byte
		if err == nil {
			b, err = w.Sized(writable.ReadVLong, "the header")
		}
		return string(b)
	}

	h.KeyClass, h.ValueClass = writable.Class(text()), writable.Class(text())
	flags := fixed(2)
	if flags[0] != 0 {
		h.Codec, h.PerRecord = Default, flags[1] == 0
		if version >= 5 {
			if class := text(); err == nil {
				h.Codec, err = codecOfClass(class)
			}
		}
	} else if flags[1] != 0 {
		return h, window.Corrupt(w.Offset()-2, "the header asks for blocks without compression")
	}
	if version >= 6 {
		h.Metadata = map[string]string{}
		for n := binary.BigEndian.Uint32(fixed(4)); n > 0 && err == nil; n-- {
			key := text()
			h.Metadata[key] = text()
		}
	}
	h.Sync = [16]byte(fixed(16))
	return h, err
}

func codecOfClass(class string) (Codec, error) {
	for name, c := range codecs {
		if codecPackage+c.class == class {
			return name, nil
		}
	}
	return "", fmt.Errorf("the codec %q is not supported: only %s are", class, codecNames())
}
