package seq

import (
	"cmp"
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

// Marker returns the bytes of a sync marker. In an uncompressed file, one may
// stand between the Data of any two batches.
func (e *Encoder) Marker() []byte { return slices.Clone(e.marker) }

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

// maxInFlight is the most pieces that a Writer compresses at once.
const maxInFlight = 4

// Writer writes a SequenceFile to a stream, which it does not close. It
// compresses on other goroutines, but writes only during its own calls. After
// an error every call returns that error.
type Writer struct {
	encoder  *Encoder
	out      io.Writer
	offset   int64
	pending  *piece
	inFlight []*piece
	err      error
}

// A piece is the records between two markers.
type piece struct {
	records Batch
	bytes   []byte
	encoded chan error
	// written, if set, is told the piece's offset in the file.
	written func(offset int64) error
}

func newPiece() *piece { return &piece{encoded: make(chan error, 1)} }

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
	return &Writer{encoder: encoder, out: out, offset: int64(n), pending: newPiece()}, nil
}

// Append adds a record, given as serialized Writables of the header's classes.
func (w *Writer) Append(key, value []byte) error {
	if w.pending.records.Append(key, value); len(w.pending.records.Data) >= blockSize {
		w.cut()
	}
	return w.err
}

// Close writes the records that are still held back.
func (w *Writer) Close() error {
	for w.cut(); len(w.inFlight) > 0; {
		w.writeOldest()
	}
	return w.err
}

// cut ends the pending piece.
func (w *Writer) cut() {
	p := w.pending
	if p.records.Count == 0 {
		return
	}
	encode := func() {
		var err error
		p.bytes, err = w.encoder.Append(p.bytes[:0], p.records)
		p.encoded <- err
	}
	w.inFlight = append(w.inFlight, p)
	if w.encoder.header.Codec == "" {
		encode()
	} else {
		go encode()
		if len(w.inFlight) < maxInFlight {
			w.pending = newPiece()
			return
		}
	}
	w.pending = w.writeOldest()
}

// writeOldest returns the piece, emptied for reuse.
func (w *Writer) writeOldest() *piece {
	p := w.inFlight[0]
	w.inFlight = slices.Delete(w.inFlight, 0, 1)
	if w.err = cmp.Or(w.err, <-p.encoded); w.err == nil {
		_, w.err = w.out.Write(p.bytes)
	}
	if w.err == nil && p.written != nil {
		w.err = p.written(w.offset)
	}
	w.offset += int64(len(p.bytes))
	p.records, p.written = Batch{Data: p.records.Data[:0]}, nil
	return p
}
