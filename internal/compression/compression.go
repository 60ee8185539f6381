// Package compression knows the stream formats that wrap whole files.
package compression

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/sheaf/sheaf/internal/compression/bunzip"
)

// MagicSize is the number of first bytes that Detect looks at.
const MagicSize = 10

// A Codec is a compression format.
type Codec struct {
	Name, Extension string

	starts func(head []byte) bool
	// trailer is set where the decompressor takes some cuts for a clean end.
	trailer    string
	newDecoder func() decoder
	idle       sync.Pool // of *decoding
	// newWriter is nil for a format whose streams cannot be concatenated.
	newWriter func(io.Writer) (io.WriteCloser, error)
}

func prefix(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

var bzip2Start = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

var codecs = []*Codec{{
	Name: "gzip", Extension: ".gz", starts: prefix("\x1f\x8b"),
	newDecoder: func() decoder { return new(gzip.Reader) },
	newWriter:  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
}, {
	Name: "bzip2", Extension: ".bz2", starts: bzip2Start.Match,
	newDecoder: afresh(func(r io.Reader) (io.Reader, error) { return bunzip.NewReader(r), nil }),
	newWriter:  func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
}, {
	Name: "zstd", Extension: ".zst",
	// The second magic is the skippable frame with which pzstd begins.
	starts: func(head []byte) bool { return prefix("\x28\xb5\x2f\xfd")(head) || prefix("\x50\x2a\x4d\x18")(head) },
	newDecoder: func() decoder {
		d, _ := zstd.NewReader(nil) // Only options can be wrong.
		return d
	},
	newWriter: func(w io.Writer) (io.WriteCloser, error) {
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	},
}, {
	Name: "xz", Extension: ".xz", starts: prefix("\xfd7zXZ\x00"), trailer: "YZ",
	newDecoder: afresh(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) }),
	newWriter:  func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: 1 << 20}.NewWriter(w) },
}, {
	// Hadoop's default codec. The other zlib headers could also begin a text file.
	Name: "zlib", Extension: ".deflate",
	starts:     func(head []byte) bool { return prefix("\x78\x9c")(head) || prefix("\x78\x01")(head) },
	newDecoder: afresh(func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }),
}}

// Detect returns the codec of data that begins with head, or nil.
func Detect(head []byte) *Codec {
	for _, c := range codecs {
		if c.starts(head[:min(len(head), MagicSize)]) {
			return c
		}
	}
	return nil
}

// OfName returns the codec that a file name's extension stands for, or nil.
func OfName(name string) *Codec {
	extension := path.Ext(name)
	for _, c := range codecs {
		if strings.EqualFold(extension, c.Extension) {
			return c
		}
	}
	return nil
}

// IsNamed reports whether name is the codec's, or its extension without the dot.
func (c *Codec) IsNamed(name string) bool {
	return strings.EqualFold(name, c.Name) || strings.EqualFold(name, c.Extension[1:])
}
