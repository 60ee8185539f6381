package rya_test

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestAJobThatDoesNotRunChangesNothing(t *testing.T) {
	onStores(t, func(b bench) {
		fox, text := []term.Statement{note("a", "fox")}, []rya.Index{{Kind: rya.FreeText}}
		_, s := beam.NewPipelineWithRoot()
		load := func(opts rya.WriteOptions) error { return rya.WriteBatches(s, b.store, batches(s, fox), opts) }
		tables := func(err error) []string {
			names, listErr := tabletest.Open(b, b.store).Tables(b.Context())
			if err != nil || listErr != nil {
				b.Fatal(err, listErr)
			}
			return names
		}
		same(b, "tables", tables(load(rya.WriteOptions{Deferred: true, HashPrefix: true})), nil)

		b.write(fox, rya.WriteOptions{Deferred: true, Indexes: text})
		before := tables(nil)
		same(b, "tables", tables(load(rya.WriteOptions{Deferred: true, Indexes: []rya.Index{{Kind: rya.Entity}}})), before)
		changed := []rya.Index{{Kind: rya.FreeText, Predicates: []string{"urn:x:other"}}, {Kind: rya.Temporal}}
		same(b, "tables", tables(rya.BuildIndexes(s, b.store, changed, rya.IndexOptions{})), before)
		if got := b.search(rya.Text("fox"), rya.ReadOptions{}); len(got) != 1 {
			b.Errorf("found %v", got)
		}
	})
}

// Beam's own Run, like a cluster, does nothing ahead of the job.
func TestWorkersPrepareTheInstance(t *testing.T) {
	onStores(t, func(b bench) {
		for prefix, statements := range map[string][]term.Statement{"some_": {note("a", "fox")}, "none_": nil} {
			p, s := beam.NewPipelineWithRoot()
			opts := rya.WriteOptions{Prefix: prefix, Deferred: true, HashPrefix: true, Indexes: []rya.Index{{Kind: rya.FreeText}}}
			if err := rya.WriteBatches(s, b.store, batches(s, statements), opts); err != nil {
				b.Fatal(err)
			}
			if _, err := beam.Run(b.Context(), "direct", p); err != nil {
				b.Fatal(err)
			}
			if got := b.search(rya.Text("fox"), rya.ReadOptions{Prefix: prefix}); len(got) != len(statements) {
				b.Errorf("%s: found %v", prefix, got)
			}
		}
	})
}
