package parse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// MaxText is the most input that a parser holds at once, which bounds a term
// as it is written in the file.
const MaxText = 512 << 20

// ErrTooLong reports input past MaxText.
var ErrTooLong = fmt.Errorf("a term or statement is longer than %d MiB", MaxText>>20)

// BOM is the UTF-8 byte order mark.
const BOM = "\xef\xbb\xbf"

const (
	firstRead = 8 << 10 // most files in a folder of many are small
	usualRead = 256 << 10
)

// Input is a window that slides over a stream.
type Input struct {
	Buf  []byte
	Pos  int  // the next byte to parse
	Mark int  // the first byte that Fill must keep; at most Pos
	EOF  bool // Buf ends where the stream does

	r        io.Reader
	err      error
	read     int // the size of the next read
	maxRead  int
	offset   int64 // of Buf[0] in the stream
	line     int64 // of Buf[lineFrom]
	lineFrom int
}

// NewInput returns an empty window at the start of r.
func NewInput(r io.Reader, c *Config) Input {
	in := Input{r: r, line: 1, read: cmp.Or(c.BufferSize, firstRead), maxRead: cmp.Or(c.BufferSize, usualRead)}
	if c.Scratch != nil {
		in.Buf = c.Scratch.input
	}
	return in
}

// Fill drops what lies before Mark and reads more, which moves Pos and Mark and
// overwrites Buf. What is kept at least doubles, so rescanning it after each
// call costs linear time. A read error is held back until the bytes before it
// have been offered.
func (in *Input) Fill() error {
	if in.err != nil || in.EOF {
		return in.err
	}
	kept := in.Buf[in.Mark:]
	if len(kept) >= MaxText {
		return &Error{Line: in.Line(in.Pos), Err: ErrTooLong}
	}
	in.Line(in.Mark)
	in.offset += int64(in.Mark)
	in.Pos, in.Mark, in.lineFrom = in.Pos-in.Mark, 0, 0

	size := min(max(len(kept)+in.read, 2*len(kept)), MaxText)
	if cap(in.Buf) < size || cap(in.Buf) > 8*size {
		in.Buf = make([]byte, min(size+in.read/4, MaxText))
	}
	in.read = min(4*in.read, in.maxRead)
	in.Buf = in.Buf[:size]
	n := copy(in.Buf, kept)
	for n < size && in.err == nil {
		var m int
		m, in.err = in.r.Read(in.Buf[n:])
		n += m
	}
	if in.Buf = in.Buf[:n]; errors.Is(in.err, io.EOF) {
		in.EOF, in.err = true, nil
	}
	return nil
}

// Need fills until n bytes follow Pos, or the stream ends.
func (in *Input) Need(n int) error {
	for len(in.Buf)-in.Pos < n && !in.EOF {
		if err := in.Fill(); err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether the buffer has s at Pos.
func (in *Input) Has(s string) bool {
	return len(in.Buf)-in.Pos >= len(s) && string(in.Buf[in.Pos:in.Pos+len(s)]) == s
}

// Take moves past s if it is at Pos.
func (in *Input) Take(s string) bool {
	if !in.Has(s) {
		return false
	}
	in.Pos += len(s)
	return true
}

// Offset returns the position of Pos in the stream.
func (in *Input) Offset() int64 { return in.offset + int64(in.Pos) }

// Line returns the line of Buf[i]. It counts from where it was last asked, so
// that parsers need not count as they go.
func (in *Input) Line(i int) int64 {
	if i >= in.lineFrom {
		in.line += lineEnds(in.Buf[in.lineFrom:i])
	} else {
		in.line -= lineEnds(in.Buf[i:in.lineFrom])
	}
	in.lineFrom = i
	return in.line
}

func lineEnds(b []byte) int64 { return int64(bytes.Count(b, []byte{'\n'})) }
