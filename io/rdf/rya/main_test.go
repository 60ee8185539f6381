package rya_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/runners"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// allAuths let a reader see every statement in these tests.
var allAuths = []string{"A", "B", "C"}

var allIndexes = []rya.Index{{Kind: rya.FreeText}, {Kind: rya.Temporal}, {Kind: rya.Entity}}

// A bench is a runner and an empty store.
type bench struct {
	*testing.T
	runner, store string
}

// everywhere runs a test on both runners with both stores.
func everywhere(t *testing.T, test func(bench)) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		tabletest.Run(t, func(t *testing.T, url string) {
			tabletest.Open(t, url)
			test(bench{t, runner, url})
		})
	})
}

// onStores runs a test on the direct runner with both stores.
func onStores(t *testing.T, test func(bench)) {
	tabletest.Run(t, func(t *testing.T, url string) {
		tabletest.Open(t, url)
		test(bench{t, "direct", url})
	})
}

// cases returns how many random cases to try: prism is slow to start each.
func (b bench) cases(n int) int {
	if b.runner != "direct" {
		return max(n/10, 3)
	}
	return n
}

func batches(s beam.Scope, statements []term.Statement) beam.PCollection {
	all := []term.Batch{}
	for part := range slices.Chunk(statements, 100) {
		all = append(all, term.NewBatch(part...))
	}
	return beam.CreateList(s, all)
}

func (b bench) tryWrite(statements []term.Statement, opts rya.WriteOptions) (runners.Result, error) {
	return testkit.Try(b, b.runner, func(s beam.Scope) error { return rya.WriteBatches(s, b.store, batches(s, statements), opts) })
}

func (b bench) write(statements []term.Statement, opts rya.WriteOptions) runners.Result {
	b.Helper()
	result, err := b.tryWrite(statements, opts)
	if err != nil {
		b.Fatal(err)
	}
	return result
}

func tryCollect[T any](b bench, source func(beam.Scope) (beam.PCollection, error)) ([]T, runners.Result, error) {
	got := func() []T { return nil }
	result, err := testkit.Try(b, b.runner, func(s beam.Scope) error {
		col, err := source(s)
		if err == nil {
			got = testkit.Collect[T](s, col)
		}
		return err
	})
	return got(), result, err
}

func collect[T any](b bench, source func(beam.Scope) (beam.PCollection, error)) ([]T, runners.Result) {
	b.Helper()
	got, result, err := tryCollect[T](b, source)
	if err != nil {
		b.Fatal(err)
	}
	return got, result
}

func (b bench) reader(opts rya.ReadOptions) func(beam.Scope) (beam.PCollection, error) {
	return func(s beam.Scope) (beam.PCollection, error) { return rya.Read(s, b.store, opts) }
}

func (b bench) read(opts rya.ReadOptions) []term.Statement {
	b.Helper()
	got, _ := collect[term.Statement](b, b.reader(opts))
	return got
}

func (b bench) searcher(q rya.Query, opts rya.ReadOptions) func(beam.Scope) (beam.PCollection, error) {
	return func(s beam.Scope) (beam.PCollection, error) { return rya.Search(s, b.store, q, opts) }
}

func (b bench) rows(name string) []table.Row {
	return tabletest.Rows(b, tabletest.Open(b, b.store), name, table.Query{})
}

func (b bench) apply(m *table.Mutations) {
	b.Helper()
	if err := tabletest.Open(b, b.store).Apply(b.Context(), m); err != nil {
		b.Fatal(err)
	}
}

// same checks that two lists hold the same elements, each as often.
func same[T comparable](t testing.TB, what string, got, want []T) {
	t.Helper()
	excess := map[T]int{}
	for _, v := range got {
		excess[v]++
	}
	for _, v := range want {
		excess[v]--
	}
	for v, n := range excess {
		if n != 0 {
			t.Fatalf("%.600s: got %d, want %d; %+d of %.600s", what, len(got), len(want), n, fmt.Sprintf("%#v", v))
		}
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func where(all []term.Statement, keep func(*term.Statement) bool) []term.Statement {
	return slices.DeleteFunc(slices.Clone(all), func(s term.Statement) bool { return !keep(&s) })
}

// seenByA reports whether the authorization A alone opens one of ryatest's statements.
func seenByA(s *term.Statement) bool { return !strings.Contains(s.Visibility, "&") }

func note(subject, text string) term.Statement {
	return term.Statement{
		Subject: term.IRI("urn:x:" + subject), Predicate: term.IRI("urn:x:note"), Object: term.Literal(text),
		Metadata: term.Metadata{Timestamp: 1},
	}
}
