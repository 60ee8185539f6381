package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/window"
)

const (
	syncSize = 16
	// chunkSize is roughly how many bytes of small blocks go into one Chunk.
	chunkSize = 32 << 10
	// maxEmptyRecords bounds a block whose records take no bytes at all.
	maxEmptyRecords = 1 << 20
)

// Batch is a run of records in binary Avro, one after another.
type Batch struct {
	Data  []byte
	Count int
}

// Each calls decode once for each record. It gets the bytes from that record
// on and returns those after it, as the Decode of an Avro library does.
func (b Batch) Each(decode func(data []byte) (rest []byte, err error)) (err error) {
	rest := b.Data
	for i := range b.Count {
		if rest, err = decode(rest); err != nil {
			return fmt.Errorf("record %d of its block: %w", i+1, err)
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("%w: %d bytes follow the last record of a block", ErrCorrupt, len(rest))
	}
	return nil
}

// Reader reads a container file, or one range of it.
//
// A block's position is the first byte of the sync marker before it. A range
// holds the blocks positioned in it, so adjoining ranges share no record and
// miss none.
type Reader struct {
	header Header
	file   io.Reader
	size   int64
	w      *window.Window
	claim  func(position int64) bool
	done   bool
}

// NewReader reads the header of a file of the given size, which is negative if
// it is unknown.
func NewReader(file io.Reader, size int64) (*Reader, error) {
	w := window.New(file, 0, size)
	h, err := readHeader(w)
	if err != nil {
		return nil, err
	}
	return &Reader{header: h, file: file, size: size, w: w, claim: func(int64) bool { return true }}, nil
}

// Header returns the file's header.
func (r *Reader) Header() Header { return r.header }

// SetRange limits a new Reader to the blocks positioned in [start, end). The
// file must be an io.Seeker. If claim is not nil, it is asked about each of
// their positions in turn, and the Reader stops at the first refusal.
func (r *Reader) SetRange(start, end int64, claim func(position int64) bool) (err error) {
	r.claim = func(position int64) bool { return position < end && (claim == nil || claim(position)) }
	if start <= r.w.Offset()-syncSize {
		return nil
	}
	if r.w, err = window.Seek(r.file, start, r.size); err != nil {
		return err
	}
	found, err := r.w.Find(r.header.Sync[:], end)
	if r.done = !found; found {
		r.w.Take(syncSize)
	}
	return err
}

// Chunk is one or more blocks, still compressed.
type Chunk struct {
	// Offset is where the chunk begins in the file.
	Offset int64

	codec  Codec
	blocks [][]byte
	count  int
}

// Next returns the next blocks still compressed, so that other goroutines can
// decode them, or io.EOF.
func (r *Reader) Next() (Chunk, error) {
	c := Chunk{Offset: r.w.Offset(), codec: r.header.Codec}
	for !r.done && r.w.Offset()-c.Offset < chunkSize && c.count < chunkSize {
		ahead, err := r.w.Peek(1)
		if err != nil {
			return Chunk{}, err
		}
		if r.done = len(ahead) == 0 || !r.claim(r.w.Offset()-syncSize); r.done {
			break
		}
		if err := r.readBlock(&c); err != nil {
			return Chunk{}, err
		}
	}
	if len(c.blocks) == 0 {
		return Chunk{}, io.EOF
	}
	return c, nil
}

func (r *Reader) readBlock(c *Chunk) error {
	start := r.w.Offset()
	count, err := r.w.Number(binary.Varint, "a block")
	if err != nil {
		return err
	}
	if count < 0 || count > press.MaxBlock {
		return window.Corrupt(start, "a block claims %d records", count)
	}
	data, err := r.w.Sized(binary.Varint, "a block")
	if err != nil {
		return err
	}
	sync, err := r.w.Read(syncSize, "a sync marker")
	if err != nil {
		return err
	}
	if !bytes.Equal(sync, r.header.Sync[:]) {
		return window.Corrupt(r.w.Offset()-syncSize, "the sync marker is not the header's")
	}
	c.blocks, c.count = append(c.blocks, data), c.count+int(count)
	return nil
}

// Decode returns the chunk's records. Chunks may be decoded concurrently.
func (c Chunk) Decode() (b Batch, err error) {
	b.Count = c.count
	if c.codec == Null && len(c.blocks) == 1 {
		b.Data = c.blocks[0]
	} else {
		for _, block := range c.blocks {
			if b.Data, err = codecs[c.codec].Expand(b.Data, block); errors.Is(err, press.ErrTooLarge) {
				return Batch{}, fmt.Errorf("byte %d: %w", c.Offset, err)
			} else if err != nil {
				return Batch{}, window.Corrupt(c.Offset, "the %s data that follows: %w", c.codec, err)
			}
		}
	}
	if b.Count > max(len(b.Data), maxEmptyRecords+chunkSize) {
		return Batch{}, window.Corrupt(c.Offset, "a block of %d bytes claims %d records", len(b.Data), b.Count)
	}
	return b, nil
}

// Batches yields the remaining records, and stops after an error. The caller
// may keep them.
func (r *Reader) Batches() iter.Seq2[Batch, error] { return window.Decoded(r.Next, Chunk.Decode) }
