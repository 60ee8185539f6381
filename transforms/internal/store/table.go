package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/sheaf/sheaf/io/kiji"
)

// defaultCacheSize is the number of look-ups that a table's reader remembers.
const defaultCacheSize = 10_000

// A tableReader reads one column of a Kiji table, key by key.
type tableReader[K comparable, V any] struct {
	ctx               context.Context
	table             *kiji.Table
	rows              *kiji.Reader
	family, qualifier string
	close             func() error

	// The cache has two generations, which approximates least-recently-used.
	recent, older map[K]result[V]
	cacheSize     int
}

type result[V any] struct {
	value V
	found bool
}

func openTable[K comparable, V any](ctx context.Context, spec *Spec) (*tableReader[K, V], error) {
	r := &tableReader[K, V]{ctx: ctx, recent: map[K]result[V]{}, cacheSize: cmp.Or(spec.CacheSize, defaultCacheSize)}
	if r.family, r.qualifier, _ = strings.Cut(spec.Column, ":"); r.qualifier == "" {
		return nil, fmt.Errorf("the column %q is not spelt family:qualifier", spec.Column)
	}
	var err error
	if r.table, err = kiji.Open(ctx, spec.StoreURL, spec.Table); err != nil {
		return nil, err
	}
	r.rows, err = r.table.Reader(kiji.DataRequest{
		Columns: []kiji.Column{{Name: spec.Column, As: spec.ReaderSchema}}, MinTime: spec.MinTime, MaxTime: spec.MaxTime,
	})
	if err != nil {
		return nil, errors.Join(err, r.table.Close())
	}
	// A failed bundle is not told; the end of its context closes the table.
	stop := context.AfterFunc(ctx, func() { _ = r.table.Close() })
	r.close = func() error {
		stop()
		return r.table.Close()
	}
	return r, nil
}

func checkTable[K comparable](ctx context.Context, spec *Spec) error {
	r, err := openTable[K, struct{}](ctx, spec)
	if err != nil {
		return err
	}
	if t := reflect.TypeFor[K](); t.Kind() != reflect.Struct {
		if _, err = r.table.ID(components(*new(K))...); err != nil {
			return errors.Join(fmt.Errorf("a key of type %v is not an id of %s: %w", t, spec.Table, err), r.close())
		}
	}
	return r.close()
}

// components returns the fields of a struct, in order, or else the key alone.
func components[K comparable](key K) (list []any) {
	v := reflect.ValueOf(key)
	if v.Kind() != reflect.Struct {
		return []any{key}
	}
	for f, value := range v.Fields() {
		if value = reflect.Indirect(value); f.IsExported() && value.IsValid() {
			list = append(list, value.Interface())
		} else {
			list = append(list, nil)
		}
	}
	return list
}

func (r *tableReader[K, V]) get(key K) (value V, found bool, err error) {
	hit, ok := r.recent[key]
	if ok {
		return hit.value, hit.found, nil
	}
	if hit, ok = r.older[key]; !ok {
		if hit, err = r.fetch(key); err != nil {
			return value, false, fmt.Errorf("the key %v: %w", key, err)
		}
	}
	if r.cacheSize > 1 {
		if len(r.recent) >= r.cacheSize {
			r.recent, r.older = map[K]result[V]{}, r.recent
		}
		r.recent[key] = hit
	}
	return hit.value, hit.found, nil
}

func (r *tableReader[K, V]) fetch(key K) (hit result[V], err error) {
	id, err := r.table.ID(components(key)...)
	if err != nil {
		return hit, err
	}
	row, _, err := r.rows.Get(r.ctx, id)
	if err != nil {
		return hit, err
	}
	cell := row.Cell(r.family, r.qualifier)
	if hit.found = cell.Exists(); !hit.found {
		return hit, nil
	}
	if hit.value, err = kiji.Value[V](cell); errors.Is(err, kiji.ErrNull) {
		err = nil
	}
	return hit, err
}
