// Package gathertest runs a gatherer on literal rows, with no store or runner.
//
// It makes the checks that a real job makes, and runs the same code around the
// gatherer. So the gatherer must be registered, gets only the cells that it
// requests, and works on a copy of its fields.
package gathertest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/internal/datum"
	"github.com/sheaf/sheaf/transforms/internal/literal"
)

// A Row maps "family:qualifier" to a value: nil, a primitive, the result of
// [Avro], or [Versions] of those.
//
// "@id" is the entity id's one component, or a []any of them. The default is
// "row1" for the first row, and so on.
type Row map[string]any

// Versions maps timestamps, in milliseconds, to the values of one column.
type Versions map[int64]any

// Avro returns a struct, slice or map as a value for a [Row], with the schema
// that it would be emitted under. With [Options.Layout] it is not needed.
func Avro[T any](value T) any {
	t, err := datum.Of[T]()
	return typed{value, t, err}
}

type typed struct {
	value any
	t     *datum.Type
	err   error
}

// Options are those of a job, less what needs a pipeline.
type Options struct {
	Params            map[string]string
	Stores            map[string]transforms.StoreSource
	Combiner, Reducer transforms.Reduction
	// Layout, if set, is that of the table: the request and the rows must fit it.
	// Without it any column exists, and has the type of its value.
	Layout *layout.Layout
}

// A Result is what a job emitted, in order, and its counters.
type Result[K, V any] struct {
	Pairs    []transforms.Pair[K, V]
	Counters map[string]int64
}

// Run runs one copy of g over the rows, in their order.
func Run[K, V any](g transforms.Gatherer[K, V], opts Options, rows ...Row) (Result[K, V], error) {
	return RunAs[K, V](g, opts, rows...)
}

// RunAs is [Run] for a job whose reducer emits other types than its gatherer.
func RunAs[K, V any](g transforms.AnyGatherer, opts Options, rows ...Row) (Result[K, V], error) {
	puts, err := putsOf(rows, opts.Layout != nil)
	if err != nil {
		return Result[K, V]{}, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	result, err := literal.Run(ctx, literal.Job{
		Gatherer: g,
		Options:  transforms.GatherOptions{Params: opts.Params, Stores: opts.Stores, Combiner: opts.Combiner, Reducer: opts.Reducer},
		Rows:     func(request kiji.DataRequest) ([]kiji.Row, error) { return kiji.NewRows(opts.Layout, request, puts...) },
	})
	if err != nil {
		return Result[K, V]{}, err
	}
	pairs, err := transforms.Pairs[K, V](transforms.Batch{Types: result.Types, Data: result.Pairs})
	return Result[K, V]{pairs, result.Counters}, err
}

// needsSchema reports whether a value is other than nil or a primitive.
func needsSchema(value any) bool {
	switch value.(type) {
	case nil, string, []byte, bool, int, int32, int64, float32, float64:
		return false
	}
	return true
}

func putsOf(rows []Row, hasLayout bool) (puts []kiji.Put, err error) {
	for i, row := range rows {
		id, isList := row["@id"].([]any)
		if component, given := row["@id"]; !given {
			id = []any{fmt.Sprint("row", i+1)}
		} else if !isList {
			id = []any{component}
		}
		for _, column := range slices.Sorted(maps.Keys(row)) {
			if column == "@id" {
				continue
			}
			versions, ok := row[column].(Versions)
			if !ok {
				versions = Versions{time.Now().UnixMilli(): row[column]}
			}
			for timestamp, value := range versions {
				put := kiji.Put{ID: id, Column: column, Value: value, Time: time.UnixMilli(timestamp)}
				if v, ok := value.(typed); ok {
					if v.err != nil {
						return nil, fmt.Errorf("row %d, column %s: %w", i+1, column, v.err)
					}
					put.Value, put.Schema = v.value, v.t.Schema.String()
				} else if !hasLayout && needsSchema(value) {
					return nil, fmt.Errorf("row %d, column %s: wrap the %T in gathertest.Avro, or set Options.Layout", i+1, column, value)
				}
				puts = append(puts, put)
			}
		}
	}
	return puts, nil
}
