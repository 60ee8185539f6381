package kernel

import "encoding/binary"

// Prober joins the rows of one source, one at a time, with a [Table] of all the
// other sources. Several may share a table.
type Prober struct {
	table   *Table
	source  int
	hits    []int64 // rows seen, for each key of the table
	tallies *Partitioner
}

// NewProber returns a prober whose tallies go to the given number of buckets.
func NewProber(table *Table, source, buckets int) *Prober {
	tallies := NewPartitioner(source, buckets, 0)
	tallies.content = Tallies
	return &Prober{table, source, make([]int64, len(table.keys)), tallies}
}

// Each visits a group for each row of a block. It is valid only during the call.
func (p *Prober) Each(block Block, visit func(*Group) error) error {
	var g Group
	blocks, row := []Block{block}, make([]span, 1)
	for at := headerSize; at < len(block); {
		from, value, end := block.record(at)
		at = end
		key := block[from:value]
		if k := p.table.find(key); k >= 0 {
			p.hits[k]++
			p.table.fill(&g, k)
		} else {
			p.tally(key, 1)
			g.Reset(key, p.table.sources)
		}
		row[0] = span{0, uint32(value), uint32(end)}
		side := &g.Sides[p.source]
		side.blocks, side.values, side.Len = blocks, row, 1
		if err := visit(&g); err != nil {
			return err
		}
	}
	return nil
}

func (p *Prober) tally(key []byte, n int64) {
	var value [binary.MaxVarintLen64]byte
	p.tallies.Add(key, binary.AppendUvarint(value[:0], uint64(n)))
}

// Take hands over the blocks of [Tallies] that have filled up.
func (p *Prober) Take() []Routed { return p.tallies.Take() }

// Flush hands over the remaining tallies, and ends the prober.
func (p *Prober) Flush() []Routed {
	for k, n := range p.hits {
		if n > 0 {
			p.tally(p.table.key(k), n)
		}
	}
	return p.tallies.Flush()
}
