package seq

import (
	"crypto/rand"
	"io"
	"slices"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/writable"
)

// blockSize is how many bytes of records a Writer puts between two markers.
const blockSize = 256 << 10

// Encoder turns batches into pieces of one SequenceFile. The file is its
// Preamble followed by any of its pieces in any order, so they can be made
// concurrently, or on several machines from copies of its Header.
type Encoder struct {
	header Header
	marker []byte
}

// NewEncoder checks h and returns its Encoder.
func NewEncoder(h Header) (*Encoder, error) {
	if err := h.validate(); err != nil {
		return nil, err
	}
	if h.Sync == [16]byte{} {
		rand.Read(h.Sync[:])
	}
	return &Encoder{header: h, marker: h.marker()}, nil
}

// Header returns the header, with Sync set.
func (e *Encoder) Header() Header { return e.header }

// Preamble returns the header's bytes.
func (e *Encoder) Preamble() []byte { return e.header.encode() }

// Append appends a marker and the records of b to dst. It is safe for
// concurrent use.
func (e *Encoder) Append(dst []byte, b Batch) ([]byte, error) {
	switch {
	case b.Count == 0:
		return dst, nil
	case len(b.Data) > press.MaxBlock:
		return dst, press.ErrTooLarge
	case e.header.inBlocks():
		return e.appendBlock(append(dst, e.marker...), b)
	case e.header.PerRecord:
		return e.appendValues(append(dst, e.marker...), b)
	}
	return append(append(slices.Grow(dst, markerSize+len(b.Data)), e.marker...), b.Data...), nil
}

func (e *Encoder) appendValues(dst []byte, b Batch) (_ []byte, err error) {
	compress := codecs[e.header.Codec].Compress
	out := Batch{Data: dst}
	var packed []byte
	for key, value := range b.All() {
		if packed, err = compress(packed[:0], value); err != nil {
			return dst, err
		}
		out.Append(key, packed)
	}
	return out.Data, nil
}

func (e *Encoder) appendBlock(dst []byte, b Batch) (_ []byte, err error) {
	raw := scratch.Get().(*[sections][]byte)
	defer scratch.Put(raw)
	kl, k, vl, v := raw[keyLengths][:0], raw[keys][:0], raw[valueLengths][:0], raw[values][:0]
	for key, value := range b.All() {
		kl, k = writable.AppendVLong(kl, int64(len(key))), append(k, key...)
		vl, v = writable.AppendVLong(vl, int64(len(value))), append(v, value...)
	}
	*raw = [sections][]byte{kl, k, vl, v}

	packed := scratch.Get().(*[sections][]byte)
	defer scratch.Put(packed)
	size := 0
	for i := range raw {
		if packed[i], err = codecs[e.header.Codec].Compress(packed[i][:0], raw[i]); err != nil {
			return dst, err
		}
		size += 5 + len(packed[i])
	}
	dst = writable.AppendVLong(slices.Grow(dst, 5+size), int64(b.Count))
	for _, section := range packed {
		dst = writable.AppendText(dst, section) // also a vint size and the bytes
	}
	return dst, nil
}

// Writer writes a SequenceFile to a stream, which it does not close. After an
// error every call returns that error.
type Writer struct {
	encoder *Encoder
	out     io.Writer
	offset  int64 // where pending will go
	pending Batch
	piece   []byte
	err     error
}

// NewWriter writes the header and returns a Writer for the records.
func NewWriter(out io.Writer, h Header) (*Writer, error) {
	encoder, err := NewEncoder(h)
	if err != nil {
		return nil, err
	}
	n, err := out.Write(encoder.Preamble())
	if err != nil {
		return nil, err
	}
	return &Writer{encoder: encoder, out: out, offset: int64(n)}, nil
}

// Append adds a record, given as serialized Writables of the header's classes.
func (w *Writer) Append(key, value []byte) error {
	if w.pending.Append(key, value); len(w.pending.Data) >= blockSize {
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
		if w.piece, w.err = w.encoder.Append(w.piece[:0], w.pending); w.err == nil {
			_, w.err = w.out.Write(w.piece)
			w.offset += int64(len(w.piece))
		}
	}
	w.pending = Batch{Data: w.pending.Data[:0]}
}
