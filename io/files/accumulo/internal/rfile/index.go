// Package rfile reads Accumulo's RFiles and the metadata of its exports,
// without a pipeline.
//
// An RFile is a BCFile: compressed blocks, found through its tail.
//
//	data and index blocks ... meta blocks, meta index, [crypto parameters],
//	int64 meta index offset, [int64 crypto offset], version, 16 magic bytes
//
// The meta block RFile.index lists the locality groups. Each is a sorted run of
// data blocks under a tree of index blocks, whose entries hold a key at or
// after the last one below them. A data block holds keys, each written relative
// to the one before, and values.
//
// RFiles are raw: a table's cells are what is left after merging its files,
// clipping them to their tablets and applying deletes and versions. Plan cuts
// that work into Pieces, and Piece.Read does it.
package rfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/window"
)

// ErrCorrupt is wrapped by every error about a damaged file.
var ErrCorrupt = window.ErrCorrupt

const (
	bcfileMagic = "\xd1\x11\xd3\x68\x91\xb5\xd7\xb6\x39\xdf\x41\x40\x92\xba\xe1\x50"
	indexMagic  = 0x20637474
	// notEncrypted is the crypto parameters of a plain file from Accumulo 2 on.
	notEncrypted = "U+1F47B"
	// maxLevels is far above the height of any real index.
	maxLevels = 64
)

var errEncrypted = errors.New("the RFile is encrypted: compact the table without encryption and export it again")

// Index lists the data blocks of an RFile.
type Index struct {
	// Version is that of the RFile's index: 3, 4, 6, 7 or 8.
	Version int
	codec   string
	groups  []group
}

// group is a locality group. Block i holds rows from rows[i] to rows[i+1], both
// included.
type group struct {
	blocks []Block
	rows   [][]byte
}

type indexReader struct {
	Index
	file     io.ReaderAt
	size     int64
	numbered []Block // every data block, by which versions 3 and 4 find them
	unspent  int64   // blocks never overlap, so their sizes add up to less than the file's
}

// ReadIndex reads the index of the RFile of the given size.
func ReadIndex(file io.ReaderAt, size int64) (*Index, error) {
	r := &indexReader{file: file, size: size, unspent: size}
	metaIndex, mayBeEncrypted, err := r.readTail()
	if err != nil {
		return nil, err
	}
	meta, err := r.readMetaBlocks(metaIndex)
	if mayBeEncrypted && errors.Is(err, ErrCorrupt) {
		return nil, errEncrypted
	} else if err != nil {
		return nil, err
	}

	d := meta["data:BCFile.index"]
	r.codec = string(d.take(d.bcNumber()))
	for n := d.bcNumber(); n > 0 && !d.bad; n-- {
		r.numbered = append(r.numbered, r.region(d))
	}
	if d.bad {
		return nil, window.Corrupt(d.offset, "the list of blocks is malformed")
	}
	if err := r.readGroups(meta["data:RFile.index"]); err != nil {
		return nil, err
	}
	return &r.Index, nil
}

// readTail returns the meta index.
func (r *indexReader) readTail() (metaIndex *decoder, mayBeEncrypted bool, err error) {
	const tailSize = int64(8 + 8 + 4 + len(bcfileMagic))
	tail, err := readAt(r.file, max(r.size-tailSize, 0), min(r.size, tailSize))
	if err != nil {
		return nil, false, err
	}
	if r.size < tailSize || !bytes.HasSuffix(tail, []byte(bcfileMagic)) {
		return nil, false, errors.New("not an RFile, or one that is cut short: it does not end as a BCFile does")
	}
	d := &decoder{b: tail}
	start, crypto, major := d.fixed(8), d.fixed(8), d.fixed(2)
	switch major {
	case 1:
		start = crypto // the only offset
	case 2, 3:
	default:
		return nil, false, fmt.Errorf("BCFile version %d is not supported: only 1 to 3 are", major)
	}
	if start < 0 || start > r.size || r.size-start > press.MaxBlock {
		return nil, false, window.Corrupt(r.size-tailSize, "the meta index lies outside the file")
	}
	b, err := readAt(r.file, start, r.size-start)
	if err != nil {
		return nil, false, err
	}
	if major == 3 {
		d := &decoder{b: b}
		d.take(crypto - start)
		if parameters := d.take(d.fixed(4)); d.bad {
			return nil, false, window.Corrupt(start, "the crypto parameters are malformed")
		} else if string(parameters) != notEncrypted {
			return nil, false, errEncrypted
		}
	}
	return &decoder{b: b, offset: start}, major == 2, nil
}

func (r *indexReader) readMetaBlocks(d *decoder) (map[string]*decoder, error) {
	meta := map[string]*decoder{"data:BCFile.index": nil, "data:RFile.index": nil}
	for n := d.bcNumber(); n > 0 && !d.bad; n-- {
		name, codec, block := string(d.take(d.bcNumber())), string(d.take(d.bcNumber())), r.region(d)
		if seen, wanted := meta[name]; wanted && seen == nil && !d.bad {
			raw, err := block.read(r.file, codec)
			if err != nil {
				return nil, err
			}
			meta[name] = &decoder{b: raw, offset: block.Offset}
		}
	}
	for _, block := range meta {
		if block == nil || d.bad {
			return nil, window.Corrupt(d.offset, "the meta index is malformed")
		}
	}
	return meta, nil
}

func (r *indexReader) region(d *decoder) Block {
	b := Block{Offset: d.bcNumber(), Size: d.bcNumber(), RawSize: d.bcNumber()}
	if b.Offset < 0 || b.Size <= 0 || b.RawSize < 0 || b.Size > r.size-b.Offset {
		d.bad = true
	}
	return b
}

func (r *indexReader) readGroups(d *decoder) error {
	if d.fixed(4) != indexMagic {
		return window.Corrupt(d.offset, "the index has the wrong magic number")
	}
	switch r.Version = int(d.fixed(4)); r.Version {
	case 3, 4, 6, 7, 8:
	default:
		return fmt.Errorf("RFile version %d is not supported: only 3 to 8 are", r.Version)
	}
	// In version 8 the groups of a sample follow, and repeat some of the cells.
	for n := d.count(); n > 0 && !d.bad; n-- {
		if isDefault := d.fixed(1) != 0; !isDefault {
			d.take(d.fixed(2) & 0xffff) // its name
		}
		if r.Version < 8 {
			if first := d.count(); r.Version <= 4 {
				d.numbered = r.numbered[min(first, int64(len(r.numbered))):]
			}
		}
		for families := d.fixed(4); families > 0 && !d.bad; families-- {
			d.take(d.count() + 8) // a family and its count
		}
		g := group{rows: [][]byte{nil}}
		if hasFirstKey := d.fixed(1) != 0; hasFirstKey {
			g.rows[0] = d.key().Row
		}
		blocks := int64(-1)
		if r.Version >= 6 {
			blocks = d.count()
		}
		if err := r.readNode(d, &g, maxLevels); err != nil {
			return err
		}
		if blocks >= 0 && blocks != int64(len(g.blocks)) {
			return window.Corrupt(d.offset, "the index lists %d of its %d blocks", len(g.blocks), blocks)
		}
		r.groups = append(r.groups, g)
	}
	if d.bad {
		return window.Corrupt(d.offset, "the index is malformed")
	}
	return nil
}

// readNode adds the data blocks under one index node to g.
func (r *indexReader) readNode(d *decoder, g *group, above int64) error {
	var level int64
	if r.Version >= 6 {
		level = d.count()
		d.take(4 + 1) // the node's place among its siblings
	}
	entries := d.count()
	if r.Version >= 4 {
		d.take(4*entries + 4) // each entry's offset, and their size
	}
	for ; entries > 0 && !d.bad; entries-- {
		row, cells := d.key().Row, d.count()
		var block Block
		if r.Version >= 6 {
			block = r.region(d)
		} else if d.bad = d.bad || len(d.numbered) == 0; !d.bad {
			block, d.numbered = d.numbered[0], d.numbered[1:]
		}
		r.unspent -= block.Size
		if d.bad = d.bad || r.unspent < 0 || level >= above || bytes.Compare(row, g.rows[len(g.rows)-1]) < 0; d.bad {
			break
		}
		if level == 0 {
			block.Cells = int32(cells)
			g.blocks, g.rows = append(g.blocks, block), append(g.rows, row)
			continue
		}
		raw, err := block.read(r.file, r.codec)
		if err != nil {
			return err
		}
		if err := r.readNode(&decoder{b: raw, offset: block.Offset}, g, level); err != nil {
			return err
		}
	}
	if d.bad {
		return window.Corrupt(d.offset, "the index is malformed")
	}
	return nil
}
