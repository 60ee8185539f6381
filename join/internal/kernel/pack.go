package kernel

import "github.com/sheaf/sheaf/internal/spare"

// packSize leaves room for rows to be longer than the text they were read from.
const packSize = 384 << 10

// Packer gathers rows into a block that is soon to be done with, and can then go
// to [spare.Put]. The zero Packer is empty.
type Packer struct{ b builder }

// Add copies a row.
func (p *Packer) Add(key, value []byte) {
	if p.b.buf == nil {
		p.b.buf = spare.Get(packSize)[:headerSize]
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
