package press

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// The codecs that put a frame of their own around raw blocks. Hadoop's is a
// series of groups:
//
//	int32 raw size | (int32 compressed size, block)... until that size is reached
//
// A raw size of zero ends the series. Avro's is one block and the CRC-32 of
// its raw bytes.
var (
	HadoopSnappy = hadoopFramed(compressSnappy, expandSnappy)
	HadoopLZ4    = hadoopFramed(compressLZ4, expandLZ4)
	AvroSnappy   = Codec{Compress: compressAvroSnappy, Expand: expandAvroSnappy}
)

const (
	// groupSize is well within the 256 KiB buffer of Hadoop's readers.
	groupSize = 64 << 10
	// Neither format expands further than this, so a larger claim is refused
	// before memory is set aside for it.
	snappyRatio, lz4Ratio = 32, 256
)

var errFraming = errors.New("a block's size does not match its contents")

func hadoopFramed(compress func(dst, src []byte) ([]byte, error), expand func(dst, src []byte, most int) ([]byte, error)) Codec {
	return Codec{
		Compress: func(dst, src []byte) (_ []byte, err error) {
			if len(src) == 0 {
				return append(dst, 0, 0, 0, 0), nil
			}
			for group := range slices.Chunk(src, groupSize) {
				dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(group))), 0, 0, 0, 0)
				start := len(dst)
				if dst, err = compress(dst, group); err != nil {
					return dst, err
				}
				binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
			}
			return dst, nil
		},
		Expand: func(dst, src []byte) (_ []byte, err error) {
			for len(src) > 0 {
				if len(src) < 4 {
					return dst, io.ErrUnexpectedEOF
				}
				end := len(dst) + int(binary.BigEndian.Uint32(src))
				if end > MaxBlock {
					return dst, ErrTooLarge
				}
				for src = src[4:]; len(dst) < end; {
					if len(src) < 4 || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
						return dst, io.ErrUnexpectedEOF
					}
					next := 4 + int(binary.BigEndian.Uint32(src))
					if dst, err = expand(dst, src[4:next], end-len(dst)); err != nil {
						return dst, err
					}
					src = src[next:]
				}
			}
			return dst, nil
		},
	}
}

func compressSnappy(dst, src []byte) ([]byte, error) {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))], nil
}

func expandSnappy(dst, src []byte, most int) ([]byte, error) {
	n, err := s2.DecodedLen(src)
	if err != nil || n > most || n > snappyRatio*len(src) {
		return dst, errFraming
	}
	dst = slices.Grow(dst, n)
	_, err = s2.Decode(dst[len(dst):len(dst)+n], src)
	return dst[:len(dst)+n], err
}

var lz4Compressors = sync.Pool{New: func() any { return new(lz4.Compressor) }}

func compressLZ4(dst, src []byte) ([]byte, error) {
	c := lz4Compressors.Get().(*lz4.Compressor)
	defer lz4Compressors.Put(c)
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	n, err := c.CompressBlock(src, dst[len(dst):cap(dst)])
	return dst[:len(dst)+n], err
}

func expandLZ4(dst, src []byte, most int) ([]byte, error) {
	most = min(most, lz4Ratio*len(src))
	dst = slices.Grow(dst, most)
	n, err := lz4.UncompressBlock(src, dst[len(dst):len(dst)+most])
	return dst[:len(dst)+n], err
}

func compressAvroSnappy(dst, src []byte) ([]byte, error) {
	dst, err := compressSnappy(dst, src)
	return binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(src)), err
}

func expandAvroSnappy(dst, src []byte) ([]byte, error) {
	if len(src) < 4 {
		return dst, io.ErrUnexpectedEOF
	}
	start, block, sum := len(dst), src[:len(src)-4], src[len(src)-4:]
	dst, err := expandSnappy(dst, block, MaxBlock-start)
	if err == nil && crc32.ChecksumIEEE(dst[start:]) != binary.BigEndian.Uint32(sum) {
		err = errors.New("a block's checksum is wrong")
	}
	return dst, err
}
