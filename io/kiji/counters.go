package kiji

// The counters of [Import] and [Export], in the group "kiji". The first two are
// named as in Kiji.
const (
	// CounterRecordsProcessed counts the records that were imported.
	CounterRecordsProcessed = "BULKIMPORTER_RECORDS_PROCESSED"
	// CounterRecordsIncomplete counts the fields that a descriptor names and a record
	// lacks or leaves empty and, without a descriptor, the rows with no cells.
	CounterRecordsIncomplete = "BULKIMPORTER_RECORDS_INCOMPLETE"
	// CounterExpiredCells counts the imported cells that are already past their TTL.
	CounterExpiredCells = "EXPIRED_CELLS"
	// CounterRowsExported counts the rows that were exported.
	CounterRowsExported = "ROWS_EXPORTED"
)

const counterGroup = "kiji"
