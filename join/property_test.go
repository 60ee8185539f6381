package join_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/join"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func init() {
	join.RegisterPair[int, int]()
	join.Register[*lister]()
	register.Function1x2(splitRow)
	beam.RegisterType(reflect.TypeFor[row]())
}

// A row's value is unique within its table, and one of them is the zero value.
type row struct {
	Key   string
	Value int
}

func splitRow(r row) (string, int) { return r.Key, r.Value }

func keyed(s beam.Scope, rows []row) beam.PCollection {
	return beam.ParDo(s, splitRow, beam.CreateList(s, rows))
}

// randomRows draws keys so that a few are hot and some are in one table only.
func randomRows(rng *rand.Rand, most int) []row {
	rows := make([]row, rng.IntN(most))
	keys := rng.Perm(40)
	slices.Sort(keys[:rng.IntN(40)])
	for i := range rows {
		rows[i] = row{strings.Repeat("k", keys[rng.IntN(1+rng.IntN(1+rng.IntN(40)))]*5), i}
	}
	return rows
}

var kinds = map[string]func(beam.Scope, beam.PCollection, beam.PCollection, join.Options) (beam.PCollection, error){
	"inner": join.Inner[int, int], "left": join.Left[int, int], "right": join.Right[int, int],
	"full": join.Full[int, int], "semi": join.Semi, "anti": join.Anti,
}

func nestedLoop(kind string, left, right []row) (lines []string) {
	add := func(key string, value any) { lines = append(lines, fmt.Sprint(key, " ", value)) }
	for _, l := range left {
		matched := false
		for _, r := range right {
			if l.Key == r.Key && kind != "semi" && kind != "anti" {
				add(l.Key, join.Pair[int, int]{Left: l.Value, Right: r.Value, HasLeft: true, HasRight: true})
			}
			matched = matched || l.Key == r.Key
		}
		if !matched && (kind == "left" || kind == "full") {
			add(l.Key, join.Pair[int, int]{Left: l.Value, HasLeft: true})
		}
		if matched && kind == "semi" || !matched && kind == "anti" {
			add(l.Key, l.Value)
		}
	}
	for _, r := range right {
		if (kind == "right" || kind == "full") && !slices.ContainsFunc(left, func(l row) bool { return l.Key == r.Key }) {
			add(r.Key, join.Pair[int, int]{Right: r.Value, HasRight: true})
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func collectLines(s beam.Scope, col beam.PCollection) func() []string {
	get := testkit.CollectKV[any, any](s, col)
	return func() (lines []string) {
		for _, kv := range get() {
			lines = append(lines, fmt.Sprint(kv.Key, " ", kv.Value))
		}
		return slices.Sorted(slices.Values(lines))
	}
}

// eachSetting runs a test on random tables with every runner and strategy, in
// memory and spilling.
func eachSetting(t *testing.T, tables, most int, test func(t *testing.T, runner string, tables [][]row, opts join.Options)) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, strategy := range []join.Strategy{join.Shuffle, join.Broadcast, join.Skew} {
			seeds := uint64(2)
			if runner == "direct" {
				seeds = 12
			}
			for seed := range seeds {
				rng := rand.New(rand.NewPCG(seed, 7))
				opts := join.Options{Strategy: strategy, HotKeyTuples: 8, TempDir: t.TempDir()}
				if seed%2 == 1 {
					opts.MemoryBudget = 600
				}
				rows := make([][]row, tables)
				for i := range rows {
					rows[i], opts.Sizes = randomRows(rng, most), append(opts.Sizes, rng.Int64N(2<<20))
				}
				if seed == 5 {
					rows[rng.IntN(tables)] = []row{}
				}
				t.Run(fmt.Sprint(strategy, seed), func(t *testing.T) { test(t, runner, rows, opts) })
				if left, _ := os.ReadDir(opts.TempDir); len(left) > 0 {
					t.Errorf("temporary files are left: %v", left)
				}
			}
		}
	})
}

func TestEveryKindEqualsNestedLoop(t *testing.T) {
	eachSetting(t, 2, 120, func(t *testing.T, runner string, tables [][]row, opts join.Options) {
		got := map[string]func() []string{}
		testkit.Run(t, runner, func(s beam.Scope) error {
			left, right := keyed(s, tables[0]), keyed(s, tables[1])
			for kind, build := range kinds {
				out, err := build(s, left, right, opts)
				if err != nil {
					return err
				}
				got[kind] = collectLines(s, out)
			}
			return nil
		})
		for kind := range kinds {
			if diff := cmp.Diff(nestedLoop(kind, tables[0], tables[1]), got[kind]()); diff != "" {
				t.Errorf("%s: %s", kind, diff)
			}
		}
	})
}

// lister spells out each tuple.
type lister struct{}

func (*lister) Combine(_ *join.Context, _ string, t join.Tuple) (text string, _ error) {
	for tag, value := range t.All() {
		text += fmt.Sprint(tag, value)
	}
	return text, nil
}

func TestTaggedEqualsNestedLoop(t *testing.T) {
	tags := []string{"c", "b", "a"}
	eachSetting(t, len(tags), 60, func(t *testing.T, runner string, tables [][]row, opts join.Options) {
		var got func() []string
		result := testkit.Run(t, runner, func(s beam.Scope) error {
			var sources []join.Source
			for i, tag := range tags {
				sources = append(sources, join.NewTag[int](tag).Of(keyed(s, tables[i])))
			}
			out, err := join.Tagged(s, &lister{}, sources, opts)
			if err == nil {
				got = collectLines(s, out)
			}
			return err
		})

		sizes := map[string]int64{}
		for _, r := range slices.Concat(tables...) {
			sizes[r.Key]++
		}
		var want []string
		counters := map[string]int64{join.CounterGroups: int64(len(sizes))}
		for key, size := range sizes {
			lines, present := []string{key + " "}, map[string]int64{}
			for i, table := range slices.Backward(tables) {
				var longer []string
				for _, r := range table {
					if r.Key == key {
						present[tags[i]]++
						for _, line := range lines {
							longer = append(longer, fmt.Sprint(line, tags[i], r.Value))
						}
					}
				}
				if longer != nil {
					lines = longer
				}
			}
			want = append(want, lines...)
			counters[join.CounterLargestGroup] = max(counters[join.CounterLargestGroup], size)
			for tag, n := range present {
				if len(present) < len(tags) {
					counters[join.CounterUnmatched+tag] += n
				}
			}
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, got()); diff != "" {
			t.Error(diff)
		}
		counters[join.CounterResults] = int64(len(want))
		for name, n := range counters {
			if result.Counter(name) != n {
				t.Errorf("%s is %d, want %d", name, result.Counter(name), n)
			}
		}
		if opts.Strategy == join.Skew && result.Counter(join.CounterHotKeys) == 0 && counters[join.CounterLargestGroup] > 9 {
			t.Error("no key was found to be hot")
		}
	})
}
