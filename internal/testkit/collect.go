package testkit

import (
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/runners/runnertest"
)

func init() {
	travel.Register[collectFn]()
	travel.Register[collectKVFn]()
}

// collected holds the elements that each Collect has seen. All runners of the
// matrix work in the test's own process.
var collected struct {
	sync.Mutex
	lists [][]KV[beam.X, beam.Y]
}

// A KV is an element of a PCollection of key-value pairs.
type KV[K, V any] struct {
	Key   K
	Value V
}

// Collect returns a function that gives the elements of col once the job has run.
func Collect[T any](s beam.Scope, col beam.PCollection) func() []T {
	list := newList()
	beam.ParDo0(s.Scope(runnertest.Once), &collectFn{list}, col)
	return func() []T {
		return readList(list, func(_ beam.X, v beam.Y) T { return v.(T) })
	}
}

// CollectKV is Collect for key-value pairs.
func CollectKV[K, V any](s beam.Scope, col beam.PCollection) func() []KV[K, V] {
	list := newList()
	beam.ParDo0(s.Scope(runnertest.Once), &collectKVFn{list}, col)
	return func() []KV[K, V] {
		return readList(list, func(k beam.X, v beam.Y) KV[K, V] { return KV[K, V]{k.(K), v.(V)} })
	}
}

func newList() int {
	collected.Lock()
	defer collected.Unlock()
	collected.lists = append(collected.lists, nil)
	return len(collected.lists) - 1
}

func appendToList(list int, k beam.X, v beam.Y) {
	collected.Lock()
	defer collected.Unlock()
	collected.lists[list] = append(collected.lists[list], KV[beam.X, beam.Y]{k, v})
}

func readList[T any](list int, convert func(beam.X, beam.Y) T) (elements []T) {
	collected.Lock()
	defer collected.Unlock()
	for _, kv := range collected.lists[list] {
		elements = append(elements, convert(kv.Key, kv.Value))
	}
	return elements
}

type collectFn struct{ List int }

func (fn *collectFn) ProcessElement(v beam.Y) { appendToList(fn.List, nil, v) }

type collectKVFn struct{ List int }

func (fn *collectKVFn) ProcessElement(k beam.X, v beam.Y) { appendToList(fn.List, k, v) }
