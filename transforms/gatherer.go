package transforms

import (
	"iter"

	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A Gatherer turns the rows of a table into pairs of a K and a V. It is a
// struct, or a pointer to one; see the package's overview for its fields and
// optional methods.
type Gatherer[K, V any] interface {
	AnyGatherer
	// Gather is called once for each row that has a requested cell. An error
	// fails the job.
	Gather(row kiji.Row, out *Context[K, V]) error
}

// AnyGatherer is a [Gatherer] of any key and value types.
type AnyGatherer interface {
	// DataRequest says which cells Gather needs. It is called when the pipeline
	// is built, with the parameters set.
	DataRequest() kiji.DataRequest
}

// A Reducer turns each key of type K, with all its values, into pairs of an OutK
// and an OutV. Its fields and optional methods are those of a [Gatherer].
//
// One whose output has the types of its input can also be a combiner. It is then
// run any number of times, on some of a key's values at a time.
type Reducer[K, V, OutK, OutV any] interface {
	// Reduce is called for the keys of a part in order. The values come in no
	// order, need not fit in memory, and can be ranged over once.
	Reduce(key K, values iter.Seq[V], out *Context[OutK, OutV]) error
}

// Null is the type of a key or value that holds nothing: Hadoop's NullWritable.
type Null = datum.Null

// RegisterGatherer makes a gatherer's type usable, and gives g a name for
// [LookupGatherer] and the command line. The fields of g are the defaults under
// that name. Call it from init. It panics if the name is taken.
func RegisterGatherer[K, V any](name string, g Gatherer[K, V]) {
	gatherers.add(name, g, &class{
		hooks: checkHooks[K, V],
		types: fixedTypes[K, V](nil),
		start: func(user any, t *task) worker {
			g, out := user.(Gatherer[K, V]), newContext[K, V](t)
			w := newWorker(user, out)
			w.gather = func(row kiji.Row) error { return g.Gather(row, out) }
			return w
		},
	})
}

// RegisterReducer is [RegisterGatherer] for a reducer or combiner.
func RegisterReducer[K, V, OutK, OutV any](name string, r Reducer[K, V, OutK, OutV]) {
	reducers.add(name, r, &class{
		hooks: checkHooks[OutK, OutV],
		types: fixedTypes[OutK, OutV](datum.PairOf[K, V]),
		start: func(user any, t *task) worker {
			r, out := user.(Reducer[K, V, OutK, OutV]), newContext[OutK, OutV](t)
			keys, group := datum.NewCodec[K](t.In.Key), &valueReader[V]{task: t, codec: datum.NewCodec[V](t.In.Value)}
			all := group.all
			w := newWorker(user, out)
			w.reduce = func(key []byte, values shuffle.Values) error {
				k, err := keys.Decode(key)
				if err != nil {
					return err
				}
				group.values = values
				return r.Reduce(k, all, out)
			}
			return w
		},
	})
}

// LookupGatherer returns a registered gatherer. Letter case, hyphens, a Java
// package and a final "Gatherer" are ignored, so "org.example.FamilySizeGatherer"
// finds "family-size". The error for a wrong name lists those that exist.
func LookupGatherer(name string) (AnyGatherer, error) {
	g, err := gatherers.lookup(name)
	if err != nil {
		return nil, err
	}
	return g.(AnyGatherer), nil
}

// LookupReducer is [LookupGatherer] for a reducer or combiner.
func LookupReducer(name string) (Reduction, error) {
	r, err := reducers.lookup(name)
	return Reduction{r}, err
}

// GathererNames returns the names of the registered gatherers, sorted.
func GathererNames() []string { return gatherers.names() }

// ReducerNames returns the names of the registered reducers, sorted.
func ReducerNames() []string { return reducers.names() }

// A Reduction is a [Reducer] of any types: one of the library's, such as
// [IntSum], or the result of [ReduceWith]. The zero Reduction is none.
type Reduction struct{ reducer any }

// ReduceWith returns r, whose type must be registered, as a Reduction.
func ReduceWith[K, V, OutK, OutV any](r Reducer[K, V, OutK, OutV]) Reduction { return Reduction{r} }
