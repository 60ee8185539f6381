package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/accumulo"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya"
)

// RyaLoad stores statements in a Rya instance.
type RyaLoad struct {
	// Inputs are files, folders and globs. Each holds one kind of input: RDF files,
	// SequenceFiles of RyaStatementWritable, or a core table from Accumulo.
	Inputs []string
	Read   rdf.ReadOptions
	// Layout says which core table bare RFiles hold.
	Layout rya.Layout

	Store string
	Write rya.WriteOptions
}

// Build adds the job to a pipeline. The store does not change until the job runs.
func (l RyaLoad) Build(s beam.Scope) error {
	in, err := sortRyaInputs(context.Background(), l.Inputs)
	if err != nil {
		return err
	}
	var sources []beam.PCollection
	var faults []error
	add := func(source beam.PCollection, err error) {
		sources, faults = append(sources, source), append(faults, err)
	}
	if len(in.rdf) > 0 {
		l.Read.Positions = true // so that a statement which cannot be stored has its line
		add(rdf.ReadBatches(s, in.rdf, l.Read))
	}
	if len(in.sequenceFiles) > 0 {
		add(rya.ReadSequenceFileBatches(s, in.sequenceFiles, l.Read.ReadOptions))
	}
	for _, exported := range in.tables {
		add(rya.MigrateBatches(s, exported, rya.MigrateOptions{Layout: l.Layout, Rejects: l.Read.Rejects}))
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	l.Write.Deferred = true
	return rya.WriteBatches(s, l.Store, beam.Flatten(s, sources...), l.Write)
}

type ryaInputs struct {
	rdf, sequenceFiles []string // patterns
	tables             []accumulo.Table
}

func sortRyaInputs(ctx context.Context, patterns []string) (in ryaInputs, err error) {
	if len(patterns) == 0 {
		return in, errors.New("there is no input to load")
	}
	var tableFiles []files.File
	for _, pattern := range patterns {
		matched, err := files.Match(ctx, pattern)
		switch {
		case err != nil:
			return in, err
		case slices.ContainsFunc(matched, accumulo.IsTableFile):
			tableFiles = append(tableFiles, matched...)
		case len(matched) > 0 && isSequenceFile(ctx, matched[0]):
			in.sequenceFiles = append(in.sequenceFiles, pattern)
		default:
			in.rdf = append(in.rdf, pattern)
		}
	}
	var others []files.File
	if in.tables, others, err = accumulo.Tables(ctx, tableFiles); len(others) > 0 {
		err = fmt.Errorf("%s lies among Accumulo's files but is not one: name the inputs separately", others[0].Path)
	}
	return in, err
}

// isSequenceFile looks inside a file, since Hadoop gives its parts no extension.
func isSequenceFile(ctx context.Context, file files.File) bool {
	if rdf.FormatOf(file.Path) != "" || files.Extension(file.Path) == ".seq" {
		return files.Extension(file.Path) == ".seq"
	}
	f, err := seqfile.Open(ctx, file)
	return err == nil && f.Close() == nil
}
