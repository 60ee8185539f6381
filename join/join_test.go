package join_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/join"
)

func init() {
	beam.RegisterType(reflect.TypeFor[reading]())
	join.Register[*hooked]()
	join.Register[*misspelt]()
	join.Register[*unwrapper]()
	register.Function1x3(atSecond)
	register.Function1x2(byReading)
	register.Function3x2(showWindow)
}

func atSecond(r row) (beam.EventTime, string, int) {
	return mtime.FromMilliseconds(1000 * int64(r.Value)), r.Key, r.Value
}

func showWindow(w beam.Window, key string, p join.Pair[int, int]) (string, string) {
	return key, fmt.Sprint(p.Left, "+", p.Right, " until ", (w.MaxTimestamp().Milliseconds()+1)/1000)
}

func TestWindowsJoinApart(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, c := range []struct {
			fn   *window.Fn
			want []string
		}{
			{window.NewFixedWindows(10 * time.Second), []string{"a 0+11 until 20", "a 1+8 until 10", "a 45+0 until 50", "b 12+13 until 20"}},
			{window.NewSessions(8 * time.Second), []string{"a 1+11 until 19", "a 1+8 until 19", "a 45+0 until 53", "b 12+13 until 21"}},
		} {
			var got func() []string
			result, err := testkit.Try(t, runner, func(s beam.Scope) error {
				timed := func(rows ...row) beam.PCollection {
					return beam.WindowInto(s, c.fn, beam.ParDo(s, atSecond, beam.CreateList(s, rows)))
				}
				left, right := timed(row{"a", 1}, row{"a", 45}, row{"b", 12}), timed(row{"a", 8}, row{"a", 11}, row{"b", 13})
				out, err := join.Full[int, int](s, left, right, join.Options{Strategy: join.Broadcast})
				if err == nil {
					got = collectLines(s, beam.ParDo(s, showWindow, out))
				}
				return err
			})
			if refused := runner == "direct" && c.fn.Kind == window.Sessions; refused || err != nil {
				if !refused || !strings.Contains(fmt.Sprint(err), "merges the sessions of different keys") {
					t.Errorf("%v: got %v", c.fn, err)
				}
			} else if diff := cmp.Diff(c.want, got()); diff != "" || !strings.Contains(fmt.Sprint(result.Notes), "shuffle (the inputs are windowed)") {
				t.Errorf("%v: %s%v", c.fn, diff, result.Notes)
			}
		}
	})
}

type reading struct {
	At    time.Time
	Level float64
}

func byReading(zone int) (reading, *wrapperspb.Int64Value) {
	return reading{time.Unix(5, 0).In(time.FixedZone("", 3600*zone)), math.Copysign(0, float64(zone))}, wrapperspb.Int64(int64(zone))
}

var east, west = join.NewTag[*wrapperspb.Int64Value]("east"), join.NewTag[*wrapperspb.Int64Value]("west")

type unwrapper struct{}

func (*unwrapper) Combine(_ *join.Context, _ reading, t join.Tuple) (int64, error) {
	e, _ := east.In(t)
	w, _ := west.In(t)
	return e.GetValue() * w.GetValue(), nil
}

func TestEqualKeysMeetAndProtosSurvive(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		var got func() []testkit.KV[reading, int64]
		testkit.Run(t, runner, func(s beam.Scope) error {
			sources := []join.Source{east.Of(beam.ParDo(s, byReading, beam.Create(s, 2))), west.Of(beam.ParDo(s, byReading, beam.Create(s, -3)))}
			out, err := join.Tagged(s, &unwrapper{}, sources, join.Options{})
			if err == nil {
				got = testkit.CollectKV[reading, int64](s, out)
			}
			return err
		})
		if all := got(); len(all) != 1 || all[0].Value != -6 || all[0].Key.At.Unix() != 5 {
			t.Errorf("got %v", all)
		}
	})
}

var errSour = errors.New("sour")

// hooked has every optional method but Key.
type hooked struct {
	FailIn string

	ctx *join.Context
}

func (h *hooked) Setup(ctx *join.Context) error {
	h.ctx = ctx
	ctx.Count("OPEN_COMBINERS")
	return map[string]error{"Setup": errSour}[h.FailIn]
}

func (h *hooked) Cleanup(ctx *join.Context) error {
	ctx.Add("OPEN_COMBINERS", -1)
	return map[string]error{"Cleanup": errSour}[h.FailIn]
}

func (h *hooked) Combine(ctx *join.Context, key string, t join.Tuple) (string, error) {
	if h.FailIn == "panic" {
		return key[9:], nil
	}
	text, _ := new(lister).Combine(ctx, key, t)
	return text, map[string]error{"Combine": errSour}[h.FailIn]
}

func (*hooked) Collect(_ *join.Context, key, result string, _ bool, emit func(string, string)) error {
	emit(key, result)
	emit(result, key)
	return nil
}

func (h *hooked) NewBuffer(string) (join.Buffer, error) {
	h.ctx.Count("OPEN_BUFFERS")
	return &sliceBuffer{ctx: h.ctx}, nil
}

type sliceBuffer struct {
	ctx    *join.Context
	values [][]byte
}

func (b *sliceBuffer) Add(value []byte) error {
	b.values = append(b.values, bytes.Clone(value))
	return nil
}

func (b *sliceBuffer) All() iter.Seq2[[]byte, error] {
	b.ctx.Count("PASSES")
	return func(yield func([]byte, error) bool) {
		for _, value := range b.values {
			if !yield(value, nil) {
				return
			}
		}
	}
}

func (b *sliceBuffer) Close() error {
	b.ctx.Add("OPEN_BUFFERS", -1)
	return nil
}

func twoSources(s beam.Scope) []join.Source {
	return []join.Source{
		join.NewTag[int]("x").Of(keyed(s, []row{{"k", 1}, {"k", 2}})),
		join.NewTag[int]("y").Of(keyed(s, []row{{"k", 3}})),
	}
}

func TestHooks(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		var got func() []string
		result := testkit.Run(t, runner, func(s beam.Scope) error {
			out, err := join.Tagged(s, &hooked{}, twoSources(s), join.Options{})
			if err == nil {
				got = collectLines(s, out)
			}
			return err
		})
		if diff := cmp.Diff([]string{"k x1y3", "k x2y3", "x1y3 k", "x2y3 k"}, got()); diff != "" {
			t.Error(diff)
		}
		if result.Counter("PASSES") != 3 || result.Counter("OPEN_BUFFERS") != 0 || result.Counter("OPEN_COMBINERS") != 0 {
			t.Errorf("got %v", result.Counters)
		}

		for failIn, want := range map[string]string{
			"Setup":   "setting up combiner *join_test.hooked: sour",
			"Combine": `combiner *join_test.hooked on key "k": sour`,
			"panic":   `combiner *join_test.hooked on key "k": panic at `,
			"Cleanup": "cleaning up combiner *join_test.hooked: sour",
		} {
			_, err := testkit.Try(t, runner, func(s beam.Scope) error {
				_, err := join.Tagged(s, &hooked{FailIn: failIn}, twoSources(s), join.Options{})
				return err
			})
			if !strings.HasPrefix(fmt.Sprint(err), want) || errors.Is(err, errSour) == (failIn == "panic") {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

type misspelt struct{ lister }

func (*misspelt) Setup() error { return nil }

type forgotten struct{ lister }

type unordered struct{ Parts map[string]int }

func errOf(_ beam.PCollection, err error) error { return err }

func TestRefusedWhenBuilt(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	var none join.Options
	sources, kv := twoSources(s), keyed(s, []row{{"k", 1}})
	byMap := beam.ParDo(s, func([]byte) (unordered, int) { return unordered{}, 0 }, beam.Impulse(s))
	for want, err := range map[string]error{
		"call join.Register[*join_test.forgotten]()": errOf(join.Tagged(s, &forgotten{}, sources, none)),
		"must be a func(*join.Context) error":        errOf(join.Tagged(s, &misspelt{}, sources, none)),
		"its field ctx is set but is not sent":       errOf(join.Tagged(s, &hooked{ctx: new(join.Context)}, sources, none)),
		`two sources have the tag "x"`:               errOf(join.Tagged(s, &lister{}, append(sources, sources[0]), none)),
		"there are no sources":                       errOf(join.Tagged(s, &lister{}, nil, none)),
		"KV<string,int>, not of KV<string,bool>":     errOf(join.Tagged(s, &lister{}, []join.Source{join.NewTag[bool]("b").Of(kv)}, none)),
		"call join.RegisterPair[int, bool]()":        errOf(join.Inner[int, bool](s, kv, kv, none)),
		"not of key-value pairs":                     errOf(join.Semi(s, kv, beam.Create(s, 1), none)),
		"join_test.unordered cannot be a key":        errOf(join.Semi(s, byMap, byMap, none)),
		"are windowed differently":                   errOf(join.Semi(s, kv, beam.WindowInto(s, window.NewFixedWindows(time.Hour), kv), none)),
		`unknown strategy "merge"`:                   errOf(join.Anti(s, kv, kv, join.Options{Strategy: "merge"})),
		"there are 1 sizes for 2 inputs":             errOf(join.Left[int, int](s, kv, kv, join.Options{Sizes: []int64{1}})),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAutoChoosesBySize(t *testing.T) {
	for want, sizes := range map[string][]int64{
		"shuffle (the inputs' sizes are not known)":                              nil,
		"shuffle (the inputs are small)":                                         {10, 1000},
		"broadcast (only 1.0 MiB lies outside right)":                            {1 << 20, 1 << 40},
		"skew (no input is small enough to broadcast; 1.0 TiB in 65536 buckets)": {1 << 39, 1 << 39},
	} {
		result := testkit.Run(t, "direct", func(s beam.Scope) error {
			kv := keyed(s, []row{{"k", 1}})
			return errOf(join.Inner[int, int](s, kv, kv, join.Options{Sizes: sizes}))
		})
		if len(result.Notes) != 1 || result.Notes[0] != "join strategy: "+want || result.Counter(join.CounterResults) != 1 {
			t.Errorf("%v: got %q", sizes, result.Notes)
		}
	}
}

func TestLinksNoStoreOrCloudClient(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"cockroachdb/pebble", "cloud.google.com", "google.golang.org/api", "aws-sdk-go", "colinmarc/hdfs"} {
		if bytes.Contains(deps, []byte(heavy)) {
			t.Errorf("package join depends on %s", heavy)
		}
	}
}
