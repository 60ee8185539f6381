package pipelines

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func init() {
	register.Function1x1(countStatements)
	register.Function2x1(totalLine)
	register.Iter1[int64]()
}

// RDFConvert rewrites RDF files in one syntax.
type RDFConvert struct {
	Inputs []string // files, folders and globs
	Read   rdf.ReadOptions
	Output string // empty for standard output
	Write  rdf.WriteOptions
}

// Build adds the job to a pipeline.
func (c RDFConvert) Build(s beam.Scope) error {
	return rdf.Convert(s, c.Inputs, c.Output, c.Read, c.Write)
}

// RDFCount validates RDF files and writes the number of their statements, as one
// line. Duplicates count.
type RDFCount struct {
	Inputs []string // files, folders and globs
	Read   rdf.ReadOptions
	Output string // empty for standard output
	Write  files.WriteOptions
}

// Build adds the job to a pipeline.
func (c RDFCount) Build(s beam.Scope) error {
	batches, err := rdf.ReadBatches(s, c.Inputs, c.Read)
	if err != nil {
		return err
	}
	// A counter would include retried bundles, and a combine gives nothing for empty input.
	counts := beam.SideInput{Input: beam.ParDo(s, countStatements, batches)}
	total := beam.ParDo(s, totalLine, beam.Impulse(s), counts)
	return files.Write(s, total, c.Output, files.Framing{Extension: ".txt"}, c.Write)
}

func countStatements(b term.Batch) int64 { return int64(b.Len()) }

func totalLine(_ []byte, next func(*int64) bool) []byte {
	var total, n int64
	for next(&n) {
		total += n
	}
	return fmt.Appendln(nil, total)
}
