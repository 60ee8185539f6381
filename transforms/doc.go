// Package transforms runs Kiji gatherers and their reducers on Beam.
//
// A [Gatherer] is a struct that says which cells it needs and turns each row into
// key-value pairs. [RegisterGatherer] names it, and [Gather] runs it over a table,
// with a [Reducer] if the options have one. [GatherTo] writes the pairs in one of
// Kiji's output formats instead. Package gathertest runs a gatherer on literal rows.
//
// # Fields
//
// The exported fields of a gatherer or reducer travel to the workers as JSON.
// Each goroutine gets a fresh copy for each bundle, so it needs no locks, and
// unexported fields are free for its own state. Two kinds of field are filled in:
//
//	Limit int                  `param:"limit"` // from GatherOptions.Params, or -Dlimit=10
//	Names Store[int32, string] `store:"names"` // from GatherOptions.Stores, or --kvstores
//
// A parameter tagged `param:"limit,required"` must be given.
//
// # Optional methods
//
//	Setup(out *Context[K, V]) error        // before a copy's first row or key
//	Cleanup(out *Context[K, V]) error      // at its bundle's end, unless the bundle fails
//	DefaultStores() map[string]StoreSource // for the stores that a job does not bind
//
// # Keys and values
//
// A string, []byte, bool, int8, int16, int32, int64, int, float32, float64 or
// [Null] is written as the matching Writable. Structs, slices, pointers and maps
// with string keys are written as Avro. Their schema is inferred, with field names
// from `avro:"name"` tags, unless the type has a method AvroSchema() string.
package transforms
