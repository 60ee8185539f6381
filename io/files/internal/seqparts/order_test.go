package seqparts

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/files/writable"
)

type collector [][]byte

func (c *collector) Append(key, value []byte) error {
	*c = append(*c, kv.Append(nil, key, value))
	return nil
}

func (*collector) Close() error { return nil }

// Whatever their ranks, and through spills, records come out as Compare orders them.
func TestRecordsComeOutInOrder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	defer func(size int) { shuffle.MergeBuffer = size }(shuffle.MergeBuffer)
	shuffle.MergeBuffer = 2000
	random := rand.New(rand.NewPCG(7, 8))
	text := func() []byte {
		return []byte(strings.Repeat("é\x00", random.IntN(3)*30) + strconv.Itoa(random.IntN(99)))
	}
	for class, newKey := range map[writable.Class]func() []byte{
		writable.Text:   func() []byte { return writable.AppendText(nil, text()) },
		writable.Bytes:  func() []byte { return writable.AppendBytes(nil, text()) },
		writable.Int:    func() []byte { return writable.AppendInt(nil, random.Int32N(500)-250) },
		writable.Long:   func() []byte { return writable.AppendLong(nil, (random.Int64N(9)-4)<<random.IntN(60)) },
		writable.Double: func() []byte { return writable.AppendDouble(nil, float64(random.IntN(50)-25)) },
	} {
		records, err := newOrder(class)
		if err != nil {
			t.Fatal(err)
		}
		var want, got, runs collector
		table := shuffle.NewTable(records, 1, shuffle.NoSum)
		for range 40 {
			for range random.IntN(200) {
				want = append(want, kv.Append(nil, newKey(), []byte{byte(random.IntN(4))}))
				table.Add(kv.Append(nil, want[len(want)-1], nil))
			}
			if err := table.Flush(func(run shuffle.Run) error { runs = append(runs, run.Pairs); return nil }); err != nil {
				t.Fatal(err)
			}
		}
		merged, err := shuffle.Merge(t.Context(), records, func(run *[]byte) bool {
			if len(runs) > 0 {
				*run, runs = runs[0], runs[1:]
			}
			return *run != nil
		})
		if err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(want, records.Compare)
		if err := copyRecords(t.Context(), &got, merged.Groups()); err != nil || merged.Close() != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: merged %d of %d records, %v", class, len(got), len(want), err)
		}
	}
}
