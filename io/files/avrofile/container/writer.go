package container

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"slices"

	"github.com/sheaf/sheaf/io/files/internal/press"
)

// blockSize is how many bytes of records a Writer puts in a block.
const blockSize = 64 << 10

// Encoder turns batches into blocks of one container file. The file is its
// Preamble followed by any of its blocks in any order, so they can be made
// concurrently, or on several machines from copies of its Header.
type Encoder struct{ header Header }

// NewEncoder checks h, apart from its schema's text, and returns its Encoder.
func NewEncoder(h Header) (*Encoder, error) {
	if err := h.normalize(); err != nil {
		return nil, err
	}
	if h.Sync == [syncSize]byte{} {
		rand.Read(h.Sync[:])
	}
	return &Encoder{header: h}, nil
}

// Header returns the header, with Sync set.
func (e *Encoder) Header() Header { return e.header }

// Preamble returns the header's bytes.
func (e *Encoder) Preamble() []byte { return e.header.encode() }

// Append appends b to dst as a block. It is safe for concurrent use.
func (e *Encoder) Append(dst []byte, b Batch) (_ []byte, err error) {
	if b.Count == 0 {
		return dst, nil
	}
	if len(b.Data) > press.MaxBlock {
		return dst, press.ErrTooLarge
	}
	data := b.Data
	if e.header.Codec != Null {
		if data, err = codecs[e.header.Codec].Compress(nil, data); err != nil {
			return dst, err
		}
	}
	dst = slices.Grow(dst, 2*binary.MaxVarintLen64+len(data)+syncSize)
	dst = appendSized(binary.AppendVarint(dst, int64(b.Count)), data)
	return append(dst, e.header.Sync[:]...), nil
}

// Writer writes a container file to a stream, which it does not close. After
// an error every call returns that error.
type Writer struct {
	encoder *Encoder
	out     io.Writer
	pending Batch
	block   []byte
	err     error
}

// NewWriter writes the header and returns a Writer for the records.
func NewWriter(out io.Writer, h Header) (*Writer, error) {
	encoder, err := NewEncoder(h)
	if err != nil {
		return nil, err
	}
	if _, err := out.Write(encoder.Preamble()); err != nil {
		return nil, err
	}
	return &Writer{encoder: encoder, out: out}, nil
}

// Append adds one record, given as binary Avro of the header's schema.
func (w *Writer) Append(record []byte) error {
	w.pending = Batch{Data: append(w.pending.Data, record...), Count: w.pending.Count + 1}
	if max(len(w.pending.Data), w.pending.Count) >= blockSize {
		w.flush()
	}
	return w.err
}

// Close writes the records that are still held back.
func (w *Writer) Close() error {
	w.flush()
	return w.err
}

func (w *Writer) flush() {
	if w.err == nil && w.pending.Count > 0 {
		if w.block, w.err = w.encoder.Append(w.block[:0], w.pending); w.err == nil {
			_, w.err = w.out.Write(w.block)
		}
	}
	w.pending = Batch{Data: w.pending.Data[:0]}
}
