package files

import "github.com/sheaf/sheaf/io/files/internal/compression"

// A Compressor is for a sink that stages its own files. It turns chunks into
// streams that may be concatenated, and is not safe for concurrent use.
type Compressor struct{ streams compression.Compressor }

// NewCompressor returns the Compressor for a [WriteOptions.Compression]. With an
// empty name it leaves chunks as they are.
func NewCompressor(name string) (c *Compressor, err error) {
	if c = new(Compressor); name != "" {
		c.streams.Codec, err = compression.ForWriting(name)
	}
	return c, err
}

// Compress returns a chunk as one stream.
func (c *Compressor) Compress(chunk []byte) ([]byte, error) { return c.streams.Compress(chunk) }

// Extension returns what to add to a file's name, such as ".gz".
func (c *Compressor) Extension() string {
	if c.streams.Codec == nil {
		return ""
	}
	return c.streams.Codec.Extension
}
