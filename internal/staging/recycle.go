package staging

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/internal/travel"
)

func init() { travel.Register[recycleFn]() }

// Recycle passes a PCollection of []byte on, and then gives each chunk to
// [spare.Put]. The chunks must have no other use, and the result must go only to a
// files.Write that does not compress, which keeps none.
func Recycle(s beam.Scope, chunks beam.PCollection) beam.PCollection {
	return beam.ParDo(s, &recycleFn{}, chunks)
}

type recycleFn struct{}

func (*recycleFn) ProcessElement(chunk []byte, emit func([]byte)) {
	emit(chunk)
	spare.Put(chunk)
}
