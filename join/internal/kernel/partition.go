package kernel

import (
	"encoding/binary"
	"math/rand/v2"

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
// keep a block open for each; after that they stay small enough for a runner that
// sends a bucket as one message, as Flink does.
func Buckets(size int64) int {
	const cached, message, few, most = 1 << 20, 2 << 20, 512, 1 << 16
	if size <= 0 {
		return few
	}
	return int(min(max(min(size/cached, few), size/message, 1), most))
}

// Routed is a block on its way to a bucket.
type Routed struct {
	Bucket int
	Block  Block
}

// Partitioner packs one source's records into blocks, one open for each bucket.
//
// If its samples show that one key has most of a bucket's rows, that key gets
// blocks of its own, which a [Spreader] can deal out without copying them.
type Partitioner struct {
	content   Content
	source    int
	blockSize int
	lanes     []lane
	full      []Routed

	stride, untilSample int
	samples             builder
}

// A lane is the unfinished blocks of one bucket.
type lane struct {
	open builder
	// The samples vote for the bucket's commonest key, by Boyer and Moore's rule.
	leader uint64 // its hash
	lead   int
	heavy  *builder // for the leader's rows
}

// NewPartitioner returns a partitioner of rows. It also samples about one key
// in every stride, unless that is 0.
func NewPartitioner(source, buckets, stride int) *Partitioner {
	p := &Partitioner{source: source, lanes: make([]lane, buckets), stride: stride}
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
	bucket := bucketOf(hash, len(p.lanes))
	l := &p.lanes[bucket]
	if p.untilSample--; p.untilSample == 0 {
		p.sample(hash)
		l.vote(hash)
	}
	b := &l.open
	if l.heavy != nil && hash == l.leader {
		b = l.heavy
	}
	if !b.fits(key, value) {
		// Blocks start small and grow, so little is wasted on a small input.
		size := min(max(4*cap(b.buf), firstBlock), p.blockSize)
		p.finish(bucket, b)
		b.open(max(size, headerSize+recordSize(key, value)))
	}
	b.add(key, value)
	// No processor follows hundreds of streams of writes by itself.
	if ahead := len(b.buf) + 64; ahead < cap(b.buf) {
		prefetch(&b.buf[:ahead+1][ahead])
	}
}

func bucketOf(hash uint64, buckets int) int { return int(hash >> 32 * uint64(buckets) >> 32) }

func (l *lane) vote(hash uint64) {
	const clearLead = 8
	switch {
	case l.lead == 0:
		l.leader, l.lead = hash, 1
	case hash != l.leader:
		l.lead--
	default:
		if l.lead++; l.lead == clearLead && l.heavy == nil {
			l.heavy = new(builder)
		}
	}
}

func (p *Partitioner) finish(bucket int, b *builder) {
	if b != nil && b.count > 0 {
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
	for bucket := range p.lanes {
		p.finish(bucket, &p.lanes[bucket].open)
		p.finish(bucket, p.lanes[bucket].heavy)
	}
	p.finishSamples()
	return p.Take()
}
