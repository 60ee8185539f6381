// Package cell maps statements to the cells of a Rya instance's tables, and back.
//
// Bigtable has fixed families, no cell visibility and short keys, so Accumulo's
// cell becomes, in the one family "r":
//
//	row        Rya's row; if longer than 4096 bytes, its first 4063, its SHA-256 and ff
//	qualifier  fields: visibility, context, qualifier, digest
//	timestamp  the statement's, or the nearest that the store can hold
//	value      fields: original, row, timestamp, value
//
// Each field is a uvarint length and bytes. Empty fields at the end are left out,
// so a plain statement has an empty qualifier and an empty value. The original is
// [row.Key.Original], and the digest is the first half of its SHA-256. The value's
// row and timestamp are there only if the cell's own do not give them.
//
// The index tables' rows are described in index.go.
package cell

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/table"
)

// Family is the family of every table.
const Family = "r"

// A Table is one of the tables that hold statements.
type Table uint8

// The tables. The core ones come first, in the order of [row.Layouts].
const (
	SPO Table = iota
	PO
	OSP
	FreeText
	Terms
	Temporal
	Entity
	NumTables
)

var suffixes = [NumTables]string{"spo", "po", "osp", "freetext", "freetext_term", "temporal", "EntityCentricIndex"}

// String returns the table's name, less the instance's prefix.
func (t Table) String() string { return suffixes[t] }

// Core returns the core table with a layout.
func Core(layout row.Layout) Table { return Table(slices.Index(suffixes[:], string(layout))) }

// A Cell is one cell of a table. Its slices are only lent.
type Cell struct {
	Table                 Table
	Row, Qualifier, Value []byte
	Timestamp             int64
}

// keptLen is how much of an over-long row its key keeps. The ff at the end of
// such a key ends no other row.
const keptLen = table.MaxRowKey - sha256.Size - 1

func shorten(dst, whole []byte) []byte {
	sum := sha256.Sum256(whole)
	return append(append(append(dst, whole[:keptLen]...), sum[:]...), 0xff)
}

// KeyRange returns keys that include those of all rows from start up to end.
func KeyRange(start, end []byte) table.Range {
	if len(end) > keptLen {
		end = table.Prefix(end[:keptLen]).End
	}
	return table.Range{Start: start[:min(len(start), keptLen)], End: end}
}

// digestLen is the length of the digests that tell statements apart.
const digestLen = sha256.Size / 2

// fields are the parts of a qualifier or a value.
type fields [4]string

// The fields of a qualifier, and of a value.
const (
	fieldVisibility, fieldContext, fieldQualifier, fieldDigest = 0, 1, 2, 3
	fieldOriginal, fieldRow, fieldTimestamp, fieldValue        = 0, 1, 2, 3
)

func (f *fields) append(dst []byte) []byte {
	n := len(f)
	for n > 0 && f[n-1] == "" {
		n--
	}
	for _, field := range f[:n] {
		dst = append(binary.AppendUvarint(dst, uint64(len(field))), field...)
	}
	return dst
}

// parse points f into b, and reports whether b is well formed.
func (f *fields) parse(b []byte) bool {
	*f = fields{}
	for i := 0; len(b) > 0; i++ {
		size, n := binary.Uvarint(b)
		if i == len(f) || n <= 0 || size > uint64(len(b)-n) {
			return false
		}
		f[i], b = borrow(b[n:n+int(size)]), b[n+int(size):]
	}
	return true
}
