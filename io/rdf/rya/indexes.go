package rya

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/freetext"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// An IndexKind names one of Rya's secondary indexes.
type IndexKind string

// The kinds of index.
const (
	FreeText IndexKind = "freetext" // the words in literals
	Temporal IndexKind = "temporal" // the instants and intervals in literals
	Entity   IndexKind = "entity"   // each node's statements, in both directions
)

// indexTables lists the tables of each kind of index.
var indexTables = map[IndexKind][]cell.Table{
	FreeText: {cell.FreeText, cell.Terms},
	Temporal: {cell.Temporal},
	Entity:   {cell.Entity},
}

// An Index is an index with its settings. An instance records its indexes, and
// every write keeps all of them up to date.
type Index struct {
	Kind IndexKind `json:"kind"`
	// Predicates are the IRIs whose statements are indexed; none means all.
	Predicates []string `json:"predicates,omitempty"`
	// SimpleTokenizer makes the free-text index split at white space only, rather
	// than at Unicode word boundaries with stop words dropped.
	SimpleTokenizer bool `json:"simpleTokenizer,omitempty"`
}

// checkIndexes returns the indexes with their predicates sorted.
func checkIndexes(indexes []Index) ([]Index, error) {
	indexes = slices.Clone(indexes)
	for i := range indexes {
		x := &indexes[i]
		switch {
		case indexTables[x.Kind] == nil:
			return nil, fmt.Errorf("unknown index %q; use freetext, temporal or entity", x.Kind)
		case x.SimpleTokenizer && x.Kind != FreeText:
			return nil, fmt.Errorf("the %s index has no tokenizer", x.Kind)
		case slices.ContainsFunc(indexes[:i], func(o Index) bool { return o.Kind == x.Kind }):
			return nil, fmt.Errorf("the %s index is listed twice", x.Kind)
		}
		for _, predicate := range x.Predicates {
			if _, err := term.Parse("<" + predicate + ">"); err != nil {
				return nil, fmt.Errorf("a predicate of the %s index: %w", x.Kind, err)
			}
		}
		x.Predicates = slices.Compact(slices.Sorted(slices.Values(x.Predicates)))
	}
	return indexes, nil
}

func (x Index) equal(o Index) bool {
	return x.Kind == o.Kind && x.SimpleTokenizer == o.SimpleTokenizer && slices.Equal(x.Predicates, o.Predicates)
}

func (x Index) describe() string {
	text := "all predicates"
	if len(x.Predicates) > 0 {
		text = strings.Join(x.Predicates, ", ")
	}
	if x.SimpleTokenizer {
		text += ", split at white space"
	}
	return text
}

func (x *Index) covers(predicate string) bool {
	_, listed := slices.BinarySearch(x.Predicates, predicate)
	return listed || len(x.Predicates) == 0
}

func (x *Index) tokenizer() freetext.Tokenizer {
	if x.SimpleTokenizer {
		return freetext.Simple
	}
	return freetext.Standard
}

// A target is the tables that a statement is to be in.
type target struct {
	Core, Hashed bool
	Indexes      []Index
}

func (t *target) tables() []cell.Table {
	var tables []cell.Table
	if t.Core {
		tables = append(tables, cell.SPO, cell.PO, cell.OSP)
	}
	for _, x := range t.Indexes {
		tables = append(tables, indexTables[x.Kind]...)
	}
	return tables
}

// cells gives put every cell of s, or none if s cannot be stored.
func (t *target) cells(e *cell.Encoder, s *term.Statement, put func(*cell.Cell)) error {
	if err := e.Load(s); err != nil {
		return err
	}
	if t.Core {
		e.Core(t.Hashed, put)
	}
	for i := range t.Indexes {
		switch x := &t.Indexes[i]; {
		case !x.covers(s.Predicate.Value):
		case x.Kind == FreeText:
			e.FreeText(x.tokenizer(), put)
		case x.Kind == Temporal:
			e.Temporal(put)
		default:
			e.Entity(put)
		}
	}
	return nil
}

// A vocabulary remembers recent cells of the term table, which many statements
// share, by their hashes. Its seed is random, so no input can make two collide.
type vocabulary struct {
	seed   maphash.Seed
	hashes []uint64
}

// repeats reports whether c is a term's cell that was met lately.
func (v *vocabulary) repeats(c *cell.Cell) bool {
	if c.Table != cell.Terms {
		return false
	}
	const slots = 1 << 18
	if v.hashes == nil {
		v.seed, v.hashes = maphash.MakeSeed(), make([]uint64, slots)
	}
	hash := maphash.Comparable(v.seed, [2]string{wire.Str(c.Row), wire.Str(c.Qualifier)})
	slot := &v.hashes[hash%slots]
	repeated := *slot == hash
	*slot = hash
	return repeated
}
