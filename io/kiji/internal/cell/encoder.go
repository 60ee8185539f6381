package cell

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// Encoder writes the cells of one column. It is safe for concurrent use.
//
// It chooses writer schemas as Kiji does. A value of a union is written under
// its own branch, except that the policy SCHEMA_1_0 keeps the union for
// primitives other than null. A value that the column's readers could not read
// is refused under every policy.
type Encoder struct {
	spec             *layout.CellSchema
	schemas          Schemas
	admit            func(*avro.Schema) error
	readers, writers []*avro.Schema
	own              *avro.Schema // the column's reader schema, if any
	forms            []*form      // tried in turn; empty if the column has no schema
	explicit         sync.Map     // of schema text to *form
}

// form writes values of one schema.
type form struct {
	schema  *avro.Schema
	headers []func() (header, error) // one for each branch of a union, or one
}

// header is what precedes a value's bytes in a cell.
type header struct {
	prefix []byte
	check  *avro.Resolver // set if only some values can be read back
}

// NewEncoder returns the encoder of a column. Under the policy DEVELOPER it
// calls admit before the first use of a schema that is not among the writers.
func NewEncoder(spec *layout.CellSchema, schemas Schemas, admit func(*avro.Schema) error) (*Encoder, error) {
	e := &Encoder{spec: spec, schemas: schemas, admit: admit}
	var errs [4]error
	e.own, errs[0] = defaultReader(spec, schemas)
	e.writers, errs[1] = ResolveAll(spec.Writers, schemas)
	if e.validates() {
		e.readers, errs[2] = ResolveAll(spec.Readers, schemas)
	}
	candidates := append(slices.Clone(e.writers), e.own)
	if class := cmp.Or(spec.ReaderClass, spec.Value); e.own == nil && len(e.writers) == 0 && class != "" {
		candidates[0], errs[3] = schemas.ByName(class)
	}
	for _, s := range slices.Backward(candidates) {
		if s != nil && !slices.ContainsFunc(e.forms, func(f *form) bool { return f.schema.String() == s.String() }) {
			e.forms = append(e.forms, e.newForm(s))
		}
	}
	return e, errors.Join(errs[:]...)
}

// validates reports whether the layout's lists of readers and writers apply.
func (e *Encoder) validates() bool {
	return e.spec.Type == layout.Avro && (e.spec.Policy == layout.Strict || e.spec.Policy == layout.Developer)
}

func (e *Encoder) newForm(s *avro.Schema) *form {
	f := &form{schema: s}
	if s.Type != avro.Union {
		f.headers = append(f.headers, Once(func() (header, error) { return e.header(s, s, nil) }))
	}
	for i, branch := range s.Branches {
		writer, index := branch, []byte(nil)
		if e.spec.Storage == layout.Final || e.spec.Policy == layout.Schema10 && branch.Type < avro.Null {
			writer, index = s, binary.AppendVarint(nil, int64(i))
		}
		f.headers = append(f.headers, Once(func() (header, error) { return e.header(writer, branch, index) }))
	}
	return f
}

// header checks and registers a writer schema, for values of the schema value.
func (e *Encoder) header(writer, value *avro.Schema, index []byte) (h header, err error) {
	if e.spec.Storage == layout.Final {
		if writer.String() != e.own.String() {
			return h, fmt.Errorf("a FINAL column is written only with its own schema, %s", e.own)
		}
		return header{prefix: index}, nil
	}
	if e.own != nil {
		if r := avro.Resolve(value, e.own); r.Check() != nil {
			h.check = r
		}
	}
	if e.validates() && !e.listed(writer) {
		if e.spec.Policy == layout.Strict {
			return h, fmt.Errorf("the column is STRICT, and %s is not among its writers", writer.Label())
		}
		for _, reader := range e.readers {
			if err := avro.Resolve(writer, reader).Check(); err != nil {
				return h, fmt.Errorf("the column's readers cannot read the new writer schema: %w", err)
			}
		}
		if err := e.admit(writer); err != nil {
			return h, err
		}
	}
	uid, err := e.schemas.Register(writer)
	if hash := writer.Hash(); e.spec.Storage == layout.Hash {
		h.prefix = append(hash[:], index...)
	} else {
		h.prefix = append(binary.AppendUvarint(nil, uint64(uid)), index...)
	}
	return h, err
}

// listed reports whether s is one of the writers, or a branch of one.
func (e *Encoder) listed(s *avro.Schema) bool {
	same := func(other *avro.Schema) bool { return other.String() == s.String() }
	return slices.ContainsFunc(e.writers, func(w *avro.Schema) bool { return same(w) || slices.ContainsFunc(w.Branches, same) })
}

// frame turns dst[start:], a binary value of the form's schema, into a cell.
func (f *form) frame(dst []byte, start int) ([]byte, error) {
	branch, width := int64(0), 0
	if f.schema.Type == avro.Union {
		branch, width = binary.Varint(dst[start:])
	}
	h, err := f.headers[branch]()
	if err == nil && h.check != nil {
		_, err = h.check.Convert(dst[start+width:])
	}
	if err != nil {
		return dst, err
	}
	return slices.Replace(dst, start, start+width, h.prefix...), nil
}

// formOf returns the form of a schema given as text.
func (e *Encoder) formOf(schema string) ([]*form, error) {
	if f, ok := e.explicit.Load(schema); ok {
		return f.([]*form), nil
	}
	s, err := avro.Parse(schema)
	if err != nil {
		return nil, err
	}
	f, _ := e.explicit.LoadOrStore(schema, []*form{e.newForm(s)})
	return f.([]*form), nil
}

// append appends a cell. schema is the caller's choice of writer, if any, and
// guess gives one for a column that has none.
func (e *Encoder) append(dst []byte, schema string, guess func() string, encode func(*avro.Schema, []byte) ([]byte, error)) ([]byte, error) {
	start, forms := len(dst), e.forms
	if e.spec.Type == layout.Counter {
		out, err := encode(avro.Primitive(avro.Long), dst)
		if err != nil {
			return dst, err
		}
		n, _ := binary.Varint(out[start:])
		return binary.BigEndian.AppendUint64(out[:start], uint64(n)), nil
	}
	if schema == "" && len(forms) == 0 {
		if schema = guess(); schema == "" {
			return dst, errors.New("neither the layout nor the schema table has the column's Avro schema, so it must be given, by --schema COLUMN=FILE or Put.Schema")
		}
	}
	var first error
	if schema != "" {
		forms, first = e.formOf(schema)
	}
	for _, f := range forms {
		out, err := encode(f.schema, dst)
		if err == nil {
			if out, err = f.frame(out, start); err == nil {
				return out, nil
			}
		}
		if IsStoreError(err) {
			return dst, err
		}
		if first == nil {
			first = err
		}
	}
	return dst, first
}

func (e *Encoder) holdsBytes() bool {
	return e.spec.Type == layout.RawBytes || e.spec.Type == layout.Protobuf
}

// Append appends the cell of a Go value. schema is its writer schema, or ""
// for the column's own.
func (e *Encoder) Append(dst []byte, v any, schema string) ([]byte, error) {
	if !e.holdsBytes() {
		return e.append(dst, schema, func() string { return e.guess(primitiveOf(v)) },
			func(s *avro.Schema, dst []byte) ([]byte, error) { return s.Encode(dst, v) })
	}
	switch v := v.(type) {
	case []byte:
		return append(dst, v...), nil
	case string:
		return append(dst, v...), nil
	case proto.Message:
		if name := string(proto.MessageName(v)); e.spec.ProtobufName != "" && name != e.spec.ProtobufName {
			return dst, fmt.Errorf("the column holds %s, not %s", e.spec.ProtobufName, name)
		}
		return proto.MarshalOptions{Deterministic: true}.MarshalAppend(dst, v)
	}
	return dst, fmt.Errorf("%s cells take bytes or a protocol buffer, not %T", e.spec.Type, v)
}

// AppendJSON is Append for a plain JSON value.
func (e *Encoder) AppendJSON(dst []byte, v jsondoc.Value, schema string) ([]byte, error) {
	if !e.holdsBytes() {
		return e.append(dst, schema, func() string { return e.guess(primitiveOfJSON(v)) },
			func(s *avro.Schema, dst []byte) ([]byte, error) { return s.FromJSON(dst, v) })
	}
	out, ok := avro.BytesFromJSON(dst, v)
	if !ok {
		return dst, fmt.Errorf("expected bytes (a string of the code points 0 to 255), found %s", v.Describe())
	}
	return out, nil
}

// AppendText is Append for a field of a delimited file.
func (e *Encoder) AppendText(dst, text []byte, schema string) ([]byte, error) {
	if e.holdsBytes() {
		return append(dst, text...), nil
	}
	return e.append(dst, schema, func() string { return e.guess(`"string"`) },
		func(s *avro.Schema, dst []byte) ([]byte, error) { return s.FromText(dst, text) })
}

// guess passes on a primitive schema, unless the column is for a Java class.
func (e *Encoder) guess(primitive string) string {
	if e.spec.Type == layout.Class {
		return ""
	}
	return primitive
}

func primitiveOf(v any) string {
	switch v.(type) {
	case nil:
		return `"null"`
	case string:
		return `"string"`
	case []byte:
		return `"bytes"`
	case bool:
		return `"boolean"`
	case int32:
		return `"int"`
	case int, int64:
		return `"long"`
	case float32:
		return `"float"`
	case float64:
		return `"double"`
	}
	return ""
}

func primitiveOfJSON(v jsondoc.Value) string {
	if _, whole := v.Int(); whole && !slices.Contains(v.Bytes(), '.') {
		return `"long"`
	}
	return [...]string{jsondoc.Null: `"null"`, jsondoc.Bool: `"boolean"`, jsondoc.Number: `"double"`, jsondoc.String: `"string"`, jsondoc.Object: ""}[v.Kind()]
}
