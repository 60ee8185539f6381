package rya

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func init() {
	batch.RegisterMap[*counter]()
	travel.RegisterElement[Total]()
	travel.Register[sumFn]()
	register.Function1x2(byShard)
	register.Emitter1[Total]()
}

// A Position is a place in a statement.
type Position string

// The positions that [Count] totals.
const (
	Subject   Position = "subject"
	Predicate Position = "predicate"
	Graph     Position = "graph"
)

// A Total is the number of statements that have a term in a position.
type Total struct {
	Position Position
	// Term is in N-Triples, and is empty for the default graph.
	Term  string
	Count int64
}

// CountOptions configure [Count].
type CountOptions struct {
	// By lists the positions to total. The default is all three.
	By []Position
	// Shards is the number of groups into which the terms are shuffled; each must
	// fit a worker's memory. The default is 256. With 1, the totals come in order.
	Shards int
}

// Count turns a PCollection of [term.Statement] into one of [Total], for each
// subject, predicate and graph over the whole input.
func Count(s beam.Scope, statements beam.PCollection, opts CountOptions) (beam.PCollection, error) {
	s = s.Scope("rya.Count")
	batches, err := rdf.Pack(s, statements)
	if err != nil {
		return beam.PCollection{}, err
	}
	return CountBatches(s, batches, opts)
}

// Check reports options that are wrong.
func (o CountOptions) Check() error {
	for i, position := range o.By {
		if position != Subject && position != Predicate && position != Graph || slices.Contains(o.By[:i], position) {
			return fmt.Errorf("cannot count by %q; name each of subject, predicate and graph at most once", position)
		}
	}
	if o.Shards < 0 {
		return fmt.Errorf("the number of shards, %d, is negative", o.Shards)
	}
	return nil
}

// CountBatches is [Count] for a PCollection of [term.Batch].
func CountBatches(s beam.Scope, batches beam.PCollection, opts CountOptions) (beam.PCollection, error) {
	s = s.Scope("rya.CountBatches")
	if err := cmp.Or(batch.Expect[term.Batch](batches), opts.Check()); err != nil {
		return beam.PCollection{}, err
	}
	if len(opts.By) == 0 {
		opts.By = []Position{Subject, Predicate, Graph}
	}
	blocks, err := batch.Map(s, batch.Global(s, batches), &counter{By: opts.By, Shards: cmp.Or(opts.Shards, 256)}, group, nil)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &sumFn{opts.By}, beam.GroupByKey(s, beam.ParDo(s, byShard, blocks))), nil
}

// A countBlock holds partial totals. Each is a key, as a uvarint length and bytes,
// and a uvarint count. A key is the position's index, the term's kind and its text.
type countBlock struct {
	Shard int
	Data  []byte
}

func byShard(b countBlock) (int, []byte) { return b.Shard, b.Data }

// A counter totals what it sees, and emits the totals when it holds many.
type counter struct {
	By     []Position
	Shards int

	slots  map[string]int // by key: an index of counts
	counts []uint64
	key    []byte
}

func (c *counter) Map(ctx context.Context, in term.Batch, out *batch.Output[countBlock]) error {
	var last [3]struct { // tables are sorted, so terms come in runs
		term term.Term
		slot int
	}
	for n, s := range in.All() {
		for i, position := range c.By {
			t := &s.Graph
			switch position {
			case Subject:
				t = &s.Subject
			case Predicate:
				t = &s.Predicate
			}
			if n == 0 || t.Value != last[i].term.Value || t.Kind != last[i].term.Kind {
				last[i].term, last[i].slot = *t, c.slot(i, t)
			}
			c.counts[last[i].slot]++
		}
	}
	if len(c.counts) < 1<<15 {
		return nil
	}
	return c.Close(ctx, out)
}

func (c *counter) slot(position int, t *term.Term) int {
	c.key = append(append(c.key[:0], byte(position), byte(t.Kind)), t.Value...)
	slot, ok := c.slots[string(c.key)]
	if !ok {
		if c.slots == nil {
			c.slots = map[string]int{}
		}
		slot, c.counts = len(c.counts), append(c.counts, 0)
		c.slots[string(c.key)] = slot
	}
	return slot
}

func (c *counter) Close(_ context.Context, out *batch.Output[countBlock]) error {
	blocks := map[int][]byte{}
	for key, slot := range c.slots {
		shard := int(xxh3.HashString(key) % uint64(c.Shards))
		blocks[shard] = binary.AppendUvarint(wire.AppendText(blocks[shard], key), c.counts[slot])
	}
	clear(c.slots)
	c.counts = c.counts[:0]
	for shard, data := range blocks {
		if err := out.Emit(countBlock{shard, data}); err != nil {
			return err
		}
	}
	return nil
}

// A sumFn adds up the partial totals of one shard.
type sumFn struct{ By []Position }

func (fn *sumFn) ProcessElement(_ int, blocks func(*[]byte) bool, emit func(Total)) {
	type partial struct {
		key   []byte
		count uint64
	}
	var all []partial
	for block := []byte(nil); blocks(&block); {
		for i := 0; i < len(block); {
			key, next := wire.Text(block, i)
			count, n := binary.Uvarint(block[next:])
			all, i = append(all, partial{key, count}), next+n
		}
	}
	slices.SortFunc(all, func(a, b partial) int { return bytes.Compare(a.key, b.key) })
	var sum uint64
	for i, p := range all {
		if sum += p.count; i+1 == len(all) || !bytes.Equal(p.key, all[i+1].key) {
			t := term.Term{Kind: term.Kind(p.key[1]), Value: wire.Str(p.key[2:])}
			emit(Total{fn.By[p.key[0]], t.String(), int64(sum)})
			sum = 0
		}
	}
}
