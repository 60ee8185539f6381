// Package bunzip decompresses bzip2 on all cores.
//
//	file   = stream...
//	stream = "BZh" level block... end
//	block  = blockMagic crc codes
//	end    = endMagic crc padding
//
// Blocks are independent, but have no length and start at any bit. So the input is
// cut at each magic, and each block is decoded as a stream of its own. A magic may
// also occur among a block's codes by chance: then the piece before it does not
// decode, and is tried again together with the next.
package bunzip

import (
	"bytes"
	"errors"
	"io"
	"math/bits"
	"regexp"
	"runtime"
	"sync"

	"github.com/dsnet/compress/bzip2"
)

// maxJoins is how many false magics one block may hold.
const maxJoins = 8

var (
	header     = regexp.MustCompile(`^BZh[1-9]$`)
	cutHeader  = regexp.MustCompile(`^B(Z(h([1-9]|$)|$)|$)`)
	errHeader  = errors.New("expected the header of a stream")
	errCRC     = errors.New("a stream has the wrong checksum")
	decoders   = sync.Pool{New: func() any { return new(bzip2.Reader) }}
	textBuffer = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// A task is a piece that is being decoded.
type task struct {
	piece
	text *bytes.Buffer // nil unless the piece is a block
	err  error
	done sync.WaitGroup
}

func start(p piece) *task {
	t := &task{piece: p}
	if p.bits(0, magicBits) == blockMagic && !p.last {
		t.done.Go(t.decode)
	}
	return t
}

func (t *task) decode() {
	decoder := decoders.Get().(*bzip2.Reader)
	defer decoders.Put(decoder)
	t.text = textBuffer.Get().(*bytes.Buffer)
	t.text.Reset()
	if t.err = decoder.Reset(bytes.NewReader(t.stream())); t.err == nil {
		_, t.err = t.text.ReadFrom(decoder)
	}
}

type reader struct {
	scanner scanner
	scanErr error // io.EOF once the last piece has been started
	tasks   []*task

	started bool
	crc     uint32 // of the stream's blocks so far
	text    *bytes.Buffer
	err     error
}

// NewReader returns the contents of all the streams in source, which it reads only
// during its own Read. No text is returned before its checksum has been checked.
func NewReader(source io.Reader) io.Reader {
	return &reader{scanner: scanner{source: source}, text: new(bytes.Buffer)}
}

func (r *reader) Read(p []byte) (int, error) {
	for r.text.Len() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.advance()
	}
	return r.text.Read(p)
}

// take returns the next piece, decoded, and keeps the cores busy with those after it.
func (r *reader) take() (*task, error) {
	for r.scanErr == nil && len(r.tasks) < 2*runtime.GOMAXPROCS(0) {
		var p piece
		if p, r.scanErr = r.scanner.next(); r.scanErr == nil {
			r.tasks = append(r.tasks, start(p))
		}
		if p.last {
			r.scanErr = io.EOF
		}
	}
	if len(r.tasks) == 0 {
		return nil, r.scanErr
	}
	t := r.tasks[0]
	r.tasks = r.tasks[1:]
	t.done.Wait()
	return t, nil
}

// advance moves past one header, block or end of a stream.
func (r *reader) advance() error {
	t, err := r.take()
	if err != nil {
		return err
	}
	cause := r.accept(t)
	for joins := 0; cause != nil && joins < maxJoins && !t.last; joins++ {
		next, err := r.take()
		if err != nil {
			break
		}
		t = start(t.join(next.piece))
		if t.done.Wait(); r.accept(t) == nil {
			return nil
		}
	}
	return cause
}

// accept takes a decoded piece, or changes nothing and says what is wrong with it.
func (r *reader) accept(t *task) error {
	crc := uint32(t.bits(magicBits, crcBits))
	switch {
	case !r.started:
		err := checkHeader(t.piece, 0)
		r.started = err == nil
		return err
	case errors.Is(t.err, io.ErrUnexpectedEOF): // not the end of the input, since a magic follows
		return errNoMagic
	case t.err != nil:
		return t.err
	case t.text != nil:
		textBuffer.Put(r.text)
		r.text, r.crc = t.text, bits.RotateLeft32(r.crc, 1)^crc
		return nil
	case t.bits(0, magicBits) == blockMagic || t.to-t.from < magicBits+crcBits:
		return io.ErrUnexpectedEOF
	case crc != r.crc:
		return errCRC
	}
	if end := (t.from + magicBits + crcBits + 7) / 8; !t.last || end < len(t.data) {
		if err := checkHeader(t.piece, end); err != nil {
			return err
		}
	}
	r.crc = 0
	return nil
}

// checkHeader checks that the rest of a piece, from a byte on, starts a stream.
func checkHeader(p piece, at int) error {
	switch rest := p.data[at:]; {
	case p.last && (len(rest) == 0 || cutHeader.Match(rest)):
		return io.ErrUnexpectedEOF
	case !header.Match(rest) || p.to%8 != 0:
		return errHeader
	}
	return nil
}
