package join

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/codec"
)

// A Source is a tagged input of a join. Make it with [Tag.Of].
type Source struct {
	tag   string
	col   beam.PCollection
	value reflect.Type
}

func newSource[V any](tag string, col beam.PCollection) Source {
	return Source{tag, col, reflect.TypeFor[V]()}
}

// schema names the sources and gives their types. It travels to the workers.
type schema struct {
	Tags   []string
	Key    beam.EncodedType
	Values []beam.EncodedType
}

// codecs returns new codecs for the key and each source's values.
func (sc schema) codecs() (key *codec.Codec, values []*codec.Codec, err error) {
	if key, err = codec.ForKeys(sc.Key.T); err != nil {
		return nil, nil, fmt.Errorf("%v cannot be a key, because equal keys might not meet: %w", sc.Key.T, err)
	}
	values = make([]*codec.Codec, len(sc.Values))
	for i, t := range sc.Values {
		if values[i], err = codec.ForValues(t.T, beamCoder); err != nil {
			return nil, nil, fmt.Errorf("the values of %s cannot be shuffled: %w", sc.Tags[i], err)
		}
	}
	return key, values, nil
}

// beamCoder returns the coder that is registered with Beam for a type, such as
// a protocol buffer, or nil.
func beamCoder(t reflect.Type) *codec.Custom {
	if coder.LookupCustomCoder(t) == nil {
		return nil
	}
	enc, dec := beam.NewElementEncoder(t), beam.NewElementDecoder(t)
	return &codec.Custom{
		Encode: func(v any) ([]byte, error) {
			var buf bytes.Buffer
			err := enc.Encode(v, &buf)
			return buf.Bytes(), err
		},
		Decode: func(data []byte) (any, error) { return dec.Decode(bytes.NewReader(data)) },
	}
}

// kvTypes returns the types in a PCollection of key-value pairs.
func kvTypes(tag string, col beam.PCollection) (key, value reflect.Type, err error) {
	if !col.IsValid() {
		return nil, nil, fmt.Errorf("input %s is not a valid PCollection", tag)
	}
	if !typex.IsKV(col.Type()) {
		return nil, nil, fmt.Errorf("input %s is a PCollection of %v, not of key-value pairs", tag, col.Type())
	}
	parts := col.Type().Components()
	return parts[0].Type(), parts[1].Type(), nil
}

// newSchema checks that the sources are key-value pairs that can be joined.
func newSchema(key reflect.Type, sources []Source) (schema, error) {
	sc := schema{Key: beam.EncodedType{T: key}}
	for _, src := range sources {
		k, v, err := kvTypes(src.tag, src.col)
		switch {
		case err != nil:
			return sc, err
		case k != key || v != src.value:
			return sc, fmt.Errorf("input %s is a PCollection of KV<%v,%v>, not of KV<%v,%v>", src.tag, k, v, key, src.value)
		case !src.col.WindowingStrategy().Equals(sources[0].col.WindowingStrategy()):
			return sc, fmt.Errorf("inputs %s and %s are windowed differently", sources[0].tag, src.tag)
		}
		sc.Tags, sc.Values = append(sc.Tags, src.tag), append(sc.Values, beam.EncodedType{T: v})
	}
	if _, _, err := sc.codecs(); err != nil {
		return sc, err
	}
	for _, t := range append([]beam.EncodedType{sc.Key}, sc.Values...) {
		if err := checkElement(t.T); err != nil {
			return sc, err
		}
	}
	return sc, nil
}

func checkElement(t reflect.Type) error {
	err := travel.CheckElement(t)
	if errors.Is(err, travel.ErrUnregistered) {
		return fmt.Errorf("%w; call beam.RegisterType(reflect.TypeFor[%v]()) in an init function", err, t)
	}
	return err
}

// windowed reports whether elements must keep their own windows or panes.
func windowed(col beam.PCollection) bool {
	ws := col.WindowingStrategy()
	return ws.Fn.Kind != window.GlobalWindows || !reflect.DeepEqual(ws.Trigger, window.DefaultWindowingStrategy().Trigger) && ws.Trigger != nil
}
