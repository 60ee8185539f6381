package seq

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"math"

	"github.com/sheaf/sheaf/io/files/internal/window"
	"github.com/sheaf/sheaf/io/files/writable"
)

// chunkSize is roughly how many bytes of records go into one Chunk.
const chunkSize = 64 << 10

// Reader reads a SequenceFile, or one range of it.
//
// The records between two markers are a run, whose position is the first byte
// of the marker before it; that of the first run is the header's end. A range
// holds the runs positioned in it, so adjoining ranges share no record and
// miss none. This is the rule of Hadoop's own record reader.
type Reader struct {
	header    *Header
	marker    []byte
	file      io.Reader
	size      int64
	headerEnd int64
	w         *window.Window

	claim   func(position int64) bool
	claimed int64 // the position of the current run
	done    bool
}

// NewReader reads the header of a file of the given size, which is negative if
// it is unknown.
func NewReader(file io.Reader, size int64) (*Reader, error) {
	w := window.New(file, 0, size)
	h, err := readHeader(w)
	if err != nil {
		return nil, err
	}
	r := &Reader{header: &h, marker: h.marker(), file: file, size: size, headerEnd: w.Offset(), w: w}
	r.claim = func(int64) bool { return true }
	return r, nil
}

// Header returns the file's header.
func (r *Reader) Header() Header { return *r.header }

// SetRange limits a new Reader to the runs positioned in [start, end). The file
// must be an io.Seeker. If claim is not nil, it is asked about each of their
// positions in turn, and the Reader stops at the first refusal.
func (r *Reader) SetRange(start, end int64, claim func(position int64) bool) error {
	r.claim = func(position int64) bool { return position < end && (claim == nil || claim(position)) }
	if start <= r.headerEnd {
		r.done = !r.enter(r.headerEnd)
		return nil
	}
	if err := r.seek(start); err != nil {
		return err
	}
	found, err := r.w.Find(r.marker, end)
	r.done = !found
	return err
}

func (r *Reader) seek(offset int64) (err error) {
	r.done = false
	r.w, err = window.Seek(r.file, offset, r.size)
	return err
}

// enter reports whether the run at position is this Reader's to read.
func (r *Reader) enter(position int64) bool {
	if position != r.claimed && !r.claim(position) {
		return false
	}
	r.claimed = position
	return true
}

// Next returns the next records still compressed, so that other goroutines can
// decode them, or io.EOF.
func (r *Reader) Next() (Chunk, error) {
	c := Chunk{header: r.header, Offset: r.w.Offset()}
	for !r.done && r.w.Offset()-c.Offset < chunkSize {
		ahead, err := r.w.Peek(4)
		switch {
		case err != nil:
		case len(ahead) == 0:
			r.done = true
		case r.header.inBlocks():
			if err = r.readBlock(&c); err == nil && !r.done {
				return c, nil
			}
		case bytes.HasPrefix(ahead, r.marker[:4]):
			err = r.readMarker()
		default:
			err = r.readRecords(&c)
		}
		if err != nil {
			return Chunk{}, err
		}
	}
	if r.done && c.count == 0 {
		return Chunk{}, io.EOF
	}
	return c, nil
}

// readMarker checks a marker even when its run is another range's: that range
// would pass over a damaged one without noticing.
func (r *Reader) readMarker() error {
	position := r.w.Offset()
	marker, err := r.w.Read(markerSize, "a sync marker")
	if err != nil {
		return err
	}
	if !bytes.Equal(marker, r.marker) {
		return window.Corrupt(position, "the sync marker is not the header's")
	}
	r.done = !r.enter(position)
	return nil
}

// readRecords reads one record, and those after it that are already in memory.
func (r *Reader) readRecords(c *Chunk) error {
	b, err := r.w.Need(lengthsSize, "a record")
	if err != nil {
		return err
	}
	total, key := int32(binary.BigEndian.Uint32(b)), int32(binary.BigEndian.Uint32(b[4:]))
	if key < 0 || key > total {
		return window.Corrupt(r.w.Offset(), "a record of %d bytes has a key of %d", total, key)
	}
	if b, err = r.w.Need(lengthsSize+int64(total), "a record"); err != nil {
		return err
	}
	end, count := 0, 0
	for end < 2*chunkSize && len(b)-end >= lengthsSize {
		lengths := binary.BigEndian.Uint64(b[end:])
		next := end + lengthsSize + int(lengths>>32)
		if next > len(b) || uint32(lengths) > uint32(lengths>>32) {
			break // a marker, the buffer's end or damage: the next call tells which
		}
		end = next
		count++
	}
	c.parts, c.count = append(c.parts, r.w.Take(end)), c.count+count
	return nil
}

func (r *Reader) readBlock(c *Chunk) error {
	if err := r.readMarker(); err != nil || r.done {
		return err
	}
	count, err := r.w.Number(writable.ReadVLong, "a block")
	if err != nil {
		return err
	}
	if count < 0 || count > math.MaxInt32 {
		return window.Corrupt(c.Offset, "a block claims %d records", count)
	}
	c.count, c.parts = int(count), make([][]byte, sections)
	for i := range c.parts {
		if c.parts[i], err = r.w.Sized(writable.ReadVLong, "a block"); err != nil {
			return err
		}
	}
	return nil
}

// Batches yields the remaining records, and stops after an error. The caller
// may keep them.
func (r *Reader) Batches() iter.Seq2[Batch, error] { return window.Decoded(r.Next, Chunk.Decode) }

// Records is Batches, one record at a time.
func (r *Reader) Records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for b, err := range r.Batches() {
			if err != nil {
				yield(Record{}, err)
				return
			}
			for key, value := range b.All() {
				if !yield(Record{key, value}, nil) {
					return
				}
			}
		}
	}
}
