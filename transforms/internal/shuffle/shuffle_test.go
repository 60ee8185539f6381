package shuffle

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// checkShuffle sends random pairs through tables and mergers of random sizes. Each
// key must come out once, in order and in its part, with the sum that went in.
func checkShuffle[K comparable](t *testing.T, newKey func(*rand.Rand) K, compare func(a, b K) int) {
	t.Setenv("TMPDIR", t.TempDir())
	types := must(datum.PairOf[K, int32]())
	keys, values := datum.NewCodec[K](types.Key), datum.NewCodec[int32](types.Value)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		mergers, want := make([]*Merger, 1+random.IntN(4)), map[K]int64{}
		table := NewTable(types, len(mergers), seed%2 == 0)
		for part := range mergers {
			mergers[part] = NewMerger(types.Key, 1<<random.IntN(20))
		}
		for range random.IntN(12) {
			for range random.IntN(400) {
				key, value := newKey(random), int32(random.Uint32())>>random.IntN(3)
				want[key] += int64(value)
				table.Add(datum.AppendPair(nil, must(keys.Append(nil, key)), must(values.Append(nil, value))))
			}
			for part, run := range table.Runs() {
				must(0, mergers[part].Add(run))
			}
			table.Reset()
		}
		got := map[K]int64{}
		for part, m := range mergers {
			var order []K
			for key, all := range m.Groups() {
				k := must(keys.Decode(key))
				if order = append(order, k); writable.Partition(types.Key.Hash(key), len(mergers)) != part {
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
	err := NewMerger(must(datum.Of[int32]()), 0).Add(datum.AppendPair(nil, []byte{0}, nil))
	if err == nil || !strings.Contains(err.Error(), "cannot sort on disk") {
		t.Errorf("got %v", err)
	}
}
