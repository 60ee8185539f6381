package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRecord is the size of the longest record that a [Reader] accepts.
const MaxRecord = 64 << 20

// headSize is how much of a file is searched for its header, unless its first
// lines are longer.
const headSize = 64 << 10

// Block is a run of whole records.
type Block struct {
	Data []byte
	Line int64 // the line on which Data begins
}

// Reader cuts a file into blocks.
type Reader struct {
	// Header describes the file. It has no names if the file has no rows.
	Header Header

	src  io.Reader
	err  error  // from src; reported once the records before it are handed out
	rest []byte // read from src, not yet handed out
	line int64
}

// NewReader reads the start of src and finds its header. A fault in the text is
// an [*Error].
func NewReader(src io.Reader, opts Options) (*Reader, error) {
	r := &Reader{src: src}
	head := r.fill(r.fill(nil, 4<<10), headSize) // a tiny file needs no large buffer
	recoded := opts.Encoding != "" || bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	if recoded && !r.failed() {
		if opts.Dialect == (Dialect{}) && opts.Encoding == "" {
			opts.Dialect = Dialect{Separator: '\t', Quoted: true} // a spreadsheet's "Unicode text"
		}
		enc := encoding.Nop
		if opts.Encoding != "" {
			var err error
			if enc, err = htmlindex.Get(opts.Encoding); err != nil {
				return nil, fmt.Errorf("unknown encoding %q; try utf-16le, windows-1252 or shift_jis", opts.Encoding)
			}
		}
		r.src, r.err = transform.NewReader(io.MultiReader(bytes.NewReader(head), src), unicode.BOMOverride(enc.NewDecoder())), nil
		head = r.fill(nil, headSize)
	}
	bom := len(head)
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
	bom -= len(head)
	for {
		if r.failed() {
			return nil, r.err
		}
		h, start, err := findHeader(head, r.err != nil, opts)
		if errors.Is(err, errShortHead) && len(head) <= MaxRecord {
			head = r.fill(head, 4*len(head))
			continue
		}
		if err != nil {
			return nil, err
		}
		h.Offset, h.BOM, h.Recoded = start, bom, recoded
		r.Header, r.rest = h, head[start:]
		r.line = 1 + int64(bytes.Count(head[:start], []byte{h.lineEnd()}))
		return r, nil
	}
}

func (r *Reader) failed() bool { return r.err != nil && !errors.Is(r.err, io.EOF) }

// fill reads until buf has size bytes or the source ends.
func (r *Reader) fill(buf []byte, size int) []byte {
	if r.err == nil {
		buf = slices.Grow(buf, max(size-len(buf), 0))
	}
	for len(buf) < size && r.err == nil {
		var n int
		n, r.err = r.src.Read(buf[len(buf):size])
		buf = buf[:len(buf)+n]
	}
	return buf
}

// Next returns the next block, of about size bytes, or [io.EOF] after the last.
// It uses buf's memory if that is large enough, and keeps no reference to it.
func (r *Reader) Next(buf []byte, size int) (Block, error) {
	buf = buf[:0]
	for size = max(size, 1); ; size = min(2*size, MaxRecord+1) {
		n := min(len(r.rest), size-len(buf))
		buf, r.rest = append(buf, r.rest[:n]...), r.rest[n:]
		buf = r.fill(buf, size)
		drained := len(r.rest) == 0 && r.err != nil
		end := len(buf)
		if !drained || r.failed() {
			end = r.Header.lastBoundary(buf)
		}
		switch {
		case end > 0:
			if end < len(buf) {
				r.rest = slices.Concat(buf[end:], r.rest)
			}
			b := Block{Data: buf[:end], Line: r.line}
			r.line += int64(bytes.Count(b.Data, []byte{r.Header.lineEnd()}))
			return b, nil
		case drained:
			return Block{}, r.err
		case len(buf) > MaxRecord:
			return Block{}, &Error{r.line, fmt.Errorf("the record is longer than the limit of %d MiB; is a closing quote missing?", MaxRecord>>20)}
		}
	}
}

// lastBoundary returns the length of the whole records at the start of data,
// which must begin at a record.
//
// It is exact, yet seldom reads more than the last record. An odd run of quotes
// in the middle of a field either closes a quoted field or is plain text in an
// unquoted one: either way, what follows it is outside quotes.
func (h *Header) lastBoundary(data []byte) int {
	eol := h.lineEnd()
	end := bytes.LastIndexByte(data, eol) + 1
	if !h.Dialect.Quoted || bytes.IndexByte(data[:end], quote) < 0 {
		return end
	}
	for end > 0 {
		from := h.lastOutside(data[:end])
		if boundary := h.boundaryAfter(data[:end], from); boundary > 0 || from == 0 {
			return boundary
		}
		end = bytes.LastIndexByte(data[:from], eol) + 1
	}
	return 0
}

// lastOutside returns the last offset that is outside quotes whatever precedes it.
func (h *Header) lastOutside(data []byte) int {
	for end := len(data); ; {
		last := bytes.LastIndexByte(data[:end], quote)
		if last < 0 {
			return 0
		}
		for end = last; end > 0 && data[end-1] == quote; {
			end--
		}
		if (last-end)%2 == 0 && !h.startsField(data, end) {
			return last + 1
		}
	}
}

// boundaryAfter follows the quotes from an offset outside them, and returns the
// end of the last record that it passes, or 0.
func (h *Header) boundaryAfter(data []byte, at int) (boundary int) {
	for {
		plain, _, found := bytes.Cut(data[at:], []byte{quote})
		if i := bytes.LastIndexByte(plain, h.lineEnd()); i >= 0 {
			boundary = at + i + 1
		}
		if !found {
			return boundary
		}
		at += len(plain) + 1
		for open := h.startsField(data, at-1); open; {
			i := bytes.IndexByte(data[at:], quote)
			if i < 0 {
				return boundary
			}
			at += i + 1
			if open = at < len(data) && data[at] == quote; open {
				at++
			}
		}
	}
}

func (h *Header) startsField(data []byte, at int) bool {
	return at == 0 || data[at-1] == h.Dialect.Separator || data[at-1] == h.lineEnd()
}
