package kiji

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/table"
)

func init() { files.RegisterFormat[*importer]() }

// ImportOptions are the options of [Import].
type ImportOptions struct {
	files.ReadOptions
	// Descriptor maps the fields of CSV, TSV or JSON records to columns. Without
	// one, each line is a row as [Row.AppendJSON] prints it.
	Descriptor *ImportDescriptor
	// Format is "csv", "tsv" or "json". The default is each file's extension.
	Format string
	// Header names the fields of CSV or TSV files that have no header row.
	Header []string
	// Separator and Encoding are those of [delimited.Options].
	Separator byte
	Encoding  string
	// Schemas gives writer schemas by "family:qualifier", or by a map family's
	// name, in place of the layout's. A CLASS column needs one unless the instance
	// has already seen its class.
	Schemas map[string]string
	// Time is the timestamp of the cells that have none. The default is when the
	// pipeline is built or, if it repeats the table's latest import and that has
	// recently failed, the time of that one.
	Time time.Time
}

// Import loads the files that the patterns match into a table. A record is
// imported whole or, if it is bad, not at all.
func Import(s beam.Scope, t *Table, patterns []string, opts ImportOptions) error {
	if t == nil {
		return errNoTable
	}
	s = s.Scope("kiji.Import")
	im := &importer{
		Table: t.share(), Format: opts.Format,
		Header: opts.Header, Separator: opts.Separator, Encoding: opts.Encoding, Schemas: make([]string, len(t.encoders)),
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Schemas)) {
		column, err := t.layout.Column(splitName(name))
		if err == nil {
			im.Schemas[column.Index] = opts.Schemas[name]
			_, err = avro.Parse(opts.Schemas[name])
		}
		if err != nil {
			return fmt.Errorf("the schema for %s: %w", name, err)
		}
	}
	if d := opts.Descriptor; d != nil {
		im.Descriptor = &d.spec
		if _, err := d.spec.bind(t.codec, d.source.Root()); err != nil {
			return err
		}
	}
	inputs, err := files.Match(context.Background(), patterns...)
	if err != nil {
		return err
	}
	for _, file := range inputs {
		if _, err := im.format(file); err != nil {
			return err
		}
	}
	if err := im.stamp(t.codec, inputs, opts.Time); err != nil {
		return err
	}
	mutations, err := files.Read(s, inputs, im, counterGroup, opts.ReadOptions)
	if err != nil {
		return err
	}
	written, err := table.WriteAndCount(s, t.ref.Store, mutations, table.WriteOptions{})
	if err == nil {
		beam.ParDo0(s, &endImportFn{im.Table, im.Record}, written)
	}
	return err
}

// importer is the files.Format of Import.
type importer struct {
	Table            tableRef
	Record           meta.Import
	Repeats          bool // the Record is that of an earlier job
	Descriptor       *importSpec
	Format, Encoding string
	Header           []string
	Separator        byte
	Schemas          []string // by Column.Index

	shared *sharedRows // set by Share
}

// sharedRows holds the mutations of neighbouring small files.
type sharedRows struct{ held *table.Mutations }

// Share implements [files.SharingFormat].
func (im *importer) Share() (files.Format[*table.Mutations], func(*importResults) error) {
	sharing := *im
	sharing.shared = new(sharedRows)
	return &sharing, func(out *importResults) error {
		if held := sharing.shared.held; held != nil {
			return out.Emit(held)
		}
		return nil
	}
}

type importResults = files.Results[*table.Mutations]

var importFormats = map[string]string{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}

func (im *importer) format(file files.File) (string, error) {
	format := importFormats[files.Extension(file.Path)]
	switch {
	case im.Format != "":
		if format = importFormats["."+im.Format]; format == "" {
			return "", fmt.Errorf("the format %q is not csv, tsv or json", im.Format)
		}
	case format == "" && im.Descriptor != nil:
		return "", fmt.Errorf("%s: the name does not tell the format; give it as csv, tsv or json", file.Path)
	}
	if format = cmp.Or(format, "json"); format != "json" && im.Descriptor == nil {
		return "", fmt.Errorf("%s: a %s file needs an import descriptor, which maps its fields to columns", file.Path, format)
	}
	return format, nil
}

func (im *importer) Splittable(file files.File) bool {
	format, _ := im.format(file) // Import has checked it
	return format == "json"
}

func (im *importer) Read(ctx context.Context, split *files.Split[*table.Mutations]) error {
	c, err := im.Table.codec()
	if err != nil {
		return err
	}
	if err := c.beginImport(im.Record); err != nil {
		return err
	}
	mapping, err := im.Descriptor.bind(c, descriptor.Place{})
	if err != nil {
		return err
	}
	if format, _ := im.format(split.File); format != "json" {
		return im.readDelimited(ctx, c, mapping, split, map[string]delimited.Dialect{"csv": delimited.CSV, "tsv": delimited.TSV}[format])
	}
	return split.Lines(func(block *files.Block, out *importResults) error {
		var doc jsondoc.Doc
		w, end := im.newRowWriter(c, len(block.Data)), 0
		for line := range bytes.Lines(block.Data) {
			start := end
			if end += len(line); len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if err := w.finish(w.jsonLine(&doc, line, mapping)); cell.IsStoreError(err) {
				return err
			} else if err != nil {
				if err := files.Reject(out, block, start, start+len(bytes.TrimRight(line, "\r\n")), err.Error()); err != nil {
					return err
				}
			}
		}
		return w.emit(out)
	})
}
