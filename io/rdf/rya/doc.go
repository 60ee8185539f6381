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

// The counters, which are in the group "rya". Those of a reader and of [Verify]
// leave out the statements that the authorizations do not allow.
const (
	CounterStatementsRead    = "STATEMENTS_READ"
	CounterStatementsWritten = "STATEMENTS_WRITTEN"
	// CounterStatementsChecked counts the statements that [Verify] found in spo.
	CounterStatementsChecked = "STATEMENTS_CHECKED"
	// CounterStatementsMissing counts those that it found some table to lack.
	CounterStatementsMissing = "STATEMENTS_MISSING"
	// CounterBlankNodesAsIRIs counts the statements whose blank nodes
	// [WriteSequenceFiles] had to write as IRIs.
	CounterBlankNodesAsIRIs = "STATEMENTS_WITH_BLANK_NODES_AS_IRIS"
)

const group = "rya"
