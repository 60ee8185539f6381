package join

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() { engine.Register[*filterLogic]() }

// A Pair is one result of a join of two inputs. A side that an outer join did
// not find has its zero value, and its Has field is false.
type Pair[L, R any] struct {
	Left     L
	Right    R
	HasLeft  bool
	HasRight bool
}

// RegisterPair lets inputs with values of types L and R be joined. Call it from
// an init function.
func RegisterPair[L, R any]() {
	travel.RegisterElement[L]()
	travel.RegisterElement[R]()
	travel.RegisterElement[Pair[L, R]]()
	engine.Register[*pairLogic[L, R]]()
}

// Inner joins a PCollection of KV<K, L> with one of KV<K, R>. It returns a
// PCollection of KV<K, Pair[L, R]>, with one element for each left and right
// value that share a key. It needs [RegisterPair].
func Inner[L, R any](s beam.Scope, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	return pairs[L, R](s, "join.Inner", kernel.Inner, left, right, opts)
}

// Left is [Inner], plus each left value whose key the right input lacks.
func Left[L, R any](s beam.Scope, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	return pairs[L, R](s, "join.Left", kernel.Left, left, right, opts)
}

// Right is [Inner], plus each right value whose key the left input lacks.
func Right[L, R any](s beam.Scope, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	return pairs[L, R](s, "join.Right", kernel.Right, left, right, opts)
}

// Full is [Inner], plus each value whose key the other input lacks.
func Full[L, R any](s beam.Scope, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	return pairs[L, R](s, "join.Full", kernel.Full, left, right, opts)
}

// Semi returns the elements of left whose key occurs in right. Both are
// PCollections of key-value pairs.
func Semi(s beam.Scope, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	return filter(s, "join.Semi", kernel.Semi, left, right, opts)
}

// Anti returns the elements of left whose key does not occur in right. Both are
// PCollections of key-value pairs.
func Anti(s beam.Scope, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	return filter(s, "join.Anti", kernel.Anti, left, right, opts)
}

func pairs[L, R any](s beam.Scope, name string, kind kernel.Kind, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	sources := []Source{newSource[L]("left", left), newSource[R]("right", right)}
	sc, err := pairSchema[L, R](sources)
	if err != nil {
		return beam.PCollection{}, fmt.Errorf("%s: %w", name, err)
	}
	return run(s.Scope(name), kind, sc, sources, &pairLogic[L, R]{sc}, reflect.TypeFor[Pair[L, R]](), opts)
}

func pairSchema[L, R any](sources []Source) (schema, error) {
	key, _, err := kvTypes("left", sources[0].col)
	if err != nil {
		return schema{}, err
	}
	if !engine.Registered[*pairLogic[L, R]]() {
		return schema{}, fmt.Errorf("call join.RegisterPair[%v, %v]() in an init function", reflect.TypeFor[L](), reflect.TypeFor[R]())
	}
	sc, err := newSchema(key, sources)
	return sc, cmp.Or(err, checkElement(reflect.TypeFor[Pair[L, R]]()))
}

type pairLogic[L, R any] struct{ Schema schema }

func (l *pairLogic[L, R]) NewJoiner(context.Context, *engine.Output) (engine.Joiner, error) {
	d := new(decoder)
	return d, d.open(l.Schema, func(tuple []any) error {
		pair := Pair[L, R]{HasLeft: d.sources[0] == 0, HasRight: d.sources[len(tuple)-1] == 1}
		if pair.HasLeft {
			pair.Left, _ = tuple[0].(L)
		}
		if pair.HasRight {
			pair.Right, _ = tuple[len(tuple)-1].(R)
		}
		return d.emit(d.key, pair)
	})
}

func filter(s beam.Scope, name string, kind kernel.Kind, left, right beam.PCollection, opts Options) (beam.PCollection, error) {
	key, leftValue, leftErr := kvTypes("left", left)
	_, rightValue, rightErr := kvTypes("right", right)
	sources := []Source{{"left", left, leftValue}, {"right", right, rightValue}}
	sc, err := schema{}, cmp.Or(leftErr, rightErr)
	if err == nil {
		sc, err = newSchema(key, sources)
	}
	if err != nil {
		return beam.PCollection{}, fmt.Errorf("%s: %w", name, err)
	}
	return run(s.Scope(name), kind, sc, sources, &filterLogic{sc}, leftValue, opts)
}

type filterLogic struct{ Schema schema }

func (l *filterLogic) NewJoiner(context.Context, *engine.Output) (engine.Joiner, error) {
	d := new(decoder)
	return d, d.open(l.Schema, func(tuple []any) error { return d.emit(d.key, tuple[0]) })
}
