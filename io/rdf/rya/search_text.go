package rya

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/freetext"
	"github.com/sheaf/sheaf/io/table"
)

func init() { batch.RegisterMap[*finder]() }

// textParts is the number of parts, by the first byte of their IDs, in which
// statements are searched. Each part's candidates are held in memory.
const textParts = 16

// A finder emits the free-text documents of one part that may answer a query.
type finder struct {
	Instance instance
	Selector selector

	filter     *filter
	expansions map[*freetext.Query][][]byte
}

func (f *finder) Open(context.Context, *batch.Output[*table.Batch]) (err error) {
	f.filter, err = f.Selector.compile()
	f.expansions = map[*freetext.Query][][]byte{}
	return err
}

func (f *finder) Map(ctx context.Context, part int, out *batch.Output[*table.Batch]) error {
	return table.With(ctx, f.Instance.Store, func(store *table.Store) error {
		ids, err := f.candidates(ctx, store, part, f.filter.text)
		if err != nil {
			return err
		}
		docs := make([]table.Range, len(ids))
		for i := range ids {
			docs[i] = table.Only(append([]byte(cell.DocPrefix), ids[i][:]...))
		}
		return scanRanges(ctx, store, f.Instance.name(cell.FreeText), docs, out.Emit)
	})
}

// candidates returns, in order, IDs that include every match of a selective query.
func (f *finder) candidates(ctx context.Context, store *table.Store, part int, q *freetext.Query) (ids []cell.ID, err error) {
	children := q.Children
	switch {
	case q.Op == freetext.Phrase && len(q.Tokens) > 1:
		for i := range q.Tokens {
			children = append(children, &freetext.Query{Op: freetext.Phrase, Tokens: q.Tokens[i : i+1]})
		}
	case q.Op == freetext.Phrase:
		return f.postings(ctx, store, part, q.Tokens)
	case q.Op == freetext.Prefix || q.Op == freetext.Suffix:
		tokens, err := f.expand(ctx, store, q)
		if err != nil {
			return nil, err
		}
		return f.postings(ctx, store, part, tokens)
	}
	first := true
	for _, child := range children {
		if !child.Selective() {
			continue
		}
		more, err := f.candidates(ctx, store, part, child)
		if err != nil {
			return nil, err
		}
		if first || q.Op == freetext.Or {
			ids, first = append(ids, more...), false
			continue
		}
		ids = slices.DeleteFunc(ids, func(id cell.ID) bool {
			_, found := slices.BinarySearchFunc(more, id, compareIDs)
			return !found
		})
	}
	return sortIDs(ids), nil
}

// expand returns the visible tokens that a wildcard matches.
func (f *finder) expand(ctx context.Context, store *table.Store, q *freetext.Query) ([][]byte, error) {
	tokens, known := f.expansions[q]
	if known {
		return tokens, nil
	}
	prefix, spell := cell.TermPrefix, func(dst, token []byte) []byte { return append(dst, token...) }
	if q.Op == freetext.Suffix {
		prefix, spell = cell.ReversedPrefix, freetext.AppendReversed
	}
	stem := table.Prefix(spell([]byte(prefix), q.Tokens[0]))
	err := f.visibleRows(ctx, store, cell.Terms, []table.Range{cell.KeyRange(stem.Start, stem.End)}, func(key []byte) {
		tokens = append(tokens, spell(nil, key[len(prefix):]))
	})
	slices.SortFunc(tokens, bytes.Compare)
	f.expansions[q] = slices.CompactFunc(tokens, bytes.Equal)
	return f.expansions[q], err
}

// postings returns, in order, the visible statements that hold any of the tokens.
func (f *finder) postings(ctx context.Context, store *table.Store, part int, tokens [][]byte) (ids []cell.ID, err error) {
	const width = 256 / textParts
	ranges := make([]table.Range, len(tokens))
	for i, token := range tokens {
		ranges[i].Start = append(cell.AppendPostings(nil, token), byte(part*width))
		ranges[i].End = table.Prefix(append(cell.AppendPostings(nil, token), byte(part*width+width-1))).End
	}
	err = f.visibleRows(ctx, store, cell.FreeText, ranges, func(key []byte) {
		// A longer token that holds a 00 can fall in the range with another part's ID.
		if n := len(key) - len(cell.ID{}); n > 0 && int(key[n])/width == part {
			ids = append(ids, cell.ID(key[n:]))
		}
	})
	return sortIDs(ids), err
}

func (f *finder) visibleRows(ctx context.Context, store *table.Store, t cell.Table, ranges []table.Range, use func(key []byte)) error {
	return scanRanges(ctx, store, f.Instance.name(t), ranges, func(b *table.Batch) error {
		defer b.Release()
		for c := range eachCell(t, b) {
			label, err := cell.Visibility(c.Qualifier)
			if err != nil {
				return fmt.Errorf("table %s: %w", f.Instance.name(t), err)
			}
			if f.filter.allows(label) {
				use(c.Row)
			}
		}
		return nil
	})
}

// scanRanges gives use the rows in any number of ranges; none means no rows.
func scanRanges(ctx context.Context, store *table.Store, name string, ranges []table.Range, use func(*table.Batch) error) error {
	if len(ranges) == 0 {
		return nil
	}
	for b, err := range store.Scan(ctx, name, table.Query{Ranges: ranges}) {
		if err != nil {
			return err
		}
		if err := use(b); err != nil {
			return err
		}
	}
	return nil
}

func compareIDs(a, b cell.ID) int { return bytes.Compare(a[:], b[:]) }

func sortIDs(ids []cell.ID) []cell.ID {
	slices.SortFunc(ids, compareIDs)
	return slices.Compact(ids)
}
