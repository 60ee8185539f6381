// Package typed is the plain form of the formats whose records are a user's structs.
package typed

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files"
)

// Batch carries decoded records from the pool to the next DoFn.
type Batch[T any] struct{ Records []T }

// Register makes a format usable with Read. Call it from init.
func Register[F files.Format[Batch[T]], T any]() {
	files.RegisterFormat[F]()
	batch.RegisterUnpack[*unpacker[T]]()
}

// Read is [files.Read] with a PCollection of T. pkg is the caller's package,
// whose Register function the user must have called, and the counters' group.
func Read[F files.Format[Batch[T]], T any](s beam.Scope, inputs []files.File, format F, pkg string, opts files.ReadOptions) (beam.PCollection, error) {
	if err := travel.CheckElement(reflect.TypeFor[T]()); err != nil {
		return beam.PCollection{}, NeedsRegister[T](pkg, err)
	}
	batches, err := files.Read(s, inputs, format, pkg, opts)
	if err != nil {
		return batches, NeedsRegister[T](pkg, err)
	}
	return batch.Unpack(s, batches, &unpacker[T]{})
}

// NeedsRegister says what to do if err is about a type that was not registered.
func NeedsRegister[T any](pkg string, err error) error {
	if errors.Is(err, travel.ErrUnregistered) {
		return fmt.Errorf("%v is not registered: call %s.Register[%[1]v]() from init", reflect.TypeFor[T](), pkg)
	}
	return err
}

type unpacker[T any] struct{}

func (*unpacker[T]) Unpack(b Batch[T], emit func(T)) error {
	for _, record := range b.Records {
		emit(record)
	}
	return nil
}
