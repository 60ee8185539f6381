package join

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// Register lets a combiner be used with [Tagged]. Call it from an init
// function, as join.Register[*MyCombiner]().
func Register[C Combiner[K, O], K, O any]() {
	travel.RegisterElement[K]()
	travel.RegisterElement[O]()
	travel.RegisterFast((*keyFn[C, K]).ProcessElement)
	engine.Register[*taggedLogic[C, K, O]]()
}

// Tagged joins any number of sources and returns a PCollection of KV<K, O>.
//
// For each key it calls the combiner once for each tuple in the cross product
// of the sources that have the key. That is a full outer join: a combiner that
// wants an inner join skips the tuples that lack a source.
func Tagged[C Combiner[K, O], K, O any](s beam.Scope, combiner C, sources []Source, opts Options) (beam.PCollection, error) {
	s = s.Scope("join.Tagged")
	sources = slices.Clone(sources)
	sc, err := keySources[C, K, O](s, combiner, sources)
	if err != nil {
		return beam.PCollection{}, fmt.Errorf("join.Tagged: %w", err)
	}
	return run(s, kernel.Full, sc, sources, &taggedLogic[C, K, O]{combiner, sc}, reflect.TypeFor[O](), opts)
}

// keySources checks the sources, and gives keys to those that hold plain values.
func keySources[C Combiner[K, O], K, O any](s beam.Scope, combiner C, sources []Source) (schema, error) {
	if err := checkCombiner[C, K, O](combiner); err != nil {
		return schema{}, err
	}
	if len(sources) == 0 {
		return schema{}, errors.New("there are no sources")
	}
	for i, src := range sources {
		if slices.ContainsFunc(sources[:i], func(earlier Source) bool { return earlier.tag == src.tag }) {
			return schema{}, fmt.Errorf("two sources have the tag %q", src.tag)
		}
		if _, keyer := any(combiner).(Keyer[K]); keyer && src.col.IsValid() && !typex.IsKV(src.col.Type()) {
			fn := &keyFn[C, K]{Combiner: combiner, Tag: src.tag, Namespace: tally.NewNamespace(engine.Group)}
			sources[i].col = beam.ParDo(s.Scope(src.tag), fn, src.col, beam.TypeDefinition{Var: beam.XType, T: reflect.TypeFor[K]()})
		}
	}
	return newSchema(reflect.TypeFor[K](), sources)
}

func checkCombiner[C Combiner[K, O], K, O any](combiner C) error {
	t := reflect.TypeFor[C]()
	if t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct || reflect.ValueOf(combiner).IsNil() {
		return fmt.Errorf("the combiner must be a pointer to a struct, not %v", combiner)
	}
	if !engine.Registered[*taggedLogic[C, K, O]]() {
		return fmt.Errorf("call join.Register[%v]() in an init function", t)
	}
	// A hook with a slip in its signature would otherwise just never be called.
	for _, hook := range []reflect.Type{
		reflect.TypeFor[setupper](), reflect.TypeFor[cleaner](), reflect.TypeFor[Collector[K, O]](),
		reflect.TypeFor[Keyer[K]](), reflect.TypeFor[Bufferer](),
	} {
		want := hook.Method(0)
		if _, has := t.MethodByName(want.Name); has && !t.Implements(hook) {
			return fmt.Errorf("method %s of %v must be a %v", want.Name, t, want.Type)
		}
	}
	if err := travel.CheckFields(combiner); err != nil {
		return err
	}
	return checkElement(reflect.TypeFor[O]())
}

type (
	setupper interface{ Setup(*Context) error }
	cleaner  interface{ Cleanup(*Context) error }
)

// setUp returns a copy of a combiner for one goroutine.
func setUp[C any](ctx *Context, original C) (C, error) {
	combiner, err := travel.Clone(original)
	if s, ok := any(combiner).(setupper); ok && err == nil {
		err = job.Catch(func() error { return s.Setup(ctx) })
	}
	if err != nil {
		err = fmt.Errorf("setting up combiner %T: %w", original, err)
	}
	return combiner, err
}

func cleanUp[C any](ctx *Context, combiner C) error {
	if c, ok := any(combiner).(cleaner); ok {
		if err := job.Catch(func() error { return c.Cleanup(ctx) }); err != nil {
			return fmt.Errorf("cleaning up combiner %T: %w", combiner, err)
		}
	}
	return nil
}

type taggedLogic[C Combiner[K, O], K, O any] struct {
	Combiner C
	Schema   schema
}

func (l *taggedLogic[C, K, O]) NewJoiner(ctx context.Context, out *engine.Output) (_ engine.Joiner, err error) {
	j := &taggedJoiner[K, O]{ctx: Context{ctx, &out.Tally}, allTags: l.Schema.Tags}
	if j.combiner, err = setUp(&j.ctx, l.Combiner); err != nil {
		return nil, err
	}
	j.collector, _ = j.combiner.(Collector[K, O])
	j.bufferer, _ = j.combiner.(Bufferer)
	j.collect = func(key K, result O) {
		if j.stopped == nil {
			j.stopped = j.emit(key, result)
		}
	}
	return j, j.open(l.Schema, j.combine)
}

type taggedJoiner[K, O any] struct {
	decoder
	ctx       Context
	combiner  Combiner[K, O]
	collector Collector[K, O] // or nil
	bufferer  Bufferer        // or nil
	allTags   []string

	tags         []string // of the group in hand
	collect      func(K, O)
	stopped      error // why collect no longer emits
	tuples, kept int64
}

func (j *taggedJoiner[K, O]) Join(g *kernel.Group, sources []int, out *engine.Output) error {
	slices.SortFunc(sources, func(a, b int) int { return strings.Compare(j.allTags[a], j.allTags[b]) })
	j.tags, j.ctx.counters = j.tags[:0], &out.Tally
	for _, source := range sources {
		j.tags = append(j.tags, j.allTags[source])
	}
	err := job.Catch(func() error {
		if j.bufferer != nil {
			return j.joinBuffered(g, sources, out)
		}
		return j.decoder.Join(g, sources, out)
	})
	if err != nil {
		return fmt.Errorf("combiner %T on key %s: %w", j.combiner, j.ShowKey(g.Key), err)
	}
	return nil
}

// joinBuffered reads the cross product from the combiner's own buffers.
func (j *taggedJoiner[K, O]) joinBuffered(g *kernel.Group, sources []int, out *engine.Output) (err error) {
	var buffered kernel.Group
	buffered.Reset(g.Key, len(g.Sides))
	for _, source := range sources {
		buffer, openErr := j.bufferer.NewBuffer(j.allTags[source])
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, buffer.Close()) }()
		buffered.Sides[source] = kernel.Side{Buffer: buffer, Len: g.Sides[source].Len}
		for value, err := range g.Sides[source].All() {
			if err == nil {
				err = buffer.Add(value)
			}
			if err != nil {
				return err
			}
		}
	}
	return j.decoder.Join(&buffered, sources, out)
}

func (j *taggedJoiner[K, O]) combine(values []any) error {
	key, _ := j.key.(K)
	result, err := j.combiner.Combine(&j.ctx, key, Tuple{j.tags, values})
	kept := err == nil
	if !kept && !errors.Is(err, Skip) {
		return err
	}
	// A vast product whose tuples are all skipped never emits, so look here too.
	if j.tuples++; j.tuples%(1<<16) == 0 && j.ctx.Err() != nil {
		return j.ctx.Err()
	}
	if kept {
		j.kept++
	}
	switch {
	case j.collector != nil:
		return errors.Join(j.collector.Collect(&j.ctx, key, result, kept, j.collect), j.stopped)
	case kept:
		return j.emit(j.key, result)
	}
	return nil
}

func (j *taggedJoiner[K, O]) Close(out *engine.Output) error {
	out.Add(CounterTuples, j.tuples)
	out.Add(CounterKeptTuples, j.kept)
	j.ctx.counters = &out.Tally
	return cleanUp(&j.ctx, j.combiner)
}
