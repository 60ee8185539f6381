package rya

import (
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

// Search returns a PCollection of term.Statement: those that answer q, that match
// opts and that its authorizations allow. The instance must have the index that q
// needs, and only the predicates that the index covers are searched.
func Search(s beam.Scope, store string, q Query, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("rya.Search")
	batches, err := SearchBatches(s, store, q, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return rdf.Unpack(s, batches)
}

// SearchBatches is [Search] for a PCollection of term.Batch.
func SearchBatches(s beam.Scope, store string, q Query, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("rya.SearchBatches")
	if err := errors.Join(q.Check(), opts.Check()); err != nil {
		return beam.PCollection{}, err
	}
	if opts.Layout != "" {
		return beam.PCollection{}, errors.New("a search reads an index, so it takes no layout")
	}
	in, err := openInstance(store, opts.Prefix)
	if err != nil {
		return beam.PCollection{}, err
	}
	sel := newSelector(opts)
	sel.Query = q.query
	if sel.Index, err = in.searchable(q.query.index(), opts.Pattern.Predicate.Value); err != nil {
		return beam.PCollection{}, err
	}
	if sel.Index.Kind != FreeText {
		return in.scan(s, indexTables[sel.Index.Kind][0], []table.Range{sel.Query.rows(&sel.Pattern)}, sel, opts)
	}
	f, err := sel.compile()
	if err != nil {
		return beam.PCollection{}, err
	}
	if !f.text.Selective() {
		return in.scan(s, cell.FreeText, []table.Range{table.Prefix([]byte(cell.DocPrefix))}, sel, opts)
	}
	parts := make([]int, textParts)
	for i := range parts {
		parts[i] = i
	}
	docs, err := batch.Map(s, beam.Reshuffle(s, beam.CreateList(s, parts)), &finder{Instance: *in, Selector: sel}, group, nil)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Map(s, docs, &decoder{Instance: *in, Table: cell.FreeText, Selector: sel}, group, opts.Rejects)
}

// searchable returns an index that can give whole answers about a predicate, which
// may be empty.
func (in *instance) searchable(kind IndexKind, predicate string) (Index, error) {
	const build = "build it with `sheaf rya index --index %[1]s` or rya.BuildIndexes"
	switch x := in.index(kind); {
	case x == nil:
		return Index{}, fmt.Errorf("the Rya instance %[2]s has no %[1]s index: "+build, kind, in.Prefix)
	case !x.Complete:
		return Index{}, fmt.Errorf("the %[1]s index of %[2]s is not finished: "+build, kind, in.Prefix)
	case predicate != "" && !x.covers(predicate):
		return Index{}, fmt.Errorf("the %s index of %s does not cover %s, only %s", kind, in.Prefix, predicate, x.describe())
	default:
		return x.Index, nil
	}
}
