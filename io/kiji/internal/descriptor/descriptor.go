// Package descriptor holds the Avro schemas of Kiji's descriptors, and reads
// descriptor files through them.
package descriptor

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/jsondoc"
)

var (
	//go:embed layout.avsc
	layoutText string
	//go:embed import.avsc
	importText string

	// Layout returns the schema of a table layout. Kiji resolves stored layouts
	// against its own, so names, types and the order of union branches are fixed.
	Layout = parseOnce(layoutText)
	// Import returns the schema of an import descriptor.
	Import = parseOnce(importText)
)

func parseOnce(text string) func() *avro.Schema {
	return sync.OnceValue(func() *avro.Schema {
		s, err := avro.Parse(text)
		if err != nil {
			panic(err) // the text is embedded
		}
		return s
	})
}

// Source is a descriptor file, kept to say where its faults are. The zero
// Source stands for a descriptor that came from no file.
type Source struct {
	name string
	root jsondoc.Value
}

// Read parses lenient JSON, checks it against schema, fills in the defaults,
// and stores the result in the struct that target points to.
func Read(name string, text []byte, schema *avro.Schema, target any) (Source, error) {
	root, err := new(jsondoc.Doc).Parse(text, jsondoc.Lenient)
	if e, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return Source{}, fmt.Errorf("%s:%d: %w", name, e.Line, err)
	}
	binary, err := schema.FromJSON(nil, root)
	if e, ok := errors.AsType[*avro.ValueError](err); ok {
		return Source{}, fmt.Errorf("%s:%d: %w", name, e.At.Line(), err)
	}
	return Source{name, root}, Decode(binary, schema, target)
}

// Decode stores a binary value in target, matching fields by their JSON names.
func Decode(binary []byte, schema *avro.Schema, target any) error {
	text, err := schema.AppendJSON(nil, binary)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target)
}

// Encode appends the binary form of a struct that Decode could fill.
func Encode(dst []byte, schema *avro.Schema, v any) ([]byte, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return dst, err
	}
	root, err := new(jsondoc.Doc).Parse(text, jsondoc.Strict)
	if err != nil {
		return dst, err
	}
	return schema.FromJSON(dst, root)
}

// Place is a field of a descriptor, such as "families[2].name".
type Place struct {
	source Source
	path   string
}

// Root returns the place of the whole descriptor.
func (s Source) Root() Place { return Place{source: s} }

// Field returns the place of a field of p.
func (p Place) Field(name string) Place {
	return Place{p.source, strings.TrimPrefix(p.path+"."+name, ".")}
}

// Item returns the place of item i of the list field of p.
func (p Place) Item(list string, i int) Place { return p.Field(list + "[" + strconv.Itoa(i) + "]") }

// Errorf returns an error that reads "FILE:LINE: FIELD: cause".
func (p Place) Errorf(format string, args ...any) error {
	err := fmt.Errorf("%s: %w", p.path, fmt.Errorf(format, args...))
	if p.source.root == (jsondoc.Value{}) {
		return err
	}
	return fmt.Errorf("%s:%d: %w", p.source.name, p.find().Line(), err)
}

// find returns the value at p or, if the file leaves it out, the one around it.
func (p Place) find() jsondoc.Value {
	v := p.source.root
	for _, step := range strings.FieldsFunc(p.path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		next, ok := child(v, step)
		if !ok && v.Kind() == jsondoc.Object && v.Len() == 1 {
			for _, wrapped := range v.Members() { // a union's value under its branch's name
				next, ok = child(wrapped, step)
			}
		}
		if !ok {
			break
		}
		v = next
	}
	return v
}

func child(v jsondoc.Value, step string) (jsondoc.Value, bool) {
	if v.Kind() == jsondoc.Array {
		for i, item := range v.Items() {
			if strconv.Itoa(i) == step {
				return item, true
			}
		}
	}
	return v.Get(step)
}
