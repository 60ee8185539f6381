package kiji

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
)

func init() { batch.RegisterMap[*jsonPrinter]() }

// ExportOptions are the options of [Export].
type ExportOptions struct {
	ReadOptions
	files.WriteOptions
	// Versions prints every requested version of a cell, with its timestamp.
	Versions bool
	// Rejects, if set, takes the rows that have a cell which cannot be decoded.
	// Otherwise the first of them fails the job.
	Rejects *files.Rejects
}

// Export writes the selected rows as JSON Lines, in the form of [Row.AppendJSON],
// to a path as [files.Write] takes it.
func Export(s beam.Scope, t *Table, request DataRequest, path string, opts ExportOptions) error {
	if extension := files.Extension(path); slices.Contains([]string{".csv", ".tsv", ".avro", ".seq", ".xml"}, extension) {
		return fmt.Errorf("%s: rows are written as JSON Lines; end the name in .jsonl, not %s", path, extension)
	}
	s = s.Scope("kiji.Export")
	rows, err := ReadBatches(s, t, request, opts.ReadOptions)
	if err != nil {
		return err
	}
	chunks, err := batch.Map(s, rows, &jsonPrinter{Versions: opts.Versions}, counterGroup, opts.Rejects)
	if err != nil {
		return err
	}
	return files.Write(s, chunks, path, files.Framing{Extension: ".jsonl"}, opts.WriteOptions)
}

type jsonPrinter struct {
	Versions bool

	lastSize int
}

func (p *jsonPrinter) Map(_ context.Context, b *Batch, out *batch.Output[[]byte]) error {
	chunk, printed := make([]byte, 0, p.lastSize+p.lastSize/8), int64(0)
	for i := range b.Len() {
		row := b.Row(i)
		if longer, err := row.AppendJSON(chunk, p.Versions); err == nil {
			chunk = append(longer, '\n')
			printed++
		} else if err := reject(out, files.BadRecord{Source: "table " + b.view.ref.Table, Reason: err.Error(), Data: row.ID().AppendJSON(nil)}, err); err != nil {
			return err
		}
	}
	p.lastSize = len(chunk)
	out.Add(CounterRowsExported, printed)
	return out.Emit(chunk)
}
