// Package kiji reads and writes Kiji tables, in the bytes that KijiSchema uses,
// on any store of package table.
//
// [Open] or [Create] gives a [Table]. In a pipeline, [Read] yields the [Row]s
// that a [DataRequest] selects, [Write] stores [Put]s, and [Import] loads files;
// [ReadBatches] and [WriteBatches] are the faster batch forms. Outside one, use
// [Table.Reader] and [Table.Put]. [NewRows] makes rows for tests, with no store.
//
// A program also imports the backend of its store:
//
//	import _ "github.com/sheaf/sheaf/io/table/local"
package kiji
