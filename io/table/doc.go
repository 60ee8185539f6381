// Package table reads and writes sorted tables of versioned cells, the model
// of Bigtable, HBase and Accumulo.
//
// A table maps (row, family, qualifier, timestamp) to a value. Rows sort by
// their bytes; within a row, cells sort by family, then qualifier, then newest
// first. Timestamps are milliseconds since the Unix epoch.
//
// A [Store] holds tables and is named by a URL. Its backend registers by blank
// import:
//
//	local:DIR                    import _ "github.com/sheaf/sheaf/io/table/local"
//	bigtable://PROJECT/INSTANCE  import _ "github.com/sheaf/sheaf/io/table/bigtable"
//
// [Read], [Write] and [Copy] are the Beam transforms, and [ReadBatches] and
// [WriteBatches] the batch forms that codecs build on.
//
// Every backend has the same limits and gives the same answers, so what works
// on a laptop works in the cloud.
package table

// The counters, which are in the group "table".
const (
	CounterRowsRead     = "ROWS_READ"
	CounterCellsRead    = "CELLS_READ"
	CounterCellsWritten = "CELLS_WRITTEN" // includes deletes
)

const counterGroup = "table"
