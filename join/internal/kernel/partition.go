package kernel

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"

	"github.com/zeebo/xxh3"
)

// SampleBucket is the bucket of blocks of [Samples].
const SampleBucket = -1

const (
	firstBlock = 512
	maxBlock   = 32 << 10
	// maxOpen bounds the memory of one partitioner's unfinished blocks.
	maxOpen = 64 << 20
	// wholeBlock is the block size when there is only one bucket.
	wholeBlock = 512 << 10
)

// Buckets returns the number of buckets for inputs of a total size, which is 0
// if unknown. Buckets fit a core's cache while there are few enough of them to
// keep a block open for each; after that they fit the default memory budget.
func Buckets(size int64) int {
	const cached, inMemory, few, most = 1 << 20, 16 << 20, 512, 1 << 16
	if size <= 0 {
		return few
	}
	return int(min(max(min(size/cached, few), size/inMemory, 1), most))
}

// Routed is a block on its way to a bucket.
type Routed struct {
	Bucket int
	Block  Block
}

// Partitioner packs one source's records into blocks, one open for each bucket.
type Partitioner struct {
	content   Content
	source    int
	blockSize int
	open      []builder
	full      []Routed

	stride, untilSample int
	samples             builder
}

// NewPartitioner returns a partitioner of rows. It also samples about one key
// in every stride, unless that is 0.
func NewPartitioner(source, buckets, stride int) *Partitioner {
	p := &Partitioner{source: source, open: make([]builder, buckets), stride: stride}
	p.blockSize = min(maxOpen/buckets, maxBlock)
	if buckets == 1 {
		p.blockSize = wholeBlock
	}
	if stride > 0 {
		p.untilSample = 1 + rand.IntN(stride)
	}
	return p
}

// Add copies a record into the bucket of its key.
func (p *Partitioner) Add(key, value []byte) {
	hash := xxh3.Hash(key)
	if p.untilSample--; p.untilSample == 0 {
		p.sample(hash)
	}
	p.addTo(bucketOf(hash, len(p.open)), key, value)
}

func bucketOf(hash uint64, buckets int) int { return int(hash >> 32 * uint64(buckets) >> 32) }

func (p *Partitioner) addTo(bucket int, key, value []byte) {
	b := &p.open[bucket]
	if !b.fits(key, value) {
		// Blocks start small and grow, so little is wasted on a small input.
		size := min(max(4*cap(b.buf), firstBlock), p.blockSize)
		p.finish(bucket)
		b.open(max(size, headerSize+recordSize(key, value)))
	}
	b.add(key, value)
	// No processor follows hundreds of streams of writes by itself.
	if ahead := len(b.buf) + 64; ahead < cap(b.buf) {
		prefetch(&b.buf[:ahead+1][ahead])
	}
}

func (p *Partitioner) finish(bucket int) {
	if b := &p.open[bucket]; b.count > 0 {
		p.full = append(p.full, Routed{bucket, b.take(p.content, p.source)})
	}
}

// sample uses gaps of random length, which no pattern in the input can fall into.
func (p *Partitioner) sample(hash uint64) {
	p.untilSample = 1 + rand.IntN(2*p.stride-1)
	var key [8]byte
	binary.LittleEndian.PutUint64(key[:], hash)
	if p.samples.add(key[:], nil); len(p.samples.buf) >= maxBlock {
		p.finishSamples()
	}
}

func (p *Partitioner) finishSamples() {
	if p.samples.count > 0 {
		p.full = append(p.full, Routed{SampleBucket, p.samples.take(Samples, p.source)})
	}
}

// Ready reports whether Take has anything to give.
func (p *Partitioner) Ready() bool { return len(p.full) > 0 }

// Take hands over the blocks that have filled up.
func (p *Partitioner) Take() []Routed {
	full := p.full
	p.full = nil
	return full
}

// Flush hands over everything that is left.
func (p *Partitioner) Flush() []Routed {
	for bucket := range p.open {
		p.finish(bucket)
	}
	p.finishSamples()
	return p.Take()
}

// Tallier packs [Tallies], which tell a key's own bucket about rows that were
// joined elsewhere. With them it can count the key's rows, and knows not to
// report the key's other rows as unmatched.
type Tallier struct{ *Partitioner }

// NewTallier returns a tallier for rows of one source.
func NewTallier(source, buckets int) Tallier {
	p := NewPartitioner(source, buckets, 0)
	p.content = Tallies
	return Tallier{p}
}

// Count records that n rows of a key were joined elsewhere.
func (t Tallier) Count(key []byte, n int64) {
	var value [binary.MaxVarintLen64]byte
	t.Add(key, binary.AppendUvarint(value[:0], uint64(n)))
}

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
