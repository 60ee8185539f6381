package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A field stores one side of an entry in what target points to.
type field func(target any) error

// An adder takes one entry.
type adder func(key, value field) error

// load reads a whole source. As in Kiji, the first entry for a key wins. A side
// input has no first, so there the entries for a key must agree.
func load[K comparable, V any](ctx context.Context, spec *Spec) (map[K]V, error) {
	entries := map[K]V{}
	err := each(ctx, spec, func(key K, value V) error {
		if first, ok := entries[key]; !ok {
			entries[key] = value
		} else if spec.Kind == Side && !reflect.DeepEqual(first, value) {
			return fmt.Errorf("the PCollection has different values for the key %v; reduce it to one value a key", key)
		}
		return nil
	})
	return entries, err
}

// each calls visit for every entry of a source that is not a table.
func each[K comparable, V any](ctx context.Context, spec *Spec, visit func(K, V) error) error {
	key, value := new(K), new(V)
	add := func(readKey, readValue field) error {
		*key, *value = *new(K), *new(V)
		if err := readKey(key); err != nil {
			return fmt.Errorf("the key: %w", err)
		}
		if err := readValue(value); err != nil {
			return fmt.Errorf("the value: %w", err)
		}
		return visit(*key, *value)
	}
	switch spec.Kind {
	case Memory:
		return readPairs(spec.Types, add, spec.Pairs)
	case Side:
		runs, err := once(spec.ID+sideSuffix, func() ([][]byte, error) { return nil, errors.New("the side input is missing") })
		if err != nil {
			return err
		}
		return readPairs(spec.Types, add, runs...)
	}
	for _, file := range spec.Files {
		if err := fileReaders[spec.Kind](ctx, spec, file, add); err != nil {
			return err
		}
	}
	return nil
}

func readPairs(types datum.PairType, add adder, runs ...[]byte) error {
	var key, value []byte
	readKey := func(target any) error { return types.Key.Decode(key, target) }
	readValue := func(target any) error { return types.Value.Decode(value, target) }
	for _, run := range runs {
		for key, value = range kv.All(run) {
			if err := add(readKey, readValue); err != nil {
				return err
			}
		}
	}
	return nil
}

// sideSuffix makes the id under which a side input's runs are kept.
const sideSuffix = "/side"

// LoadSide keeps a DoFn's side input for those of its sources that come from it.
// It reads the side input only the first time. Call it on Beam's goroutine.
func LoadSide(specs []*Spec, next Chunks) {
	var runs map[string][][]byte
	for _, spec := range specs {
		if spec.Kind != Side {
			continue
		}
		_, _ = once(spec.ID+sideSuffix, func() ([][]byte, error) { // It cannot fail.
			if runs == nil {
				runs = map[string][][]byte{}
				for chunk := (Chunk{}); next(&chunk); {
					runs[chunk.ID] = append(runs[chunk.ID], chunk.Pairs)
				}
			}
			return runs[spec.ID], nil
		})
	}
}
