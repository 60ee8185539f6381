package kernel

import "sync"

// packSize leaves room for rows to be longer than the text they were read from.
const packSize = 384 << 10

var packBuffers = sync.Pool{New: func() any { return new([packSize]byte) }}

// Packer gathers rows into a block that is soon to be partitioned and recycled.
// The zero Packer is empty.
type Packer struct{ b builder }

// Add copies a row.
func (p *Packer) Add(key, value []byte) {
	if p.b.buf == nil {
		p.b.buf = packBuffers.Get().(*[packSize]byte)[:headerSize]
	}
	p.b.add(key, value)
}

// Take hands over the rows as a block of a source, or nil if there are none.
func (p *Packer) Take(source int) Block {
	if p.b.count == 0 {
		return nil
	}
	return p.b.take(Rows, source)
}

// Recycle takes back the memory of a Packer's block that nothing refers to.
func Recycle(b Block) {
	if cap(b) == packSize {
		packBuffers.Put((*[packSize]byte)(b[:packSize]))
	}
}
