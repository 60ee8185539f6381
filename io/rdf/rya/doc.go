// Package rya stores RDF statements as Apache Rya does, in a local store or in
// Bigtable, and reads them back.
//
// [Write] fills the three core tables, spo, po and osp, and the instance's
// indexes. [Read] scans a core table, or a table that Accumulo exported. [Search]
// answers free-text, temporal and entity queries. [Count], [Verify] and
// [BuildIndexes] are Rya's tools, and [ParseConfig] reads its properties.
//
// Row keys are Rya's, yet every term comes back exactly as it went in. A reader
// sees only the statements that its authorizations allow. That is enforced here,
// not by the store: whoever can read the tables directly sees everything.
//
// A program imports the backend of each store that it uses:
//
//	import _ "github.com/sheaf/sheaf/io/table/local"
package rya

// group is the group of this package's counters.
const group = "rya"

// The counters.
const (
	counterRead    = "STATEMENTS_READ"
	counterWritten = "STATEMENTS_WRITTEN"
	counterSkolem  = "STATEMENTS_WITH_BLANK_NODES_AS_IRIS"
)
