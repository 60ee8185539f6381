package transforms

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/transforms/internal/datum"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

// A Store is a read-only map that a gatherer or reducer needs. Declare it as an
// exported field; its name is that of the field, or the one in a `store:"name"`
// tag. Each job binds the name to a [StoreSource], and fails before it starts if
// it does not.
//
// A source is loaded once for each worker process, whose goroutines share the
// values: do not change them.
type Store[K comparable, V any] struct {
	name   string
	task   *task
	reader store.Reader[K, V]
}

// Get returns the value of a key, and whether the store has the key. If a
// look-up in a table fails, the job does when the current call returns.
func (s *Store[K, V]) Get(key K) (V, bool) {
	if s.task == nil {
		panic("a transforms.Store is open only within a job, or within gathertest")
	}
	value, found, err := s.reader.Get(key)
	if err != nil {
		s.task.fail(fmt.Errorf("store %s: %w", s.name, err))
	}
	return value, found
}

// Contains reports whether the store has a key.
func (s *Store[K, V]) Contains(key K) bool {
	_, found := s.Get(key)
	return found
}

// A storeField is a pointer to a Store of any types.
type storeField interface {
	check(context.Context, *store.Spec) error
	sideTypes(beam.PCollection) (datum.PairType, error)
	open(t *task, name string) error
	close() error
}

func (*Store[K, V]) check(ctx context.Context, spec *store.Spec) error {
	return store.Check[K, V](ctx, spec)
}

func (*Store[K, V]) sideTypes(col beam.PCollection) (datum.PairType, error) {
	if err := batch.ExpectKV[K, V](col); err != nil {
		return datum.PairType{}, err
	}
	return datum.PairOf[K, V]()
}

func (s *Store[K, V]) open(t *task, name string) (err error) {
	s.name, s.task = name, t
	s.reader, err = store.Open[K, V](t.ctx, t.Stores[name])
	return err
}

func (s *Store[K, V]) close() error { return s.reader.Close() }

func isStore(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[storeField]()) && t.PkgPath() == reflect.TypeFor[task]().PkgPath()
}

// storeFields yields the name and field of each Store in an addressable struct.
func storeFields(v reflect.Value) iter.Seq2[string, storeField] {
	return func(yield func(string, storeField) bool) {
		for _, field := range reflect.VisibleFields(v.Type()) {
			value, err := v.FieldByIndexErr(field.Index)
			if err == nil && isStore(field.Type) &&
				!yield(cmp.Or(field.Tag.Get("store"), field.Name), value.Addr().Interface().(storeField)) {
				return
			}
		}
	}
}

// checkStoreFields refuses a field that looks like a store and would not be opened.
func checkStoreFields(t reflect.Type) error {
	for _, field := range reflect.VisibleFields(t) {
		_, tagged := field.Tag.Lookup("store")
		pointer := field.Type.Kind() == reflect.Pointer && isStore(field.Type.Elem())
		if is := isStore(field.Type); pointer || tagged && !is || is && !field.IsExported() {
			return fmt.Errorf("the field %s must be an exported transforms.Store, and not a pointer to one", field.Name)
		}
	}
	return nil
}
