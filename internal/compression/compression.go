// Package compression knows the stream formats that wrap whole files.
package compression

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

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
	decompress func(io.Reader) (io.ReadCloser, error)
	// newWriter is nil for a format whose streams cannot be concatenated.
	newWriter func(io.Writer) (io.WriteCloser, error)
}

func prefix(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

var bzip2Start = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

var codecs = []*Codec{{
	Name: "gzip", Extension: ".gz", starts: prefix("\x1f\x8b"),
	decompress: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	newWriter:  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
}, {
	Name: "bzip2", Extension: ".bz2", starts: bzip2Start.Match,
	decompress: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bunzip.NewReader(r)), nil },
	newWriter:  func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
}, {
	Name: "zstd", Extension: ".zst",
	// The second magic is the skippable frame with which pzstd begins.
	starts: func(head []byte) bool { return prefix("\x28\xb5\x2f\xfd")(head) || prefix("\x50\x2a\x4d\x18")(head) },
	decompress: func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	},
	newWriter: func(w io.Writer) (io.WriteCloser, error) {
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	},
}, {
	Name: "xz", Extension: ".xz", starts: prefix("\xfd7zXZ\x00"), trailer: "YZ",
	decompress: func(r io.Reader) (io.ReadCloser, error) {
		reader, err := xz.NewReader(r)
		return io.NopCloser(reader), err
	},
	newWriter: func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: 1 << 20}.NewWriter(w) },
}, {
	// Hadoop's default codec. The other zlib headers could also begin a text file.
	Name: "zlib", Extension: ".deflate",
	starts:     func(head []byte) bool { return prefix("\x78\x9c")(head) || prefix("\x78\x01")(head) },
	decompress: func(r io.Reader) (io.ReadCloser, error) { return zlib.NewReader(r) },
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

// NewCompressor returns a Compressor for the codec with the given name or
// extension. With an empty name it leaves data as it is.
func NewCompressor(name string) (*Compressor, error) {
	if name == "" {
		return &Compressor{}, nil
	}
	var names []string
	for _, c := range codecs {
		if c.newWriter == nil {
			continue
		}
		if strings.EqualFold(name, c.Name) || strings.EqualFold(name, c.Extension[1:]) {
			return &Compressor{codec: c}, nil
		}
		names = append(names, c.Name)
	}
	return nil, fmt.Errorf("cannot compress with %q; choose %s", name, strings.Join(names, ", "))
}

// A Compressor turns pieces of data into complete streams, which may be
// concatenated in any order. It is not safe for concurrent use.
type Compressor struct {
	codec  *Codec
	writer io.WriteCloser
}

// Extension returns what to add to a file's name, such as ".gz".
func (c *Compressor) Extension() string {
	if c.codec == nil {
		return ""
	}
	return c.codec.Extension
}

// Compress returns data as one stream.
func (c *Compressor) Compress(data []byte) (_ []byte, err error) {
	if c.codec == nil {
		return data, nil
	}
	out := bytes.NewBuffer(make([]byte, 0, len(data)/4+64))
	if reusable, ok := c.writer.(interface{ Reset(io.Writer) }); ok {
		reusable.Reset(out)
	} else if c.writer, err = c.codec.newWriter(out); err != nil {
		return nil, err
	}
	_, err = c.writer.Write(data)
	err = errors.Join(err, c.writer.Close())
	return out.Bytes(), err
}

// NewReader decompresses all the streams in source, and closes it when it is
// closed. Its errors say how many whole lines came out before the damage.
func (c *Codec) NewReader(source io.ReadCloser) (io.ReadCloser, error) {
	r := &reader{codec: c, source: &watched{ReadCloser: source}}
	stream, err := c.decompress(bufio.NewReaderSize(r.source, 64<<10))
	if err != nil {
		return nil, errors.Join(r.explain(err), source.Close())
	}
	r.stream = stream
	return r, nil
}

type reader struct {
	codec  *Codec
	source *watched
	stream io.ReadCloser
	lines  int
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	r.lines += bytes.Count(p[:n], []byte{'\n'})
	if err != nil && (err != io.EOF || !r.source.endsWith(r.codec.trailer)) { //nolint:errorlint // Readers return io.EOF bare.
		err = r.explain(err)
	}
	return n, err
}

func (r *reader) explain(err error) error {
	switch {
	case r.source.failure() != nil:
		return r.source.failure()
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return fmt.Errorf("the %s data ends early, after line %d", r.codec.Name, r.lines)
	}
	return fmt.Errorf("the %s data is corrupt after line %d (%s)", r.codec.Name, r.lines, err.Error())
}

func (r *reader) Close() error {
	_ = r.stream.Close() // It repeats the error that Read gave.
	return r.source.Close()
}
