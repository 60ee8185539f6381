package rfile

import (
	"fmt"
	"io"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/window"
)

var codecs = map[string]press.Codec{
	"none": press.None, "gz": press.Zlib, "snappy": press.HadoopSnappy,
	"lz4": press.HadoopLZ4, "zstd": press.Zstd, "bzip2": press.Bzip2,
}

// Block is the place of a compressed block.
type Block struct {
	Offset, Size, RawSize int64
	// Cells is how many a data block holds.
	Cells int32
}

// A span is bytes of a file.
type span struct {
	offset int64
	bytes  []byte
}

// spanSize is how much is fetched at once, since each read may be a request
// over the network.
const spanSize = 1 << 20

// readSpan reads the first block, and those that follow it closely.
func readSpan(file io.ReaderAt, blocks []Block) (span, error) {
	start, size := blocks[0].Offset, blocks[0].Size
	if size > press.MaxBlock {
		return span{}, fmt.Errorf("byte %d: %w", start, press.ErrTooLarge)
	}
	for _, b := range blocks[1:] {
		if b.Offset+b.Size-start > spanSize {
			break
		}
		size = max(size, b.Offset+b.Size-start)
	}
	bytes, err := readAt(file, start, size)
	return span{start, bytes}, err
}

func (s span) holds(b Block) bool {
	return b.Offset >= s.offset && b.Offset+b.Size <= s.offset+int64(len(s.bytes))
}

// expand returns the block's raw bytes, reusing the storage of buf.
func (b Block) expand(from span, codec string, buf []byte) ([]byte, error) {
	c, ok := codecs[codec]
	if !ok {
		return nil, fmt.Errorf("the RFile codec %q is not supported: compact the table with gz and export it again", codec)
	}
	if b.RawSize > press.MaxBlock {
		return nil, fmt.Errorf("byte %d: %w", b.Offset, press.ErrTooLarge)
	}
	raw, err := c.Expand(buf[:0], from.bytes[b.Offset-from.offset:][:b.Size])
	if err != nil {
		return nil, window.Corrupt(b.Offset, "a %s block: %w", codec, err)
	}
	if int64(len(raw)) != b.RawSize {
		return nil, window.Corrupt(b.Offset, "a block holds %d bytes, not %d", len(raw), b.RawSize)
	}
	return raw, nil
}

func (b Block) read(file io.ReaderAt, codec string) ([]byte, error) {
	from, err := readSpan(file, []Block{b})
	if err != nil {
		return nil, err
	}
	return b.expand(from, codec, nil)
}

func readAt(file io.ReaderAt, offset, n int64) ([]byte, error) {
	b := make([]byte, n)
	got, err := file.ReadAt(b, offset)
	switch {
	case got == len(b):
		return b, nil
	case err == io.EOF:
		return nil, window.Corrupt(offset, "the file is cut short")
	}
	return nil, err
}
