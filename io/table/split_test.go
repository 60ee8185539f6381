package table_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestRandomSplitsMissAndRepeatNothing(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		rows := fill(t, create(t, url, plain), 600, 8000)
		total := 0
		for seed := range uint64(24) {
			random := rand.New(rand.NewPCG(seed, 0))
			opts, want := table.ReadOptions{SplitSize: []int64{0, 1, 1 << 20}[seed%3]}, rows
			if lo, hi := random.IntN(300), 300+random.IntN(200); seed%4 > 1 {
				opts.Query.Ranges = []table.Range{{End: rowKey(lo)}, {Start: rowKey(hi), End: rowKey(550)}}
				want = slices.Concat(rows[:lo], rows[hi:550])
			}
			ctx := (&job.Run{Serial: seed%2 == 0}).Context(t.Context())
			got, splits, err := table.ReadWithSplits(ctx, url, "t", opts, func() float64 {
				return []float64{-1, -1, -1, 0, 1, random.Float64(), random.Float64()}[random.IntN(7)]
			})
			must(t, err)
			if !slices.EqualFunc(want, got, func(a, b table.Row) bool { return string(a.Key) == string(b.Key) && len(b.Cells) == 2 }) {
				t.Fatalf("seed %d: %d rows after %d splits, want %d in order", seed, len(got), splits, len(want))
			}
			total += splits
		}
		if total < 50 {
			t.Errorf("only %d splits were made", total)
		}
	})
}

func TestLocalSamplesFollowTheBytes(t *testing.T) {
	store := create(t, tabletest.Local(t), plain)
	fill(t, store, 4000, 1000)
	samples, err := store.SampleKeys(t.Context(), "t")
	must(t, err)
	var sum int64
	for i, sample := range samples {
		sum += sample.Bytes
		if last := i == len(samples)-1; last != (len(sample.Key) == 0) || !last && i > 0 && string(sample.Key) <= string(samples[i-1].Key) {
			t.Fatalf("sample %d of %d has key %q", i, len(samples), sample.Key)
		}
	}
	if len(samples) < 10 || sum < 4000*1000 || sum > 4000*1100 {
		t.Errorf("%d samples add up to %d bytes", len(samples), sum)
	}
}
