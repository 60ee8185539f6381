package rya

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"slices"
	"time"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/freetext"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/visibility"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A selector says which statements a reader gets.
type selector struct {
	// Unrestricted lifts visibility, for jobs that move statements without showing
	// or counting them.
	Unrestricted bool
	Auths        []string
	Pattern      row.Pattern
	Graphs       []term.Term
	TTL          bool
	Oldest       int64 // if TTL is set
	Validate     bool
	// Query and Index are set for a search.
	Query query
	Index Index
}

func newSelector(opts ReadOptions) selector {
	return selector{
		Auths: opts.Auths, Pattern: *opts.Pattern.rows(), Graphs: opts.Graphs, Validate: opts.Validate,
		TTL: opts.TTL > 0, Oldest: time.Now().Add(-opts.TTL).UnixMilli(),
	}
}

// plainSelector is a selector without its methods.
type plainSelector selector

// MarshalText lets a selector reach workers whole: JSON would change the terms and
// authorizations that are not UTF-8, such as triple terms.
func (s selector) MarshalText() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(plainSelector(s))
	return base64.StdEncoding.AppendEncode(nil, b.Bytes()), err
}

func (s *selector) UnmarshalText(text []byte) error {
	return gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text))).Decode((*plainSelector)(s))
}

// A filter applies a selector, for one goroutine.
type filter struct {
	selector
	auths      visibility.Authorizations
	anyTriple  bool
	lastLabel  []byte
	lastAnswer bool
	text       *freetext.Query
	tokens     [][]byte
}

func (s selector) compile() (f *filter, err error) {
	f = &filter{selector: s, auths: visibility.NewAuthorizations(s.Auths...), anyTriple: s.Pattern == row.Pattern{}}
	if s.Query.Kind == queryText {
		f.text, _, err = s.Index.tokenizer().Parse(s.Query.Text)
	}
	return f, err
}

// allows reports whether the reader may see a cell with a label.
func (f *filter) allows(label []byte) bool {
	if len(label) == 0 || f.Unrestricted {
		return true
	}
	if !bytes.Equal(label, f.lastLabel) {
		f.lastLabel, f.lastAnswer = append(f.lastLabel[:0], label...), f.auths.Allow(label)
	}
	return f.lastAnswer
}

// hides reports whether a cell has a label that keeps it from the reader.
func (f *filter) hides(c *cell.Cell) bool {
	label, err := cell.Visibility(c.Qualifier)
	return err == nil && !f.allows(label)
}

// keeps reports whether a visible statement has the right triple, graph and age.
func (f *filter) keeps(s *term.Statement) bool {
	return (f.anyTriple || f.Pattern.Matches(s)) && (len(f.Graphs) == 0 || slices.Contains(f.Graphs, s.Graph)) &&
		(!f.TTL || s.Timestamp >= f.Oldest)
}

// add appends a statement that was kept, or else rejects it.
func (f *filter) add(kept *term.Batch, s *term.Statement, out *batch.Output[term.Batch]) error {
	if f.Validate {
		if err := s.Validate(); err != nil {
			return out.Reject(badStatement(*kept, 0, s, err))
		}
	}
	kept.Append(s)
	return nil
}

// emit counts the statements that were kept, and passes them on.
func (f *filter) emit(out *batch.Output[term.Batch], kept term.Batch) error {
	if kept.Count == 0 {
		return nil // even a count of zero would show that there were hidden statements
	}
	if !f.Unrestricted {
		out.Add(CounterStatementsRead, int64(kept.Count))
		job.Progress.Rows.Add(int64(kept.Count))
	}
	if len(kept.Data) < cap(kept.Data)/4 { // a statement keeps its whole batch in memory
		kept.Data = bytes.Clone(kept.Data)
	}
	return out.Emit(kept)
}
