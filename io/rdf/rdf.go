// Package rdf reads and writes RDF files in Beam pipelines.
//
// [Read] and [Write] work on a PCollection of [term.Statement]. [ReadBatches] and
// [WriteBatches] work on one of [term.Batch], and are several times faster,
// since Beam's cost for an element is more than that of parsing a statement.
//
// Importing the package registers compact coders for both types. A statement's
// is deterministic, so a statement can be the key of a GroupByKey.
//
// Package [syntax] has the same parsers and writers without Beam.
package rdf

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// The counters of [Read] and [Write], in the group "rdf".
const (
	CounterStatementsRead    = "STATEMENTS_READ"
	CounterStatementsWritten = "STATEMENTS_WRITTEN"

	counterGroup = "rdf"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[term.Statement](), encodeStatement, decodeStatement)
	beam.RegisterCoder(reflect.TypeFor[term.Batch](), encodeBatch, decodeBatch)
	beam.RegisterCoder(reflect.TypeFor[Located](), encodeLocated, decodeLocated)

	files.RegisterFormat[*fileFormat]()
	batch.RegisterMap[*encoder]()
	batch.RegisterPack[*packer]()
	batch.RegisterUnpack[*unpacker]()
	batch.RegisterUnpack[*locator]()
}

// FormatOf returns the format that a path's extension names, looking past that
// of a compression, or "" if it names none.
func FormatOf(path string) syntax.Format {
	if c := codec.OfExtension(files.Extension(path)); c != nil {
		return syntax.Format(c.Name)
	}
	return ""
}
