package batch_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func init() {
	batch.RegisterPack[*tens]()
	batch.RegisterUnpack[*tens]()
	batch.RegisterMap[*scale]()
	register.Function1x2(stamp)
}

type numbers struct{ Values []int64 }

// tens packs numbers ten to a batch.
type tens struct{ batch numbers }

func (p *tens) Add(n int64) (bool, error) {
	p.batch.Values = append(p.batch.Values, n)
	return len(p.batch.Values) == 10, nil
}

func (p *tens) Take() (b numbers) {
	b, p.batch = p.batch, numbers{}
	return b
}

func (*tens) Unpack(b numbers, emit func(int64)) error {
	for _, n := range b.Values {
		emit(n)
	}
	return nil
}

// scale multiplies numbers, rejects negative ones, and panics on 1000.
type scale struct {
	By   int64
	seen int64
}

func (m *scale) Map(_ context.Context, in numbers, out *batch.Output[numbers]) error {
	var scaled numbers
	for _, n := range in.Values {
		m.seen++
		out.Max("LARGEST", n)
		if n == 1000 {
			panic("too big")
		} else if n >= 0 {
			scaled.Values = append(scaled.Values, n*m.By)
		} else if err := out.Reject(batch.BadRecord{Source: "list", Line: -n, Reason: "negative"}); err != nil {
			return err
		}
	}
	return out.Emit(scaled)
}

func (m *scale) Close(_ context.Context, out *batch.Output[numbers]) error {
	out.Add("SEEN", m.seen)
	return nil
}

func scaled(s beam.Scope, values []int64, rejects *batch.Rejects) (beam.PCollection, error) {
	col, err := batch.Pack(s, beam.CreateList(s, values), &tens{})
	for _, by := range []int64{2, 3} { // two DoFns of one type
		if err == nil {
			col, err = batch.Map(s, col, &scale{By: by}, "scale", rejects)
		}
	}
	if err != nil {
		return col, err
	}
	return batch.Unpack(s, col, &tens{})
}

func TestMapKeepsElementsCountersAndRejects(t *testing.T) {
	values, want := []int64{-7}, []int64{}
	for n := range int64(205) {
		values, want = append(values, n), append(want, n*6)
	}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		var got func() []int64
		var bad func() []batch.BadRecord
		result := testkit.Run(t, runner, func(s beam.Scope) error {
			rejects := new(batch.Rejects)
			col, err := scaled(s, values, rejects)
			if err == nil {
				got, bad = testkit.Collect[int64](s, col), testkit.Collect[batch.BadRecord](s, rejects.Records(s))
			}
			return err
		})
		if !slices.Equal(slices.Sorted(slices.Values(got())), want) || runner == "direct" && !slices.IsSorted(got()) {
			t.Errorf("got %v", got())
		}
		if len(bad()) != 1 || bad()[0].Error() != "list:7: negative" {
			t.Errorf("bad records: %v", bad())
		}
		for name, want := range map[string]int64{"SEEN": 206 + 205, "LARGEST": 408, "BAD_RECORDS": 1} {
			if got := result.Counter(name); got != want {
				t.Errorf("%s = %d, want %d", name, got, want)
			}
		}
	})
}

func TestMapFailsWithTheCauseAlone(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		try := func(n int64) error {
			_, err := testkit.Try(t, runner, func(s beam.Scope) error {
				_, err := scaled(s, []int64{1, n}, nil)
				return err
			})
			return err
		}
		err := try(-3)
		if record, ok := errors.AsType[batch.BadRecord](err); !ok || record.Line != 3 || err.Error() != "list:3: negative" {
			t.Errorf("a bad record gave %v", err)
		}
		if err := try(1000); err == nil || !strings.HasPrefix(err.Error(), "panic at ") ||
			!strings.Contains(err.Error(), "batch_test.go") || !strings.HasSuffix(err.Error(), ": too big") {
			t.Errorf("a panic gave %v", err)
		}
	})
}

func stamp(n int64) (beam.EventTime, numbers) {
	return mtime.FromMilliseconds(n * 1000), numbers{[]int64{n}}
}

func TestMapKeepsWindows(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		var got func() []int64
		testkit.Run(t, runner, func(s beam.Scope) error {
			col := beam.ParDo(s, stamp, beam.Create(s, int64(1), int64(2), int64(61), int64(62)))
			col, err := batch.Map(s, beam.WindowInto(s, window.NewFixedWindows(time.Minute), col), &scale{By: 1}, "scale", nil)
			if err == nil {
				col, err = batch.Unpack(s, col, &tens{})
				got = testkit.Collect[int64](s, stats.Sum(s, col))
			}
			return err
		})
		if sums := slices.Sorted(slices.Values(got())); !slices.Equal(sums, []int64{3, 123}) {
			t.Errorf("sums per window: %v", sums)
		}
	})
}

type unregistered struct{ scale }

func TestMistakesShowWhenThePipelineIsBuilt(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	batches := beam.Create(s, numbers{})
	_, wrongType := batch.Map(s, beam.Create(s, "text"), &scale{}, "scale", nil)
	_, hiddenField := batch.Map(s, batches, &scale{seen: 1}, "scale", nil)
	_, forgotten := batch.Map(s, batches, &unregistered{}, "scale", nil)
	for want, err := range map[string]error{"PCollection of string": wrongType, "field seen": hiddenField, "not registered": forgotten} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
