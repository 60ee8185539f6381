package kernel

import "encoding/binary"

// Prober joins the rows of one source, one at a time, with a [Table] of all the
// other sources. Several may share a table.
type Prober struct {
	table   *Table
	source  int
	hits    []int64 // rows seen, for each key of the table
	tallies *Partitioner
	touched int64 // keeps the compiler from dropping the loads in find
}

// NewProber returns a prober whose tallies go to the given number of buckets.
func NewProber(table *Table, source, buckets int) *Prober {
	tallies := NewPartitioner(source, buckets, 0)
	tallies.content = Tallies
	return &Prober{table: table, source: source, hits: make([]int64, len(table.keys)), tallies: tallies}
}

// lookAhead is the number of rows whose keys are looked up together.
const lookAhead = 32

const cacheLine = 64

// A lookup is a row of a block on its way through the table.
type lookup struct {
	key, value, end int
	hash            uint32
	k               int    // the key's number, or -1
	stored          span   // the key in the table
	first           uint32 // its first value
}

// Each visits a group for each row of a block. It is valid only during the call.
func (p *Prober) Each(block Block, visit func(*Group) error) error {
	var g Group
	var ahead [lookAhead]lookup
	blocks, row := []Block{block}, make([]span, 1)
	for at := headerSize; at < len(block); {
		n := 0
		for ; n < len(ahead) && at < len(block); n++ {
			l := &ahead[n]
			l.key, l.value, l.end = block.record(at)
			l.hash, at = hashKey(block[l.key:l.value]), l.end
		}
		p.find(block, ahead[:n])
		for i := range n {
			l := &ahead[i]
			if l.k >= 0 {
				p.hits[l.k]++
				p.table.fill(&g, l.k)
			} else {
				key := block[l.key:l.value]
				p.tally(key, 1)
				g.Reset(key, p.table.sources)
			}
			row[0] = span{0, uint32(l.value), uint32(l.end)}
			side := &g.Sides[p.source]
			side.blocks, side.values, side.Len = blocks, row, 1
			if err := visit(&g); err != nil {
				return err
			}
		}
	}
	return nil
}

// find looks up the keys of some rows. One row's loads each depend on the last,
// so it takes a step for all rows at a time, and they wait for memory together.
func (p *Prober) find(block Block, rows []lookup) {
	t := p.table
	for i := range rows {
		rows[i].k = t.likely(rows[i].hash)
	}
	var touched int64
	for i := range rows {
		if l := &rows[i]; l.k >= 0 {
			l.stored, l.first = t.keys[l.k], t.starts[l.k*t.sources]
			touched += p.hits[l.k]
		}
	}
	for i := range rows {
		if l := &rows[i]; l.k >= 0 && int(l.first) < len(t.values) {
			// A key's first value follows it.
			key := t.blocks[l.stored.block][l.stored.from-1:]
			touched += int64(key[0]) + int64(key[min(cacheLine, len(key)-1)]) + int64(t.values[l.first].to)
		}
	}
	p.touched = touched
	for i := range rows {
		l := &rows[i]
		if key := block[l.key:l.value]; l.k >= 0 && string(l.stored.in(t.blocks)) != string(key) {
			_, l.k = t.probe(l.hash, key)
		}
	}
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
