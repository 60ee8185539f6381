package seq

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/window"
	"github.com/sheaf/sheaf/io/files/writable"
)

// The sections of a block, in their stored order.
const (
	keyLengths = iota
	keys
	valueLengths
	values
	sections
)

// scratch holds *[sections][]byte, for the raw sections of a block.
var scratch = sync.Pool{New: func() any { return new([sections][]byte) }}

// Chunk is a run of records as the file stores them.
type Chunk struct {
	// Offset is where the chunk begins in the file.
	Offset int64

	header *Header
	parts  [][]byte // a block's sections, or stretches of records
	count  int
}

// Decode returns the chunk's records. Chunks may be decoded concurrently.
func (c Chunk) Decode() (b Batch, err error) {
	switch {
	case c.header.inBlocks():
		b, err = c.decodeBlock()
	case c.header.PerRecord:
		b, err = c.decodeValues()
	case len(c.parts) == 1:
		b = Batch{Data: c.parts[0], Count: c.count}
	default:
		b = Batch{Data: bytes.Join(c.parts, nil), Count: c.count}
	}
	switch {
	case errors.Is(err, press.ErrTooLarge):
		return Batch{}, fmt.Errorf("byte %d: %w", c.Offset, err)
	case err != nil:
		return Batch{}, window.Corrupt(c.Offset, "the %s data that follows: %w", c.header.Codec, err)
	}
	return b, nil
}

func (c Chunk) decodeValues() (b Batch, err error) {
	expand := codecs[c.header.Codec].Expand
	var raw []byte
	for _, part := range c.parts {
		for key, value := range (Batch{Data: part}).All() {
			if raw, err = expand(raw[:0], value); err != nil {
				return b, err
			}
			if len(b.Data)+len(raw) > press.MaxBlock {
				return b, press.ErrTooLarge
			}
			b.Append(key, raw)
		}
	}
	return b, nil
}

var errLengths = errors.New("a block's lengths do not match its records")

func (c Chunk) decodeBlock() (b Batch, err error) {
	raw := scratch.Get().(*[sections][]byte)
	defer scratch.Put(raw)
	for i, part := range c.parts {
		if raw[i], err = codecs[c.header.Codec].Expand(raw[i][:0], part); err != nil {
			return b, err
		}
	}
	rest := *raw
	if c.count > len(rest[keyLengths]) {
		return b, errLengths
	}
	size := c.count*lengthsSize + len(rest[keys]) + len(rest[values])
	if size > press.MaxBlock {
		return b, press.ErrTooLarge
	}
	b.Data = make([]byte, 0, size)
	for range c.count {
		keySize, k := writable.ReadVLong(rest[keyLengths])
		valueSize, v := writable.ReadVLong(rest[valueLengths])
		if k == 0 || v == 0 || uint64(keySize) > uint64(len(rest[keys])) || uint64(valueSize) > uint64(len(rest[values])) {
			return b, errLengths
		}
		b.Append(rest[keys][:keySize], rest[values][:valueSize])
		rest[keyLengths], rest[keys] = rest[keyLengths][k:], rest[keys][keySize:]
		rest[valueLengths], rest[values] = rest[valueLengths][v:], rest[values][valueSize:]
	}
	for _, left := range rest {
		if len(left) > 0 {
			return b, errLengths
		}
	}
	return b, nil
}
