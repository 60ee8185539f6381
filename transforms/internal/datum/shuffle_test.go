package datum_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// each goes through runs as a runner does.
func each(runs [][]byte) func(*[]byte) bool {
	return func(run *[]byte) bool {
		if len(runs) == 0 {
			return false
		}
		*run, runs = runs[0], runs[1:]
		return true
	}
}

// checkShuffle sends random pairs through tables and mergers of random sizes. Each
// key must come out once, in order and in its part, with the sum that went in.
func checkShuffle[K comparable](t *testing.T, newKey func(*rand.Rand) K, compare func(a, b K) int) {
	t.Setenv("TMPDIR", t.TempDir())
	defer func(size int) { shuffle.MergeBuffer = size }(shuffle.MergeBuffer)
	types := must(datum.PairOf[K, int32]())
	keys, values := datum.NewCodec[K](types.Key), datum.NewCodec[int32](types.Value)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		parts, want := make([][][]byte, 1+random.IntN(4)), map[K]int64{}
		table := shuffle.NewTable(types.Key, len(parts), []shuffle.Sum{shuffle.NoSum, types.Value.Sum()}[seed%2])
		for range random.IntN(12) {
			for range random.IntN(400) {
				key, value := newKey(random), int32(random.Uint32())>>random.IntN(3)
				want[key] += int64(value)
				table.Add(kv.Append(nil, must(keys.Append(nil, key)), must(values.Append(nil, value))))
			}
			must(0, table.Flush(func(run shuffle.Run) error {
				parts[run.Part] = append(parts[run.Part], run.Pairs)
				return nil
			}))
		}
		got := map[K]int64{}
		for part, runs := range parts {
			shuffle.MergeBuffer = 1 << random.IntN(20)
			m := must(shuffle.Merge(t.Context(), types.Key, each(runs)))
			var order []K
			for key, all := range m.Groups() {
				k := must(keys.Decode(key))
				if order = append(order, k); writable.Partition(types.Key.Hash(key), len(parts)) != part {
					t.Fatalf("seed %d: %v is in part %d", seed, k, part)
				}
				for value := range all {
					if n := datum.Long(value); n != int64(int32(n)) {
						t.Fatalf("seed %d: a partial sum, %d, does not fit its type", seed, n)
					} else if got[k] += n; random.IntN(20) == 0 {
						got[k] = want[k] // A reducer may stop early.
						break
					}
				}
			}
			must(0, m.Close())
			if !slices.IsSortedFunc(order, compare) || len(slices.Compact(slices.Clone(order))) != len(order) {
				t.Fatalf("seed %d: the keys of part %d are %v", seed, part, order)
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func randomText(r *rand.Rand) string {
	return strings.Repeat("é\x00", r.IntN(3)*r.IntN(40)) + fmt.Sprint(r.IntN(30))[r.IntN(2):]
}

func TestShuffle(t *testing.T) {
	t.Run("long", func(t *testing.T) {
		checkShuffle(t, func(r *rand.Rand) int64 { return (r.Int64N(41) - 20) << r.IntN(60) }, cmp.Compare)
	})
	t.Run("text", func(t *testing.T) { checkShuffle(t, randomText, cmp.Compare) })
	t.Run("double", func(t *testing.T) {
		checkShuffle(t, func(r *rand.Rand) float64 { return math.Ldexp(float64(r.IntN(9))-4.5, r.IntN(20)-10) }, cmp.Compare)
	})
	type textFirst struct{ A, B string }
	t.Run("text first", func(t *testing.T) {
		checkShuffle(t, func(r *rand.Rand) textFirst { return textFirst{strings.Repeat("\x00", r.IntN(3)*8), randomText(r)} },
			func(a, b textFirst) int { return cmp.Or(cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B)) })
	})
	type key struct {
		Flag bool
		Text string
		N    int32
	}
	t.Run("struct", func(t *testing.T) {
		checkShuffle(t, func(r *rand.Rand) key { return key{r.IntN(2) == 0, randomText(r), r.Int32N(5) - 2} },
			func(a, b key) int {
				return cmp.Or(cmp.Compare(fmt.Sprint(a.Flag), fmt.Sprint(b.Flag)), cmp.Compare(a.Text, b.Text), cmp.Compare(a.N, b.N))
			})
	})
}

func TestAnUnwritableDiskIsAnError(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	defer func(size int) { shuffle.MergeBuffer = size }(shuffle.MergeBuffer)
	shuffle.MergeBuffer = 0
	_, err := shuffle.Merge(t.Context(), must(datum.Of[int32]()), each([][]byte{kv.Append(nil, []byte{0}, nil)}))
	if err == nil || !strings.Contains(err.Error(), "cannot sort on disk") {
		t.Errorf("got %v", err)
	}
}
