package kernel

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// fanOut is the number of parts into which an oversized bucket is cut.
const fanOut = 32

// Limits bound the memory of a [Bucket].
type Limits struct {
	Budget  int64  // bytes of rows, with their index, held at once
	TempDir string // where the rest goes; "" for the system's folder
}

// Bucket collects blocks and then groups them by key.
//
// Within its budget it is a hash join in memory. Beyond it, the heaviest key so
// far is streamed to buffers and all other rows are cut into parts on disk by a
// new hash. Each part is then a bucket in turn. Every round takes out one key,
// so this ends whatever the skew.
type Bucket struct {
	sources int
	limits  Limits
	held    []Block
	cost    int64
	spill   *overflow
	spilled int64
}

// overflow is the state of a bucket that has outgrown its budget.
type overflow struct {
	file  spillFile
	heavy Group
	seed  maphash.Seed
	open  [fanOut]builder
	parts [fanOut][]extent
	// The open blocks are of this content and source.
	content Content
	source  int
}

// NewBucket returns an empty bucket, which must be closed.
func NewBucket(sources int, limits Limits) *Bucket { return &Bucket{sources: sources, limits: limits} }

// Add takes a block, which it may keep.
func (b *Bucket) Add(block Block) error {
	if b.spill != nil {
		return b.scatter(block)
	}
	b.held = append(b.held, block)
	if b.cost += int64(len(block)) + rowCost*int64(block.Len()); b.cost <= b.limits.Budget {
		return nil
	}
	b.spill = &overflow{file: spillFile{dir: b.limits.TempDir}, seed: maphash.MakeSeed()}
	b.spill.heavy.Reset(heaviest(b.held), b.sources)
	for i := range b.spill.heavy.Sides {
		b.spill.heavy.Sides[i].Buffer = &spillBuffer{file: &b.spill.file, limit: b.share(4 * b.sources)}
	}
	held := b.held
	b.held = nil
	for _, block := range held {
		if err := b.scatter(block); err != nil {
			return err
		}
	}
	return nil
}

// share returns the size of one of n buffers that divide the budget.
func (b *Bucket) share(n int) int { return int(min(b.limits.Budget/int64(n), 1<<20)) }

// heaviest returns the key that holds most of the blocks' weight, if one does,
// and otherwise any key. This is Boyer and Moore's majority vote.
func heaviest(blocks []Block) []byte {
	var leader []byte
	lead := 0
	for _, block := range blocks {
		for key, value := range block.All() {
			weight := len(value) + rowCost
			if bytes.Equal(key, leader) {
				lead += weight
			} else if lead -= weight; lead < 0 {
				leader, lead = key, -lead
			}
		}
	}
	return bytes.Clone(leader)
}

func (b *Bucket) scatter(block Block) error {
	o := b.spill
	if block.Content() != o.content || block.Source() != o.source {
		if err := o.flush(); err != nil {
			return err
		}
		o.content, o.source = block.Content(), block.Source()
	}
	side, limit := &o.heavy.Sides[o.source], min(b.share(2*fanOut), 4*maxBlock)
	for key, value := range block.All() {
		var err error
		switch {
		case !bytes.Equal(key, o.heavy.Key):
			part := maphash.Bytes(o.seed, key) % fanOut
			if o.open[part].add(key, value); len(o.open[part].buf) >= limit {
				err = o.flushPart(int(part))
			}
		case o.content == Tallies:
			n, _ := binary.Uvarint(value)
			side.Elsewhere += int64(n)
		default:
			side.Len++
			err = side.Buffer.Add(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *overflow) flush() error {
	for part := range o.open {
		if err := o.flushPart(part); err != nil {
			return err
		}
	}
	return nil
}

func (o *overflow) flushPart(part int) error {
	if o.open[part].count == 0 {
		return nil
	}
	block := o.open[part].take(o.content, o.source)
	e, err := o.file.write(block)
	o.parts[part], o.open[part].buf = append(o.parts[part], e), block[:headerSize]
	return err
}

// Groups visits each key's group, which is valid only during the call. It uses
// t as scratch space.
func (b *Bucket) Groups(t *Table, visit func(*Group) error) error {
	if b.spill != nil {
		return b.spilledGroups(t, visit)
	}
	t.Load(b.sources, b.held)
	defer t.Release()
	return t.Each(visit)
}

func (b *Bucket) spilledGroups(t *Table, visit func(*Group) error) error {
	o := b.spill
	if err := o.flush(); err != nil {
		return err
	}
	b.spilled += o.file.size
	if err := visit(&o.heavy); err != nil {
		return err
	}
	o.heavy, o.open = Group{}, [fanOut]builder{}
	for _, extents := range o.parts {
		if err := b.partGroups(extents, t, visit); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bucket) partGroups(extents []extent, t *Table, visit func(*Group) error) error {
	part := NewBucket(b.sources, b.limits)
	defer part.Close()
	for _, e := range extents {
		block, err := b.spill.file.read(nil, e)
		if err == nil {
			err = part.Add(block)
		}
		if err != nil {
			return err
		}
	}
	err := part.Groups(t, visit)
	b.spilled += part.spilled
	return err
}

// Spilled returns the bytes that went to disk, once Groups has returned.
func (b *Bucket) Spilled() int64 { return b.spilled }

// Close frees the bucket's memory and disk space.
func (b *Bucket) Close() {
	if b.spill != nil {
		b.spill.file.close()
	}
	b.held, b.spill = nil, nil
}
