package compression

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A Compressor turns pieces of data into complete streams, which may be
// concatenated in any order. It is not safe for concurrent use.
type Compressor struct {
	codec  *Codec
	writer io.WriteCloser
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
		if c.IsNamed(name) {
			return &Compressor{codec: c}, nil
		}
		names = append(names, c.Name)
	}
	return nil, fmt.Errorf("cannot compress with %q; choose %s", name, strings.Join(names, ", "))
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
