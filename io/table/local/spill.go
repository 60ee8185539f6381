package local

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/cockroachdb/crlib/crbytes"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/klauspost/compress/s2"
)

// spill is a scratch file of sorted runs that wait to be merged. It is safe for
// concurrent use. It is never synced, and means nothing to another process.
//
// A run is a list of blocks, each a list of records:
//
//	+--------+--------------+------------+-------------+-------+
//	| shared | size of rest | value size | rest of key | value |
//	+--------+--------------+------------+-------------+-------+
//
// The numbers are uvarints. shared counts the bytes that the key has in common
// with the one before it in the block. A value over maxInline is stored apart,
// and its extent takes its place, so that a merge holds one at a time.
type spill struct {
	path string
	file vfs.File
	size atomic.Int64
}

const (
	maxInline = 16 << 10
	maxBound  = 256
)

// spillBlock is the size of a block before compression. Tests lower it.
var spillBlock = 64 << 10

// extent locates bytes in a spill.
type extent struct {
	At         int64
	Size, Sum  uint32
	Compressed bool
}

const extentSize = 17

// spilledRun holds distinct keys of one table, in order.
type spilledRun struct{ blocks []spilledBlock }

type spilledBlock struct {
	extent
	bound []byte // its first key, cut to maxBound bytes
}

func (s *store) newSpill() (*spill, error) {
	path := s.stagingPath("runs")
	file, err := s.fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	return &spill{path: path, file: file}, nil
}

// spillIO reads and writes a spill for one goroutine.
type spillIO struct {
	*spill
	packed []byte
	plain  int // writes still to be made without compression
}

// Data that does not compress well also compresses slowly. After a write of such
// data, plainWrites more are made as they are.
const plainWrites = 15

func (s *spillIO) write(data []byte) (e extent, err error) {
	if e.Compressed = s.plain == 0; e.Compressed {
		if s.packed = s2.Encode(s.packed[:cap(s.packed)], data); len(s.packed) > len(data)*2/5 {
			s.plain = plainWrites
		}
		data = s.packed
	} else {
		s.plain--
	}
	e.Size, e.Sum = uint32(len(data)), crc32.ChecksumIEEE(data)
	e.At = s.size.Add(int64(e.Size)) - int64(e.Size)
	_, err = s.file.WriteAt(data, e.At)
	return e, err
}

// read returns what write stored, in buf if that has room.
func (s *spillIO) read(buf []byte, e extent) (data []byte, err error) {
	if !e.Compressed {
		return s.fetch(buf, e)
	}
	if s.packed, err = s.fetch(s.packed, e); err != nil {
		return nil, err
	}
	return s2.Decode(buf[:cap(buf)], s.packed)
}

func (s *spill) fetch(buf []byte, e extent) ([]byte, error) {
	buf = room(buf, int(e.Size))[:e.Size]
	if _, err := s.file.ReadAt(buf, e.At); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(buf) != e.Sum {
		return nil, fmt.Errorf("%s is damaged: wrong checksum at byte %d", s.path, e.At)
	}
	return buf, nil
}

// add stores a source's cells as a run. Each key must stay valid until the next.
func (s *spill) add(cells source) (spilledRun, error) {
	var (
		out         = spillIO{spill: s}
		run         spilledRun
		block       = make([]byte, 0, spillBlock+maxInline)
		bound, last []byte
	)
	endBlock := func() error {
		if len(block) == 0 {
			return nil
		}
		e, err := out.write(block)
		run.blocks = append(run.blocks, spilledBlock{e, bound})
		block, last = block[:0], nil
		return err
	}
	err := cells(func(key, value []byte) error {
		if len(block) == 0 {
			bound = bytes.Clone(key[:min(len(key), maxBound)])
		}
		shared := crbytes.CommonPrefix(last, key)
		block = binary.AppendUvarint(block, uint64(shared))
		block = binary.AppendUvarint(block, uint64(len(key)-shared))
		block = binary.AppendUvarint(block, uint64(len(value)))
		if len(value) > maxInline {
			e, err := out.write(value)
			if err != nil {
				return err
			}
			value, _ = binary.Append(nil, binary.LittleEndian, e) // fails only for other types
		}
		block, last = append(append(block, key[shared:]...), value...), key
		if len(block) < spillBlock {
			return nil
		}
		return endBlock()
	})
	err = cmp.Or(err, endBlock())
	return run, err
}

// cursor reads a spilledRun.
type cursor struct {
	in          *spillIO
	blocks      []spilledBlock // not yet read
	block, rest []byte

	key    []byte // nil after the last
	shared int    // bytes that key has in common with the key before it
	stored []byte // the value, or its extent
	apart  bool
}

// seek returns a cursor at the run's first key that is not before from, which
// is at most maxBound long.
func (r *spilledRun) seek(in *spillIO, from []byte) (cursor, error) {
	first := sort.Search(len(r.blocks), func(i int) bool { return bytes.Compare(r.blocks[i].bound, from) >= 0 })
	c := cursor{in: in, blocks: r.blocks[max(first-1, 0):]}
	for {
		if err := c.next(); err != nil || c.key == nil || bytes.Compare(c.key, from) >= 0 {
			return c, err
		}
	}
}

func (c *cursor) next() (err error) {
	if len(c.rest) == 0 {
		if len(c.blocks) == 0 {
			c.key = nil
			return nil
		}
		if c.block, err = c.in.read(room(c.block, spillBlock), c.blocks[0].extent); err != nil {
			return err
		}
		c.blocks, c.rest = c.blocks[1:], c.block
	}
	shared, d := uvarint(c.rest)
	keySize, d := uvarint(d)
	valueSize, d := uvarint(d)
	if c.apart = valueSize > maxInline; c.apart {
		valueSize = extentSize
	}
	if c.shared = shared; shared == 0 { // a block's first key is whole
		c.shared = crbytes.CommonPrefix(c.key, d[:keySize])
	}
	c.key = append(c.key[:shared], d[:keySize]...)
	c.stored, c.rest = d[keySize:keySize+valueSize], d[keySize+valueSize:]
	return nil
}

// value returns the current value, which is valid until the cursor moves.
func (c *cursor) value() ([]byte, error) {
	if !c.apart {
		return c.stored, nil
	}
	var e extent
	if _, err := binary.Decode(c.stored, binary.LittleEndian, &e); err != nil {
		return nil, err
	}
	return c.in.read(nil, e)
}

// cuts returns ascending keys that divide runs into at most n parts of about
// equal size, and of no less than minPart blocks.
func cuts(runs []*spilledRun, n int) (keys [][]byte) {
	const minPart = 32
	var bounds [][]byte
	for _, r := range runs {
		for _, b := range r.blocks {
			bounds = append(bounds, b.bound)
		}
	}
	slices.SortFunc(bounds, bytes.Compare)
	n = min(n, len(bounds)/minPart)
	for i := 1; i < n; i++ {
		keys = append(keys, bounds[i*len(bounds)/n])
	}
	return slices.CompactFunc(keys, bytes.Equal)
}

func uvarint(d []byte) (int, []byte) {
	if d[0] < 0x80 {
		return int(d[0]), d[1:]
	}
	v, n := binary.Uvarint(d)
	return int(v), d[n:]
}
