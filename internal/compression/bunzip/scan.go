package bunzip

import (
	"errors"
	"io"
	"slices"
)

const (
	blockMagic = 0x314159265359
	endMagic   = 0x177245385090
	magicBits  = 48
	crcBits    = 32

	// maxPiece is more than the bytes of any block: 900,001 codes of 20 bits, and their tables.
	maxPiece = 4 << 20
	readSize = 32 << 10
)

var errNoMagic = errors.New("a block has no end")

// A piece is the bits from one magic up to the next, or to the end of the input.
type piece struct {
	data     []byte
	from, to int // in bits of data; from is less than 8
	last     bool
}

// bits returns the n bits that follow the first skip bits of the piece.
func (p piece) bits(skip, n int) (value uint64) {
	for i := p.from + skip; i < min(p.from+skip+n, p.to); i++ {
		value = value<<1 | uint64(p.data[i/8]>>(7-i%8)&1)
	}
	return value
}

// join returns p with the piece that follows it.
func (p piece) join(next piece) piece {
	whole := p.to / 8
	return piece{data: slices.Concat(p.data[:whole], next.data), from: p.from, to: 8*whole + next.to, last: next.last}
}

// stream returns a stream whose one block is p.
func (p piece) stream() []byte {
	out := append(make([]byte, 0, len(p.data)+16), "BZh9"...)
	whole := (p.to - p.from) / 8
	for i := range whole {
		c := p.data[i] << p.from
		if p.from > 0 {
			c |= p.data[i+1] >> (8 - p.from)
		}
		out = append(out, c)
	}
	spare := (p.to - p.from) % 8
	pending := p.bits(8*whole, spare)
	put := func(value uint64, n int) {
		for pending, spare = pending<<n|value, spare+n; spare >= 8; spare -= 8 {
			out = append(out, byte(pending>>(spare-8)))
		}
	}
	put(endMagic, magicBits)
	put(p.bits(magicBits, crcBits), crcBits) // the checksum of one block is its stream's too
	put(0, 7)
	return out
}

// inMagic marks the values that a magic's second last byte has, at any alignment.
var inMagic = func() (table [256]bool) {
	for shift := range 8 {
		table[uint64(blockMagic)<<shift>>8&0xff], table[uint64(endMagic)<<shift>>8&0xff] = true, true
	}
	return table
}()

// A scanner cuts its source before each magic.
type scanner struct {
	source  io.Reader
	err     error
	data    []byte // from the byte in which the next piece starts
	from    int    // that piece's first bit
	scanned int    // bytes of data
	window  uint64 // the last of them
}

// next returns a piece. After the last one it must not be called again.
func (s *scanner) next() (piece, error) {
	for {
		if at, found := s.findMagic(); found {
			p := piece{data: s.data[:(at+7)/8], from: s.from, to: at}
			s.data, s.from, s.scanned = s.data[at/8:], at%8, s.scanned-at/8
			return p, nil
		}
		switch {
		case s.err == io.EOF: //nolint:errorlint // Readers return io.EOF bare.
			return piece{data: s.data, from: s.from, to: 8 * len(s.data), last: true}, nil
		case s.err != nil:
			return piece{}, s.err
		case len(s.data) > maxPiece:
			return piece{}, errNoMagic
		}
		s.data = slices.Grow(s.data, readSize)
		var n int
		n, s.err = s.source.Read(s.data[len(s.data):cap(s.data)])
		s.data = s.data[:len(s.data)+n]
	}
}

// findMagic returns the first bit of the next magic in data.
func (s *scanner) findMagic() (at int, found bool) {
	for s.scanned < len(s.data) {
		s.window = s.window<<8 | uint64(s.data[s.scanned])
		s.scanned++
		if !inMagic[byte(s.window>>8)] {
			continue
		}
		for shift := range 8 {
			at = 8*s.scanned - shift - magicBits
			if magic := s.window >> shift & (1<<magicBits - 1); (magic == blockMagic || magic == endMagic) && at > s.from {
				return at, true
			}
		}
	}
	return 0, false
}
