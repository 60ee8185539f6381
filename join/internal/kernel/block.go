// Package kernel is the part of a join that needs no runner: it packs records
// into blocks by the hash of their key, groups a bucket's blocks within a memory
// budget, and walks a group's cross product. Keys and values are plain bytes.
//
// A block lives only as long as its job:
//
//	+---------+------+-------------+------------+--------------
//	| version | kind | source: u16 | count: u32 | count records
//	+---------+------+-------------+------------+--------------
//	record: key length (uvarint), value length (uvarint), key, value
//
// Fixed-width numbers are little-endian.
package kernel

import (
	"encoding/binary"
	"iter"
	"math"
)

// MaxSources is the number of sources that a block can tell apart.
const MaxSources = math.MaxUint16

const (
	blockVersion = 1
	headerSize   = 8
)

// Content says what a block's records are.
type Content byte

const (
	// Rows are records of a source.
	Rows Content = iota
	// Tallies stand for rows that were joined elsewhere: the value is their number.
	// With them a key's own bucket can count its rows, and knows not to report the
	// key's other rows as unmatched.
	Tallies
	// Samples have the hash of a sampled row's key as their key.
	Samples
)

// Block holds records of one source. It is never changed once built.
type Block []byte

// Content returns what the records are.
func (b Block) Content() Content { return Content(b[1]) }

// Source returns the position of the source that the records came from.
func (b Block) Source() int { return int(binary.LittleEndian.Uint16(b[2:])) }

// Len returns the number of records.
func (b Block) Len() int { return int(binary.LittleEndian.Uint32(b[4:])) }

// All yields each key and value.
func (b Block) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for at := headerSize; at < len(b); {
			key, value, end := b.record(at)
			if !yield(b[key:value:value], b[value:end:end]) {
				return
			}
			at = end
		}
	}
}

// record returns where the key and value of the record at an offset begin, and
// where it ends.
func (b Block) record(at int) (key, value, end int) {
	if k, v := int(b[at]), int(b[at+1]); k|v < 0x80 {
		return at + 2, at + 2 + k, at + 2 + k + v
	}
	k, n := binary.Uvarint(b[at:])
	v, m := binary.Uvarint(b[at+n:])
	key = at + n + m
	return key, key + int(k), key + int(k+v)
}

// Single returns a block of one row.
func Single(source int, key, value []byte) Block {
	var b builder
	b.add(key, value)
	return b.take(Rows, source)
}

// builder fills one block at a time.
type builder struct {
	buf   []byte
	count uint32
}

func recordSize(key, value []byte) int { return len(key) + len(value) + 2*binary.MaxVarintLen32 }

func (b *builder) fits(key, value []byte) bool {
	return recordSize(key, value) <= cap(b.buf)-len(b.buf)
}

// open starts a block with room for size bytes.
func (b *builder) open(size int) { b.buf, b.count = make([]byte, headerSize, size), 0 }

func (b *builder) add(key, value []byte) {
	if b.buf == nil {
		b.open(headerSize + recordSize(key, value))
	}
	buf := b.buf
	if len(key)|len(value) < 0x80 {
		buf = append(buf, byte(len(key)), byte(len(value)))
	} else {
		buf = binary.AppendUvarint(binary.AppendUvarint(buf, uint64(len(key))), uint64(len(value)))
	}
	b.buf = append(append(buf, key...), value...)
	b.count++
}

// take ends the block and hands it over.
func (b *builder) take(content Content, source int) Block {
	block := b.buf
	block[0], block[1] = blockVersion, byte(content)
	binary.LittleEndian.PutUint16(block[2:], uint16(source))
	binary.LittleEndian.PutUint32(block[4:], b.count)
	*b = builder{}
	return block
}
