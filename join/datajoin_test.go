package join_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/join"
)

func init() { join.Register[*recorder]() }

// A recordedCase is one run of Hadoop's DataJoin.
type recordedCase struct {
	Name       string
	MinSources int    `json:"min_sources"`
	Hook       string `json:"collect_hook"`
	Cap        int64  `json:"max_values_per_key"`
	Sources    []struct {
		Tag, File string
		Lines     []string
	}
	Calls []struct {
		Key          string
		Tags, Values []string
	} `json:"combine_calls"`
	Output       []string
	MapCounts    map[string]int64 `json:"map_counts"`
	ReduceCounts map[string]int64 `json:"reduce_counts"`
}

func recordedCases(t *testing.T) []recordedCase {
	data, err := os.ReadFile("testdata/datajoin.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Cases   []recordedCase
		Shipped recordedCase `json:"shipped_example"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	file.Shipped.Name, file.Shipped.MinSources = "shipped_example", 2
	return append(file.Cases, file.Shipped)
}

// recorder is the mapper and reducer with which the cases were recorded. It
// counts each call of Combine under a name that spells the call out.
type recorder struct {
	MinSources int
	Hook       bool
}

func (*recorder) Key(_ *join.Context, record join.Tuple) (key string, _ error) {
	for _, line := range record.All() {
		key, _, _ = strings.Cut(line.(string), "\t")
	}
	switch {
	case strings.HasPrefix(key, "#"):
		return "", join.Skip
	case key == `\N`:
		return "", join.NoKey
	}
	return key, nil
}

func callName(key string, tags, values []string) string {
	return fmt.Sprintf("call %q %q %q", key, tags, values)
}

func (r *recorder) Combine(ctx *join.Context, key string, t join.Tuple) (string, error) {
	var tags, values, rests []string
	for tag, line := range t.All() {
		_, rest, _ := strings.Cut(line.(string), "\t")
		tags, values, rests = append(tags, tag), append(values, line.(string)), append(rests, rest)
	}
	ctx.Count(callName(key, tags, values))
	if t.Len() < r.MinSources {
		return "", join.Skip
	}
	return strings.Join(rests, "\t"), nil
}

func (r *recorder) Collect(_ *join.Context, key, result string, kept bool, emit func(string, string)) error {
	if kept {
		emit(key, result)
	} else if r.Hook {
		emit(key, "UNMATCHED")
	}
	return nil
}

func (c recordedCase) build(s beam.Scope, opts join.Options) (func() []string, error) {
	var sources []join.Source
	for _, src := range c.Sources {
		sources = append(sources, join.NewTag[string](src.Tag+src.File).Of(beam.CreateList(s, src.Lines)))
	}
	out, err := join.Tagged(s, &recorder{c.MinSources, c.Hook != ""}, sources, opts)
	if err != nil {
		return nil, err
	}
	get := testkit.CollectKV[string, string](s, out)
	return func() (lines []string) {
		for _, kv := range get() {
			lines = append(lines, kv.Key+"\t"+kv.Value)
		}
		return slices.Sorted(slices.Values(lines))
	}, nil
}

func TestRecordedDataJoinCases(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, c := range recordedCases(t) {
			if strings.HasPrefix(c.Name, "cap_exceeded") {
				continue // the original hangs or loses rows; see TestKeyOverTheCap
			}
			var got func() []string
			result := testkit.Run(t, runner, func(s beam.Scope) (err error) {
				got, err = c.build(s, join.Options{MaxValuesPerKey: c.Cap})
				return err
			})
			if diff := cmp.Diff(slices.Sorted(slices.Values(c.Output)), got()); diff != "" {
				t.Errorf("%s: %s", c.Name, diff)
			}
			want := map[string]int64{
				join.CounterGroups:     c.ReduceCounts["groupCount"],
				join.CounterKeptTuples: c.ReduceCounts["actuallyCollectedCount"],
				join.CounterTuples:     max(c.ReduceCounts["collectedCount"], int64(len(c.Calls))),
				join.CounterResults:    int64(len(c.Output)),
			}
			if c.MapCounts != nil {
				want[join.CounterLargestGroup] = c.ReduceCounts["largestNumOfValues"]
				want[join.CounterRecords] = c.MapCounts["totalCount"]
				want[join.CounterDiscarded] = c.MapCounts["discardedCount"]
				want[join.CounterNullKeys] = c.MapCounts["nullGroupKeyCount"]
				want[join.CounterKeyed] = c.MapCounts["collectedCount"]
			}
			for _, call := range c.Calls {
				want[callName(call.Key, call.Tags, call.Values)]++
			}
			for name, n := range want {
				if result.Counter(name) != n {
					t.Errorf("%s: %s is %d, want %d", c.Name, name, result.Counter(name), n)
				}
			}
		}
	})
}

func TestKeyOverTheCap(t *testing.T) {
	cases := recordedCases(t)
	c := cases[slices.IndexFunc(cases, func(c recordedCase) bool { return c.Name == "cap_exceeded" })]
	const reason = `key "hot" has 6 values, more than the limit of 5`
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		var got func() []string
		_, err := testkit.Try(t, runner, func(s beam.Scope) (err error) {
			_, err = c.build(s, join.Options{MaxValuesPerKey: c.Cap})
			return err
		})
		if err == nil || err.Error() != reason {
			t.Errorf("got %v, want %s", err, reason)
		}

		var rejected func() []files.BadRecord
		testkit.Run(t, runner, func(s beam.Scope) (err error) {
			rejects := new(files.Rejects)
			got, err = c.build(s, join.Options{MaxValuesPerKey: c.Cap, Rejects: rejects, Strategy: join.Broadcast})
			rejected = testkit.Collect[files.BadRecord](s, rejects.Records(s))
			return err
		})
		if diff := cmp.Diff([]string{"a\tl0\tr0", "z\tl9\tr9"}, got()); diff != "" {
			t.Error(diff)
		}
		if bad := rejected(); len(bad) != 6 || bad[0].Reason != reason || !strings.HasPrefix(string(bad[0].Data), `"hot\t`) {
			t.Errorf("rejected %q", bad)
		}

		testkit.Run(t, runner, func(s beam.Scope) (err error) {
			got, err = c.build(s, join.Options{})
			return err
		})
		if n := len(got()); n != 2+3*3 {
			t.Errorf("without a cap there are %d results", n)
		}
	})
}
