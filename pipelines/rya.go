package pipelines

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya"
)

func init() {
	register.Function1x1(ryaTotalLine)
	register.Function1x1(ryaGapLine)
}

// RyaExport writes the statements of a Rya instance, or the answers to a search.
type RyaExport struct {
	Source string // a store's URL, or accumulo:PATH
	Read   rya.ReadOptions
	Query  *rya.Query // nil reads a core table

	Output string // empty for standard output
	Write  rdf.WriteOptions
	// SequenceFile writes RyaStatementWritables, which keep the statements'
	// metadata, instead of RDF. An Output that ends in ".seq" implies it.
	SequenceFile bool
}

// Build adds the job to a pipeline.
func (e RyaExport) Build(s beam.Scope) (err error) {
	asRDF := !e.SequenceFile && (e.Write.Format != "" || files.Extension(e.Output) != ".seq")
	if asRDF && e.Read.Rejects != nil {
		e.Read.Validate = true // the writer would fail the job
	}
	var batches beam.PCollection
	if e.Query == nil {
		batches, err = rya.ReadBatches(s, e.Source, e.Read)
	} else {
		batches, err = rya.SearchBatches(s, e.Source, *e.Query, e.Read)
	}
	switch {
	case err != nil:
		return err
	case asRDF:
		return rdf.WriteBatches(s, batches, e.Output, e.Write)
	case e.Write.Compression != "":
		return errors.New("a SequenceFile cannot be compressed as a whole")
	}
	return rya.WriteSequenceFileBatches(s, batches, e.Output, rya.SequenceFileOptions{
		WriteOptions: seqfile.WriteOptions{Overwrite: e.Write.Overwrite, Folder: e.Write.Folder},
		Rejects:      e.Read.Rejects,
	})
}

// RyaCount writes a line for each subject, predicate and graph of a Rya instance:
// its position, its term and its number of statements, separated by tabs.
type RyaCount struct {
	Source string // a store's URL, or accumulo:PATH
	Read   rya.ReadOptions
	Count  rya.CountOptions

	Output string // empty for standard output
	Write  files.WriteOptions
}

// Build adds the job to a pipeline.
func (c RyaCount) Build(s beam.Scope) error {
	batches, err := rya.ReadBatches(s, c.Source, c.Read)
	if err != nil {
		return err
	}
	totals, err := rya.CountBatches(s, batches, c.Count)
	if err != nil {
		return err
	}
	return files.WriteLines(s, beam.ParDo(s, ryaTotalLine, totals), c.Output, c.Write)
}

func ryaTotalLine(t rya.Total) string {
	return string(t.Position) + "\t" + cmp.Or(t.Term, "default") + "\t" + strconv.FormatInt(t.Count, 10)
}

// RyaVerify writes the statements that some tables of a Rya instance lack, as
// N-Quads with the tables' names in a comment.
type RyaVerify struct {
	Store  string
	Verify rya.VerifyOptions

	Output string // empty for standard output
	Write  files.WriteOptions
}

// Build adds the job to a pipeline.
func (v RyaVerify) Build(s beam.Scope) error {
	gaps, err := rya.Verify(s, v.Store, v.Verify)
	if err != nil {
		return err
	}
	return files.WriteLines(s, beam.ParDo(s, ryaGapLine, gaps), v.Output, v.Write)
}

func ryaGapLine(g rya.Gap) string {
	return g.Statement + " # missing from " + strings.Join(g.Tables, ", ")
}
