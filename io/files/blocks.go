package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sheaf/sheaf/internal/batch"
)

// MaxRecordSize is the size in bytes past which a line or text record is refused.
const MaxRecordSize = 1 << 30

// A Block is a run of whole lines or records of UTF-8 text. It is valid only
// until the function that was given it returns.
type Block struct {
	Data []byte
	// Offset is the position of Data in the file's text, and 0 for the first block.
	Offset int64

	path      string
	origin    func() (int64, error) // the lines before the split
	preceding int64                 // the lines between the split's start and Data
	// Line resumes counting from here.
	counted, newlines int
}

// Line returns the line, from 1, that holds Data[at]. In a split that does not
// begin the file, the first call may have to count the lines before it.
func (b *Block) Line(at int) (int64, error) {
	if at < b.counted {
		b.counted, b.newlines = 0, 0
	}
	b.newlines += bytes.Count(b.Data[b.counted:at], newline)
	b.counted = at
	origin, err := b.origin()
	return origin + b.preceding + int64(b.newlines) + 1, err
}

// Reject reports Data[from:to] as a bad record. Stop if it returns an error.
func Reject[B any](out *Results[B], block *Block, from, to int, reason string) error {
	line, err := block.Line(from)
	if err != nil {
		return err
	}
	data := bytes.Clone(bytes.TrimRight(block.Data[from:to], "\r\n"))
	return out.Reject(BadRecord{Source: block.path, Line: line, Reason: reason, Data: data})
}

var newline = []byte{'\n'}

// Lines reads the lines that begin in the split, and calls parse on blocks of
// them, concurrently. Each line ends in "\n", except perhaps the file's last.
func (s *Split[B]) Lines(parse func(*Block, *Results[B]) error) error {
	return s.blocks(func(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }, parse)
}

// Blocks is Lines for a Format that is not splittable because its records may
// span lines. cut is called in sequence with data that begins a record, and
// returns the length of the whole records in it, or 0 to be called with more.
// The end of the file ends the last record, without a call.
func (s *Split[B]) Blocks(cut func(data []byte) int, parse func(*Block, *Results[B]) error) error {
	if !s.Whole() {
		return errors.New("a splittable format cannot be read with Blocks")
	}
	return s.blocks(cut, parse)
}

var blockBuffers = sync.Pool{New: func() any { return new([batch.TargetSize]byte) }}

func (s *Split[B]) blocks(cut func([]byte) int, parse func(*Block, *Results[B]) error) error {
	text, offset, err := s.openLines()
	if err != nil || text == nil {
		return err
	}
	defer text.Close()
	start := offset
	origin := sync.OnceValues(func() (int64, error) { return linesBefore(s.ctx, s.File, start) })
	var carried []byte
	for preceding, more := int64(0), true; more && s.Claim(offset); {
		buffer := blockBuffers.Get().(*[batch.TargetSize]byte)
		data, n, err := s.fill(text, append(buffer[:0], carried...), offset, cut)
		block := &Block{Data: data[:n], Offset: offset, path: s.File.Path, origin: origin, preceding: preceding}
		if more = err == nil; !more && !errors.Is(err, io.EOF) {
			return block.explain(err)
		}
		if n == 0 {
			blockBuffers.Put(buffer)
			break
		}
		carried = append(carried[:0], data[n:]...)
		if !s.Claim(offset + int64(n) - 1) {
			block.Data, more = linesStartingBefore(block.Data, int(s.End()-offset)), false
		}
		if offset == 0 && !s.Whole() {
			block.Data = bytes.TrimPrefix(block.Data, utf8BOM)
		}
		offset += int64(n)
		preceding += int64(bytes.Count(block.Data, newline))
		err = s.Go(func(out *Results[B]) error {
			defer blockBuffers.Put(buffer)
			return parse(block, out)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var errLongRecord = fmt.Errorf("the record is longer than the limit of %d MiB", MaxRecordSize>>20)

// explain adds the line to an error about the block's first record.
func (b *Block) explain(err error) error {
	if !errors.Is(err, errLongRecord) {
		return err
	}
	line, lineErr := b.Line(0)
	return errors.Join(fmt.Errorf("%s:%d: %w", b.path, line, err), lineErr)
}

// fill reads onto data, which lies at offset, until it begins with n > 0 bytes of
// whole records. At the end of the text it returns all of data, and io.EOF.
func (s *Split[B]) fill(text io.Reader, data []byte, offset int64, cut func([]byte) int) (_ []byte, n int, err error) {
	want := int64(batch.TargetSize)
	if !s.Whole() {
		want = min(want, s.End()-offset+firstStep/2)
	}
	for ; n == 0; want = min(2*want, MaxRecordSize) {
		if len(data) >= MaxRecordSize {
			return nil, 0, errLongRecord
		}
		if int64(len(data)) >= want {
			continue
		}
		if int64(cap(data)) < want {
			data = append(make([]byte, 0, want), data...)
		}
		got, err := readFull(text, data[len(data):want])
		if data = data[:len(data)+got]; err != nil {
			if errors.Is(err, io.EOF) {
				n = len(data)
			}
			return data, n, err
		}
		n = cut(data)
	}
	return data, n, nil
}

// linesStartingBefore cuts data after the line that holds data[limit-1].
func linesStartingBefore(data []byte, limit int) []byte {
	if i := bytes.IndexByte(data[limit-1:], '\n'); i >= 0 {
		return data[:limit+i]
	}
	return data
}

// openLines returns the text from the first line that begins in the split, and
// that line's offset. The reader is nil if there is no such line.
func (s *Split[B]) openLines() (io.ReadCloser, int64, error) {
	if s.Whole() {
		r, err := s.OpenText()
		return r, 0, err
	}
	offset := max(s.Start-1, 0)
	r, err := s.Open(offset)
	if err != nil || s.Start == 0 {
		return r, 0, err
	}
	for probe := make([]byte, firstStep/2); err == nil && offset < s.End(); {
		var n int
		n, err = r.Read(probe)
		if i := bytes.IndexByte(probe[:n], '\n'); i >= 0 && (err == nil || errors.Is(err, io.EOF)) {
			return readCloser{io.MultiReader(bytes.NewReader(probe[i+1:n]), r), r}, offset + int64(i) + 1, nil
		}
		offset += int64(n)
		if len(probe) < 64<<10 {
			probe = make([]byte, 2*len(probe))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return nil, 0, errors.Join(err, r.Close())
}
