// Package batch holds the DoFns that all of sheaf's batched transforms share.
//
// Passing one element through one DoFn costs more than parsing it, so sources
// emit batches, sinks take them, and [Map] works on them in the pool. [Pack] and
// [Unpack] turn a batch transform into its plain, per-element form.
//
// The direct runner keeps emitted values by reference: never change or reuse a
// batch once it has been emitted or received.
package batch

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
)

// TargetSize is the size in bytes at which a batch is full: large enough to
// hide Beam's cost per element, and small enough to stay in a core's cache.
const TargetSize = 256 << 10

// Expect reports whether col holds elements of type T.
func Expect[T any](col beam.PCollection) error {
	return expect(col, typex.New(reflect.TypeFor[T]()))
}

// ExpectKV reports whether col holds key-value pairs of types K and V.
func ExpectKV[K, V any](col beam.PCollection) error {
	return expect(col, typex.NewKV(typex.New(reflect.TypeFor[K]()), typex.New(reflect.TypeFor[V]())))
}

func expect(col beam.PCollection, want typex.FullType) error {
	if !col.IsValid() {
		return errors.New("the input is not a valid PCollection")
	}
	if !typex.IsEqual(col.Type(), want) {
		return fmt.Errorf("the input is a PCollection of %v, not of %v", col.Type(), want)
	}
	return nil
}

// Windowed reports whether col is in any window but the global one. Work cannot
// be held across such elements, since FinishBundle emits in the global window.
func Windowed(col beam.PCollection) bool {
	return col.WindowingStrategy().Fn.Kind != window.GlobalWindows
}

// Global returns col in the global window, as a sink needs it.
func Global(s beam.Scope, col beam.PCollection) beam.PCollection {
	if !Windowed(col) {
		return col
	}
	return beam.WindowInto(s, window.NewGlobalWindows(), col)
}
