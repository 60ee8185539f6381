// Package press compresses and expands the blocks inside Hadoop, Avro and
// Accumulo files. Blocks are whole in memory and their codecs are pooled, so
// every function is cheap to call and safe for concurrent use.
package press

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"sync"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// MaxBlock is the size of the largest record or block, compressed or not.
const MaxBlock = 512 << 20

// ErrTooLarge reports a record or block above MaxBlock.
var ErrTooLarge = fmt.Errorf("a record or block is larger than the limit of %d MiB", MaxBlock>>20)

// Codec is one compression format. Both functions append to dst, and Expand
// fails rather than let dst grow past MaxBlock.
type Codec struct {
	Compress func(dst, src []byte) ([]byte, error)
	Expand   func(dst, src []byte) ([]byte, error)
}

// The codecs that are ordinary streams.
var (
	None = Codec{Compress: appendRaw, Expand: appendRaw}

	Zlib = Codec{
		Compress: compressor(func() *zlib.Writer { return zlib.NewWriter(nil) }),
		Expand: expander(func(old, src io.Reader) (io.Reader, error) {
			if old == nil {
				return zlib.NewReader(src)
			}
			return old, old.(zlib.Resetter).Reset(src, nil)
		}),
	}
	RawDeflate = Codec{
		Compress: compressor(func() *flate.Writer {
			w, _ := flate.NewWriter(nil, flate.DefaultCompression) // fails only for a bad level
			return w
		}),
		Expand: expander(func(old, src io.Reader) (io.Reader, error) {
			if old == nil {
				return flate.NewReader(src), nil
			}
			return old, old.(flate.Resetter).Reset(src, nil)
		}),
	}
	Gzip = Codec{
		Compress: compressor(func() *gzip.Writer { return gzip.NewWriter(nil) }),
		Expand: expander(func(old, src io.Reader) (io.Reader, error) {
			if old == nil {
				return gzip.NewReader(src)
			}
			return old, old.(*gzip.Reader).Reset(src)
		}),
	}
	Bzip2 = Codec{
		Compress: func(dst, src []byte) ([]byte, error) {
			// Both ends allocate by the level, in units of 100 kB.
			config := &bzip2writer.WriterConfig{Level: min(1+len(src)/100_000, bzip2writer.BestCompression)}
			out := bytes.NewBuffer(dst)
			w, err := bzip2writer.NewWriter(out, config)
			if err != nil {
				return dst, err
			}
			return finish(out, w, src)
		},
		Expand: expander(func(_, src io.Reader) (io.Reader, error) { return bzip2.NewReader(src), nil }),
	}
	XZ = Codec{
		Compress: func(dst, src []byte) ([]byte, error) {
			out := bytes.NewBuffer(dst)
			w, err := xz.WriterConfig{DictCap: 1 << 20}.NewWriter(out)
			if err != nil {
				return dst, err
			}
			return finish(out, w, src)
		},
		Expand: expander(func(_, src io.Reader) (io.Reader, error) { return xz.NewReader(src) }),
	}
	Zstd = Codec{Compress: compressZstd, Expand: expandZstd}
)

func appendRaw(dst, src []byte) ([]byte, error) { return append(dst, src...), nil }

type resettableWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func compressor[W resettableWriter](create func() W) func(dst, src []byte) ([]byte, error) {
	pool := sync.Pool{New: func() any { return create() }}
	return func(dst, src []byte) ([]byte, error) {
		w, out := pool.Get().(W), bytes.NewBuffer(dst)
		defer pool.Put(w)
		w.Reset(out)
		return finish(out, w, src)
	}
}

func finish(out *bytes.Buffer, w io.WriteCloser, src []byte) ([]byte, error) {
	_, err := w.Write(src)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

// expander takes a function that starts a stream, reusing old if it is not nil.
func expander(open func(old, src io.Reader) (io.Reader, error)) func(dst, src []byte) ([]byte, error) {
	var pool sync.Pool
	return func(dst, src []byte) ([]byte, error) {
		old, _ := pool.Get().(io.Reader)
		r, err := open(old, bytes.NewReader(src))
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return dst, err
		}
		out := bytes.NewBuffer(dst)
		if _, err := out.ReadFrom(io.LimitReader(r, int64(MaxBlock+1-len(dst)))); err != nil {
			return dst, err
		}
		if out.Len() > MaxBlock {
			return dst, ErrTooLarge
		}
		pool.Put(r)
		return out.Bytes(), nil
	}
}

var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithZeroFrames(true))
	})
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(MaxBlock))
	})
)

func compressZstd(dst, src []byte) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return dst, err
	}
	return encoder.EncodeAll(src, dst), nil
}

func expandZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return dst, err
	}
	dst, err = decoder.DecodeAll(src, dst)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(dst) > MaxBlock {
		return dst, ErrTooLarge
	}
	return dst, err
}
