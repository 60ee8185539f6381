package kernel

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func liveHeap() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// feed streams n numbered rows of a source into a bucket, keeping none.
func feed(t *testing.T, b *Bucket, source, n, size int, key func(int) string) {
	p := NewPartitioner(source, 1, 0)
	value, name := make([]byte, size), []byte(nil)
	for i := range n {
		binary.LittleEndian.PutUint32(value, uint32(i))
		name = append(name[:0], key(i)...)
		p.Add(name, value)
		blocks := p.Take()
		if i == n-1 {
			blocks = append(blocks, p.Flush()...)
		}
		for _, r := range blocks {
			if err := b.Add(r.Block); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestOversizedBucketsStayWithinBudget(t *testing.T) {
	const budget = 4 << 20
	hot := func(int) string { return "hot" }
	for _, c := range []struct {
		left, right, size int
		key               func(int) string
		tuples, sum       int64 // of all the rows' numbers in all tuples
	}{
		{10e6, 1, 4, hot, 10e6, 10e6 * (10e6 - 1) / 2},
		{5000, 5000, 2000, hot, 25e6, 25e6 * 4999},
		{3e5, 3e5, 40, strconv.Itoa, 3e5, 3e5 * (3e5 - 1)},
	} {
		dir, before := t.TempDir(), liveHeap()
		b := NewBucket(2, Limits{Budget: budget, TempDir: dir})
		feed(t, b, 0, c.left, c.size, c.key)
		feed(t, b, 1, c.right, min(c.size, 200), c.key)
		var tuples, sum, peak int64
		p := Product[uint32]{
			Decode: func(_ int, value []byte) (uint32, error) { return binary.LittleEndian.Uint32(value), nil },
			Visit: func(tuple []uint32) error {
				if tuples, sum = tuples+1, sum+int64(tuple[0]+tuple[1]); tuples%(c.tuples/4) == 0 {
					peak = max(peak, liveHeap()-before)
				}
				return nil
			},
		}
		err := b.Groups(new(Table), func(g *Group) error { return p.Run(g, Inner.Select(nil, g)) })
		if err != nil || tuples != c.tuples || sum != c.sum || peak > 2*budget || b.Spilled() == 0 {
			t.Errorf("%d by %d: %v, %d tuples, sum %d, %d bytes held, %d spilled", c.left, c.right, err, tuples, sum, peak, b.Spilled())
		}
		if visible, _ := os.ReadDir(dir); len(visible) > 0 && runtime.GOOS != "windows" {
			t.Errorf("a killed process would leave %v", visible)
		}
		b.Close()
	}
}

func TestSpillingWithoutDiskFails(t *testing.T) {
	b := NewBucket(1, Limits{Budget: 10, TempDir: t.TempDir() + "/absent"})
	defer b.Close()
	if err := b.Add(Single(0, []byte("k"), make([]byte, 100))); !strings.Contains(fmt.Sprint(err), "spilling to disk") {
		t.Errorf("got %v", err)
	}
}

func TestHotKeyIsSpreadEvenly(t *testing.T) {
	const buckets, stride, rows = 8, 128, 5000
	census := NewCensus(2)
	var blocks []Routed
	for source := range 2 {
		p := NewPartitioner(source, buckets, stride)
		for i := range rows {
			p.Add([]byte("hot"), nil)
			p.Add([]byte(strconv.Itoa(i)), nil)
		}
		for _, r := range p.Flush() {
			if r.Bucket == SampleBucket {
				census.Add(r.Block)
			} else {
				blocks = append(blocks, r)
			}
		}
	}
	hot := census.Hot(Inner, stride, 1<<20)
	if len(hot) != 1 || hot[0].Fragments < 10 {
		t.Fatalf("got %+v", hot)
	}
	dealt := map[int]int{}
	count := func(routed []Routed) {
		for _, r := range routed {
			if spread, ok := Fragment(r.Bucket, buckets, 2); ok && r.Block.Source() == spread {
				dealt[r.Bucket] += r.Block.Len()
			}
		}
	}
	s := NewSpreader(hot, 2, buckets, 3)
	for _, r := range blocks {
		count(s.Add(r))
	}
	count(s.Flush())
	for bucket, n := range dealt {
		if len(dealt) != hot[0].Fragments || n > 2*rows/len(dealt)+2 {
			t.Errorf("bucket %d of %d got %d rows", bucket, len(dealt), n)
		}
	}
}

// A local runner still holds the blocks that it has passed on, so a copy of a hot
// key's rows would double their memory.
func TestHotRowsAreDealtWithoutCopying(t *testing.T) {
	const buckets, rows = 8, 200_000
	census, p := NewCensus(1), NewPartitioner(0, buckets, 16)
	for i := range rows {
		p.Add([]byte("hot"), nil)
		p.Add([]byte(strconv.Itoa(i)), nil)
		p.Add([]byte("hot"), nil)
	}
	blocks, originals := p.Flush(), map[*byte]bool{}
	for _, r := range blocks {
		if originals[&r.Block[0]] = true; r.Bucket == SampleBucket {
			census.Add(r.Block)
		}
	}
	var dealt, copied, tallied uint64
	count := func(routed []Routed) {
		for _, r := range routed {
			switch _, fragment := Fragment(r.Bucket, buckets, 1); {
			case r.Block.Content() == Tallies:
				for _, value := range r.Block.All() {
					n, _ := binary.Uvarint(value)
					tallied += n
				}
			case fragment && !originals[&r.Block[0]]:
				copied += uint64(r.Block.Len())
				fallthrough
			case fragment:
				dealt += uint64(r.Block.Len())
			}
		}
	}
	s := NewSpreader(census.Hot(Inner, 16, rows), 1, buckets, 0)
	for _, r := range blocks {
		if r.Bucket != SampleBucket {
			count(s.Add(r))
		}
	}
	if count(s.Flush()); dealt != 2*rows || tallied != dealt || copied > dealt/4 {
		t.Errorf("dealt %d rows, tallied %d and copied %d", dealt, tallied, copied)
	}
}

// With so many keys, some twenty absent ones share their 32-bit hash with a key
// of the table, and some ten of the table's share theirs with each other.
func TestProberTellsApartKeysWithOneHash(t *testing.T) {
	const keys = 300_000
	rows := func(source, n int) Block {
		var p Packer
		for i := range n {
			key := []byte(strconv.Itoa(i))
			p.Add(key, key)
		}
		return p.Take(source)
	}
	var table Table
	table.Load(2, []Block{rows(1, keys)})
	seen := 0
	err := NewProber(&table, 0, 1).Each(rows(0, 2*keys), func(g *Group) error {
		want := []string{strconv.Itoa(seen), strconv.Itoa(seen)}
		if seen++; seen > keys {
			want = want[:1]
		}
		var got []string
		for _, side := range g.Sides {
			for value, err := range side.All() {
				if err != nil {
					return err
				}
				got = append(got, string(value))
			}
		}
		if string(g.Key) != want[0] || !slices.Equal(got, want) {
			return fmt.Errorf("key %s has the values %q, not %q", g.Key, got, want)
		}
		return nil
	})
	if err != nil || seen != 2*keys {
		t.Fatalf("after %d rows: %v", seen, err)
	}
}
