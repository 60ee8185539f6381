package main

import (
	"iter"

	"github.com/sheaf/sheaf/transforms"
)

func init() { transforms.RegisterReducer("summarize", Summarize{}) }

// A Summary describes the households of a town.
type Summary struct {
	Households int64 `avro:"households"`
	People     int64 `avro:"people"`
	Largest    int32 `avro:"largest"`
}

// Summarize turns the sizes of a town's households into a Summary.
type Summarize struct{}

// Reduce is called for each town.
func (Summarize) Reduce(town string, sizes iter.Seq[int32], out *transforms.Context[string, Summary]) error {
	var s Summary
	for size := range sizes {
		s.Households++
		s.People += int64(size)
		s.Largest = max(s.Largest, size)
	}
	out.Emit(town, s)
	return nil
}
