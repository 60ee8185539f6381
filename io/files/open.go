package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/readahead"
)

// Open returns a file's whole contents, decompressed. It is for headers and
// small side files; [Read] is the way to read data in a pipeline.
func Open(ctx context.Context, file File) (io.ReadCloser, error) {
	r, err := newRangeReader(ctx, file, 0)
	if err != nil {
		return nil, err
	}
	return r.decompressed()
}

// OpenText is Open for text. It drops a byte order mark, and turns the UTF-16
// that one announces into UTF-8.
func OpenText(ctx context.Context, file File) (io.ReadCloser, error) {
	r, err := Open(ctx, file)
	if err != nil {
		return nil, err
	}
	return decodeText(r)
}

type readCloser struct {
	io.Reader
	io.Closer
}

// peek returns up to n first bytes of r, and a reader that still has them.
func peek(r io.ReadCloser, n int) ([]byte, io.ReadCloser, error) {
	head := make([]byte, n)
	n, err := readFull(r, head)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, errors.Join(err, r.Close())
	}
	return head[:n], readCloser{io.MultiReader(bytes.NewReader(head[:n]), r), r}, nil
}

// readFull is io.ReadFull, but passes io.EOF on as it is, so that the end of the
// data is never confused with an io.ErrUnexpectedEOF from a broken source.
func readFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// decompress undoes the compression of a file that raw reads from its start, and
// that begins with head.
func decompress(head []byte, raw io.ReadCloser, file File) (io.ReadCloser, error) {
	codec := compression.Detect(head)
	if codec == nil {
		return raw, nil
	}
	r, err := codec.NewReader(raw)
	if err != nil || file.Size <= smallFile {
		return r, err
	}
	return readahead.New(r), nil
}

var utf8BOM = []byte("\ufeff")

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

func decodeText(raw io.ReadCloser) (io.ReadCloser, error) {
	head, r, err := peek(raw, len(utf8BOM))
	if !isUTF16(head) && !bytes.Equal(head, utf8BOM) {
		return r, err
	}
	return readCloser{transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop)), r}, nil
}
