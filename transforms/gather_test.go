package transforms_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/gatherers"
)

type (
	options    = transforms.GatherOptions
	familySize = gatherers.FamilySize
)

func init() {
	transforms.RegisterGatherer("row-counter", &rowCounter{})
	transforms.RegisterGatherer("constants", constants{})
	transforms.RegisterGatherer("faulty", faulty{})
	transforms.RegisterGatherer("roles", roles{})
	transforms.RegisterGatherer("bad-hook", badHook{})
	transforms.RegisterGatherer("bad-field", badField{})
	transforms.RegisterGatherer("bad-value", badValue{})
	transforms.RegisterGatherer("map-keys", mapKeys{})
	transforms.RegisterGatherer("pager", pager{})
	transforms.RegisterReducer("merge-stats", mergeStats{})
	transforms.RegisterReducer("faulty", &faultyReducer{})
}

// households is the request of most gatherers here.
type households struct{}

func (households) DataRequest() kiji.DataRequest { return kiji.Request("info:zip_code", "members") }

func TestFamilySize(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		c := newCensus(t, url, 6000)
		testkit.OnRunners(t, func(t *testing.T, runner string) {
			pairs, result := gather[int32, int64](t, runner, c.Table, familySize{}, options{Reducer: transforms.LongSum, Parts: 3})
			equal(t, asMap(t, pairs), c.people)
			equal(t, result.Counter(transforms.CounterRowsProcessed), c.rows)
			equal(t, result.Counter("MISSING_ZIP_CODE"), c.noZip)
			equal(t, result.Counter(transforms.CounterKeysProcessed), int64(len(c.people)))
		})
	})
}

func TestBatchesAndRowRange(t *testing.T) {
	table := threeHouseholds(t)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		var batches func() []transforms.Batch
		testkit.Run(t, runner, func(s beam.Scope) error {
			col, err := transforms.GatherBatches(s, table, familySize{}, options{Rows: kiji.ReadOptions{Filter: kiji.MatchID("h1")}})
			batches = testkit.Collect[transforms.Batch](s, col)
			return err
		})
		equal(t, must(transforms.Pairs[int32, int32](batches()[0])), []transforms.Pair[int32, int32]{{94110, 2}})
		_, err := transforms.Pairs[string, int32](batches()[0])
		wantError(t, err, "(int32, int32), not of (string, int32)")
	})
}

// rowCounter keeps state with no lock, and emits it at the end.
type rowCounter struct {
	households
	Weight int64 `param:"weight"`
	Seen   map[string]int64

	ready bool
}

func (g *rowCounter) Setup(out *transforms.Context[string, int64]) error {
	g.ready = true
	out.Emit("open", 1)
	return nil
}

func (g *rowCounter) Gather(kiji.Row, *transforms.Context[string, int64]) error {
	if g.Seen["rows"] += g.Weight; !g.ready {
		return errors.New("not set up")
	}
	return nil
}

func (g *rowCounter) Cleanup(out *transforms.Context[string, int64]) error {
	out.Emit("rows", g.Seen["rows"])
	out.Emit("open", -1)
	out.Count("CLEANED")
	return nil
}

func TestEachCopyIsSetUpAndCleanedUp(t *testing.T) {
	c := newCensus(t, tabletest.Local(t), 20_000)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		g := &rowCounter{Seen: map[string]int64{"rows": 0}}
		opts := options{Reducer: transforms.LongSum, Params: map[string]string{"weight": "3", "mapred.job.name": "x"}}
		pairs, result := gather[string, int64](t, runner, c.Table, g, opts)
		equal(t, asMap(t, pairs), map[string]int64{"open": 0, "rows": 3 * c.rows})
		equal(t, result.Counter("CLEANED") > 0, true)
		equal(t, result.Notes, []string{"The Hadoop property mapred.job.name was ignored."})
		equal(t, g.Weight+g.Seen["rows"], 0)
	})
}

// constants emits its values for the row h1.
type constants struct {
	households
	Values []int64
}

func (g constants) Gather(row kiji.Row, out *transforms.Context[string, int64]) error {
	for i := 0; i < len(g.Values) && row.ID().String() == "['h1']"; i++ {
		out.Emit("k", g.Values[i])
	}
	return nil
}

func TestSumsNeverWrap(t *testing.T) {
	table := threeHouseholds(t)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		// Only the total has to fit.
		g := constants{Values: []int64{math.MaxInt64, math.MaxInt64, 5, -math.MaxInt64, -math.MaxInt64}}
		pairs, _ := gather[string, int32](t, runner, table, g, options{Reducer: transforms.IntSum})
		equal(t, asMap(t, pairs), map[string]int32{"k": 5})

		to := transforms.FileOutput{Path: t.TempDir()}
		_, err := gatherTo(t, runner, table, constants{Values: []int64{math.MaxInt32, 1}}, to, options{Reducer: transforms.IntSum})
		wantError(t, err, `reducer int-sum: key "k": the sum 2147483648 does not fit in 32 bits; use long-sum`)
		_, err = gatherTo(t, runner, table, constants{Values: []int64{math.MinInt64, -1}}, to, options{Reducer: transforms.LongSum})
		wantError(t, err, "the sum -9223372036854775809 does not fit in 64 bits")
	})
}

type place struct {
	Role string `avro:"role"`
	Zip  int32  `avro:"zip"`
}

type stats struct {
	People int64    `avro:"people"`
	Names  []string `avro:"names"`
	Note   *string  `avro:"note"`
}

// roles emits structs on both sides.
type roles struct{ households }

func (roles) Gather(row kiji.Row, out *transforms.Context[place, stats]) error {
	zip, _ := row.Cell("info", "zip_code").Int()
	for cell := range row.Family("members").Cells() {
		role, err := cell.Text()
		if err != nil {
			return err
		}
		out.Emit(place{role, int32(zip)}, stats{People: 1, Names: []string{cell.Qualifier()}})
	}
	return nil
}

type mergeStats struct{}

func (mergeStats) Reduce(key place, values iter.Seq[stats], out *transforms.Context[place, stats]) error {
	var total stats
	for v := range values {
		total.People += v.People
		total.Names = append(total.Names, v.Names...)
		out.Count("MERGED")
	}
	total.Names = slices.Compact(slices.Sorted(slices.Values(total.Names)))
	out.Emit(key, total)
	return nil
}

func TestCombinerAndReducerOfStructs(t *testing.T) {
	table, merge := threeHouseholds(t), transforms.ReduceWith(mergeStats{})
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		pairs, result := gather[place, stats](t, runner, table, roles{}, options{Combiner: merge, Reducer: merge, Parts: 2})
		equal(t, asMap(t, pairs), map[place]stats{
			{"adult", 2134}:  {People: 1, Names: []string{"cy"}},
			{"adult", 94110}: {People: 2, Names: []string{"ann", "di"}},
			{"child", 94110}: {People: 1, Names: []string{"bo"}},
		})
		equal(t, result.Counter("MERGED") >= 4+3, true)
	})
	pairs, result := gather[place, stats](t, "direct", table, roles{}, options{Combiner: merge})
	equal(t, len(pairs), 4)
	equal(t, result.Notes, []string{"The combiner merge-stats did not run, since there is no reducer."})
}

func TestFullBuffersChangeNothing(t *testing.T) {
	transforms.ShrinkBuffers(t)
	c, merge := newCensus(t, tabletest.Local(t), 10_000), transforms.ReduceWith(mergeStats{})
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, combiner := range []transforms.Reduction{{}, merge} {
			pairs, _ := gather[place, stats](t, runner, c.Table, roles{}, options{Combiner: combiner, Reducer: merge, Parts: 2})
			people := map[int32]int64{}
			for key, value := range asMap(t, pairs) {
				people[key.Zip] = value.People
			}
			delete(people, 0) // the rows with no zip code
			equal(t, people, c.people)
		}
	})
}

// faulty fails at the row h2.
type faulty struct {
	households
	How string
}

var errOwn = errors.New("the user's own error")

func (g faulty) DataRequest() kiji.DataRequest {
	if g.How == "request" {
		panic("boom")
	}
	return g.households.DataRequest()
}

func (g faulty) Gather(row kiji.Row, out *transforms.Context[string, int32]) (err error) {
	out.Emit(row.ID().String(), 1)
	switch {
	case row.ID().String() != "['h2']":
	case g.How == "panic":
		panic("boom")
	case g.How == "decode":
		_, err = row.Cell("info", "zip_code").Bool()
	case g.How == "error":
		err = errOwn
	}
	return err
}

type faultyReducer struct{ How string }

func (r *faultyReducer) Setup(*transforms.Context[int32, int32]) error { return r.failIn("Setup") }

func (r *faultyReducer) Cleanup(*transforms.Context[int32, int32]) error { return r.failIn("Cleanup") }

func (r *faultyReducer) DefaultStores() map[string]transforms.StoreSource {
	_ = r.failIn("DefaultStores")
	return nil
}

func (r *faultyReducer) failIn(place string) error {
	switch r.How {
	case place + " panic":
		panic("boom")
	case place + " error":
		return errOwn
	}
	return nil
}

func (r *faultyReducer) Reduce(zip int32, values iter.Seq[int32], _ *transforms.Context[int32, int32]) error {
	if zip != 94110 {
		return nil
	}
	for range values {
		if err := r.failIn("loop"); err != nil {
			return err
		}
	}
	if r.How == "twice" {
		_ = slices.Collect(values)
	}
	return r.failIn("Reduce")
}

func TestFailuresNameTheStepAndPlace(t *testing.T) {
	table := threeHouseholds(t)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		fail := func(g transforms.AnyGatherer, opts options, want ...string) {
			t.Helper()
			path := t.TempDir() + "/out"
			_, err := gatherTo(t, runner, table, g, transforms.FileOutput{Path: path}, opts)
			wantError(t, err, want...)
			if found, _ := files.Match(t.Context(), path); found != nil {
				t.Errorf("the failed job left %v", found)
			}
			if slices.Contains(want, errOwn.Error()) && !errors.Is(err, errOwn) {
				t.Errorf("%v does not wrap the user's error", err)
			}
		}
		fail(faulty{How: "panic"}, options{}, "gatherer faulty: row ['h2']: panic at ", "gather_test.go", "boom")
		fail(faulty{How: "decode"}, options{}, "gatherer faulty: row ['h2']", "info:zip_code")
		fail(faulty{How: "error"}, options{}, "gatherer faulty: row ['h2']: ", errOwn.Error())
		fail(faulty{How: "error"}, options{Reducer: transforms.IntSum}, "gatherer faulty: row ['h2']: ", errOwn.Error())
		fail(faulty{How: "request"}, options{}, "gatherer faulty: DataRequest: panic at ", "gather_test.go", "boom")
		reducer := func(how string) transforms.Reduction { return transforms.ReduceWith(&faultyReducer{How: how}) }
		for in, place := range map[string]string{"Reduce": "key 94110", "loop": "key 94110", "Setup": "Setup", "Cleanup": "Cleanup"} {
			for how, cause := range map[string]string{" panic": "gather_test.go", " error": errOwn.Error()} {
				fail(familySize{}, options{Reducer: reducer(in + how)}, "reducer faulty: "+place+": ", cause)
				fail(familySize{}, options{Combiner: reducer(in + how), Reducer: transforms.Identity}, "combiner faulty: "+place+": ", cause)
			}
		}
		fail(familySize{}, options{Reducer: reducer("DefaultStores panic")}, "reducer faulty: DefaultStores: panic at ")
		fail(familySize{}, options{Reducer: reducer("twice")}, "only once")
	})
}

func TestUndecodableRowsCanBeSkipped(t *testing.T) {
	table := threeHouseholds(t)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		pairs, result := gather[string, int32](t, runner, table, faulty{How: "decode"}, options{Rejects: new(files.Rejects)})
		equal(t, asMap(t, pairs), map[string]int32{"['h1']": 1, "['h3']": 1})
		equal(t, [2]int64{result.Counter("BAD_RECORDS"), result.Counter(transforms.CounterRowsProcessed)}, [2]int64{1, 2})
	})
}

type pager struct{}

func (pager) DataRequest() kiji.DataRequest {
	return kiji.DataRequest{Columns: []kiji.Column{{Name: "members", PageSize: 100}}}
}

func (pager) Gather(row kiji.Row, out *transforms.Context[transforms.Null, float64]) error {
	for _, err := range row.Paged(out.Context(), "members") {
		if err != nil {
			return err
		}
		out.Emit(transforms.Null{}, 0.5)
	}
	return nil
}

func TestPagedRowWithDoubleSum(t *testing.T) {
	var puts []kiji.Put
	for i := range 1001 {
		puts = append(puts, kiji.Put{ID: []any{"big"}, Column: fmt.Sprint("members:m", i), Value: "adult"})
	}
	table := createTable(t, tabletest.Local(t), householdsLayout, puts...)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		pairs, _ := gather[transforms.Null, float64](t, runner, table, pager{}, options{Reducer: transforms.DoubleSum})
		equal(t, asMap(t, pairs), map[transforms.Null]float64{{}: 500.5})
	})
}

type (
	unregistered struct{ familySize }
	badHook      struct{ familySize }
	badField     struct {
		familySize
		Wait   time.Duration `param:"wait,required"`
		Filter func()
	}
	badValue struct{ households }
	mapKeys  struct{ households }
	hidden   struct{ n int } //nolint:unused // Being unexported is its fault.
)

func (badHook) Setup(context.Context) error                                       { return nil }
func (badValue) Gather(kiji.Row, *transforms.Context[string, hidden]) error       { return nil }
func (mapKeys) Gather(kiji.Row, *transforms.Context[map[string]int, int32]) error { return nil }

func TestMistakesFailWhenThePipelineIsBuilt(t *testing.T) {
	table := threeHouseholds(t)
	params := func(key, value string) options { return options{Params: map[string]string{key: value}} }
	for _, c := range []struct {
		g    transforms.AnyGatherer
		opts options
		want string
	}{
		{nil, options{}, "a gatherer is a struct"},
		{unregistered{}, options{}, "is not registered: call transforms.RegisterGatherer(NAME, &unregistered{})"},
		{badHook{}, options{}, "declare it as Setup(*transforms.Context[int32, int32]) error"},
		{badField{}, options{}, "the parameter wait is required: pass -Dwait=VALUE"},
		{badField{}, params("wait", "soon"), "parameter wait: time: invalid duration"},
		{badField{}, params("wait", "1s"), "badField.Filter cannot travel"},
		{badValue{}, options{}, "the field n of transforms_test.hidden would be lost"},
		{mapKeys{}, options{Reducer: transforms.IntSum}, "cannot be sorted"},
		{mapKeys{}, options{}, "a PCollection cannot hold a map[string]int"},
		{&rowCounter{ready: true}, options{}, "its field ready is set but is not sent"},
		{&rowCounter{}, params("wieght", "1"), `there is no parameter "wieght"; choose from weight`},
		{&rowCounter{}, params("weight", "1.5"), `"1.5" is not a valid int64`},
		{familySize{}, options{Parts: -1}, "from 1 to 100000"},
		{familySize{}, options{Reducer: transforms.TextList}, "reducer text-list: it takes strings, and is given values of type int32"},
		{familySize{}, options{Reducer: transforms.ReduceWith(mergeStats{})}, "and is given (int32, int32)"},
		{familySize{}, options{Rows: kiji.ReadOptions{StartRow: "h1"}}, "h1"},
		{gatherers.EmailDomainCount{}, options{}, "zip_code"},
	} {
		_, s := beam.NewPipelineWithRoot()
		_, err := transforms.Gather(s, table, c.g, c.opts)
		wantError(t, err, c.want)
	}
}

func TestLookup(t *testing.T) {
	for _, name := range []string{"family-size", "FamilySize", "org.example.Census$FamilySizeGatherer"} {
		equal(t, must(transforms.LookupGatherer(name)), transforms.AnyGatherer(familySize{}))
	}
	if must(transforms.LookupReducer("org.kiji.mapreduce.lib.reduce.IntSumReducer")) != transforms.IntSum {
		t.Error("Kiji's class name does not find int-sum")
	}
	_, err := transforms.LookupReducer("sum")
	wantError(t, err, `there is no reducer "sum"; choose from `, "double-sum", "identity, int-sum, long-sum", "text-list")
}
