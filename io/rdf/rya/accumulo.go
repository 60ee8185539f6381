package rya

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/accumulo"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func init() { batch.RegisterMap[*exportDecoder]() }

// ExportScheme starts, in place of a store's URL, the path of an Accumulo table's files.
const ExportScheme = "accumulo:"

// MigrateOptions configure [MigrateBatches].
type MigrateOptions struct {
	// Layout says which core table bare RFiles hold. An export names its own.
	Layout Layout
	// SplitSize is as in [accumulo.ReadOptions].
	SplitSize int64
	// Rejects, if set, takes the rows that cannot be decoded. Otherwise the first
	// one fails the job.
	Rejects *files.Rejects
}

// MigrateBatches returns a PCollection of [term.Batch] with every statement of a
// core table from Accumulo, plain or hashed, for [WriteBatches] to store. Unlike
// [Read] it withholds nothing: statements of every visibility pass, with their labels.
func MigrateBatches(s beam.Scope, exported accumulo.Table, opts MigrateOptions) (beam.PCollection, error) {
	reading := ReadOptions{Layout: opts.Layout, SplitSize: opts.SplitSize, Rejects: opts.Rejects}
	if err := reading.Check(); err != nil {
		return beam.PCollection{}, err
	}
	batches, _, err := readExport(s.Scope("rya.MigrateBatches"), exported, selector{Unrestricted: true}, reading)
	return batches, err
}

// readExport returns the selected statements, and the layout that they were in. Of
// opts, it takes the layout, the split size and the rejects.
func readExport(s beam.Scope, exported accumulo.Table, sel selector, opts ReadOptions) (beam.PCollection, Layout, error) {
	layout, err := exportLayout(exported, opts.Layout)
	if err != nil {
		return beam.PCollection{}, "", err
	}
	cells, err := accumulo.ReadBatches(s, exported, accumulo.ReadOptions{SplitSize: opts.SplitSize, NoCounters: !sel.Unrestricted})
	if err != nil {
		return beam.PCollection{}, "", err
	}
	batches, err := batch.Map(s, cells, &exportDecoder{Layout: layout, Selector: sel}, group, opts.Rejects)
	return batches, layout, err
}

// exportLayout never guesses: rows read in the wrong layout mostly decode, into
// other statements.
func exportLayout(exported accumulo.Table, given Layout) (Layout, error) {
	var named Layout
	for _, layout := range row.Layouts() { // spo comes before po, with which it ends
		if named == "" && strings.HasSuffix(exported.Name, string(layout)) {
			named = layout
		}
	}
	switch {
	case named == "" && given == "" && exported.Name == "":
		return "", fmt.Errorf("%s: RFiles do not say which table they hold: give its layout, spo, po or osp (--layout)", exported.Source)
	case named == "" && given == "":
		return "", fmt.Errorf("%s: the table %s is not named like Rya's spo, po or osp: if it is one, give its layout (--layout)", exported.Source, exported.Name)
	case given != "" && named != "" && !strings.HasSuffix(exported.Name, string(given)):
		return "", fmt.Errorf("%s holds the table %s, not a table in the layout %s", exported.Source, exported.Name, given)
	}
	return cmp.Or(given, named), nil
}

// An exportDecoder turns Accumulo's cells into the statements that its selector keeps.
type exportDecoder struct {
	Layout   Layout
	Selector selector

	filter *filter
	terms  row.Decoder
}

func (d *exportDecoder) Open(context.Context, *batch.Output[term.Batch]) (err error) {
	d.filter, err = d.Selector.compile()
	return err
}

func (d *exportDecoder) Map(_ context.Context, in accumulo.Batch, out *batch.Output[term.Batch]) error {
	kept := term.Batch{File: in.Source}
	kept.Grow(len(in.Data))
	var s term.Statement
	for c := range in.All() {
		if !d.filter.allows(c.Visibility) {
			continue
		}
		if err := d.decode(&c, &s); err != nil {
			if err := out.Reject(files.BadRecord{Source: in.Source, Reason: err.Error(), Data: bytes.Clone(c.Row)}); err != nil {
				return err
			}
		} else if !cell.IsMarker(&s) && d.filter.keeps(&s) {
			if err := d.filter.add(&kept, &s, out); err != nil {
				return err
			}
		}
	}
	return d.filter.emit(out, kept)
}

func (d *exportDecoder) decode(c *accumulo.Cell, s *term.Statement) error {
	k := row.Key{Context: wire.Str(c.Family)}
	if err := k.ParseRow(c.Row, d.Layout, row.IsHashed(c.Row, d.Layout)); err != nil {
		return err
	}
	if !strings.Contains(k.Subject, ":") || !strings.Contains(k.Predicate, ":") {
		return fmt.Errorf("%w of the %s table: its subject or predicate is not an IRI", row.ErrCorrupt, d.Layout)
	}
	s.Metadata = term.Metadata{
		Qualifier: wire.Str(c.Qualifier), Visibility: wire.Str(c.Visibility), Value: wire.Str(c.Value), Timestamp: c.Timestamp,
	}
	s.Mark(term.FieldTimestamp)
	return d.terms.Decode(&k, s)
}
