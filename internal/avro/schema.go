// Package avro is the part of Avro in which Kiji follows Java's Avro 1.7.5 and
// the Go libraries do not: the text that names a schema, schemas with invalid
// defaults, and resolution that fails value by value. It also converts between
// binary Avro and plain JSON, and orders binary values.
//
// Go values are left to github.com/twmb/avro, except that the usual shapes of struct
// are decoded here, in the same pass that resolves them.
package avro

import (
	"crypto/md5"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// Type is an Avro type. The primitives come first, numbered by the uids that
// every Kiji instance gives them.
type Type uint8

// The Avro types.
const (
	String Type = iota
	Bytes
	Int
	Long
	Float
	Double
	Boolean
	Null
	Record
	Enum
	Fixed
	Array
	Map
	Union
)

var typeNames = []string{"string", "bytes", "int", "long", "float", "double", "boolean", "null", "record", "enum", "fixed", "array", "map", "union"}

func (t Type) String() string { return typeNames[t] }

// Hash is the MD5 of a schema's text, by which Kiji knows it.
type Hash [md5.Size]byte

// Schema is a parsed schema. It is immutable and safe for concurrent use.
type Schema struct {
	Type     Type
	Name     string    // the full name of a record, enum or fixed
	Fields   []Field   // of a record
	Symbols  []string  // of an enum
	Size     int       // of a fixed
	Items    *Schema   // of an array or map
	Branches []*Schema // of a union

	attributes
	isError bool           // a record declared as "error"
	index   map[string]int // positions of fields or symbols
	text    func() string
	binding func() (*binding, error)
}

// Field is a field of a record.
type Field struct {
	Name   string
	Schema *Schema

	attributes
	order        string
	hasDefault   bool
	defaultValue jsondoc.Value // checked only when it is used
}

// attributes are what schemas and fields share.
type attributes struct {
	doc     []byte // as JSON; nil if absent
	aliases []string
	props   []byte // the other members, each printed after a comma
}

func newSchema(t Type) *Schema {
	s := &Schema{Type: t}
	s.text = sync.OnceValue(func() string { return s.print(false) })
	s.binding = sync.OnceValues(s.bind)
	return s
}

var primitives = func() (all [Null + 1]*Schema) {
	for t := range all {
		all[t] = newSchema(Type(t))
	}
	return all
}()

// Primitive returns the schema of a primitive type.
func Primitive(t Type) *Schema { return primitives[t] }

// String returns the text that Java prints for s.
func (s *Schema) String() string { return s.text() }

// Hash returns the MD5 of s.String().
func (s *Schema) Hash() Hash { return md5.Sum([]byte(s.String())) }

// Label names s in messages and in a wrapped union value.
func (s *Schema) Label() string {
	switch {
	case s.Name != "":
		return s.Name
	case s.Type == Union:
		labels := make([]string, len(s.Branches))
		for i, b := range s.Branches {
			labels[i] = b.Label()
		}
		return strings.Join(labels, " or ")
	}
	return s.Type.String()
}

// Parse parses a schema.
func Parse(text string) (*Schema, error) {
	root, err := new(jsondoc.Doc).Parse([]byte(text), jsondoc.Comments)
	if err != nil {
		if word := strings.TrimSpace(text); slices.Contains(typeNames[:Record], word) {
			return nil, fmt.Errorf(`an Avro schema is JSON, so it needs quotes of its own: "\"%s\""`, word)
		}
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	s, err := names{}.parse(root, "")
	if err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	return s, nil
}

// names holds the named types seen so far.
type names map[string]*Schema

var (
	validName     = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	schemaMembers = []string{"type", "name", "namespace", "doc", "fields", "items", "size", "symbols", "values", "aliases"}
	fieldMembers  = []string{"type", "name", "doc", "default", "order", "aliases"}
)

func qualify(name, space string) string {
	if space == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return space + "." + name
}

func splitName(full string) (space, name string) {
	i := strings.LastIndexByte(full, '.')
	return full[:max(i, 0)], full[i+1:]
}

func member(v jsondoc.Value, name string, kind jsondoc.Kind) (jsondoc.Value, bool) {
	m, ok := v.Get(name)
	return m, ok && m.Kind() == kind
}

func (n names) parse(v jsondoc.Value, space string) (*Schema, error) {
	switch v.Kind() {
	case jsondoc.String:
		if t := slices.Index(typeNames[:Record], v.Text()); t >= 0 {
			return newSchema(Type(t)), nil
		}
		for _, name := range []string{qualify(v.Text(), space), v.Text()} {
			if s := n[name]; s != nil {
				return s, nil
			}
		}
		return nil, fmt.Errorf("unknown type %q", v.Text())
	case jsondoc.Array:
		return n.parseUnion(v, space)
	case jsondoc.Object:
		return n.parseObject(v, space)
	default:
		return nil, fmt.Errorf("%s is not a type", v.Describe())
	}
}

func (n names) parseUnion(v jsondoc.Value, space string) (*Schema, error) {
	s, seen := newSchema(Union), map[string]bool{}
	for _, item := range v.Items() {
		branch, err := n.parse(item, space)
		switch {
		case err != nil:
			return nil, err
		case branch.Type == Union:
			return nil, errors.New("a union cannot hold another union")
		case seen[branch.Label()]:
			return nil, fmt.Errorf("a union holds %s twice", branch.Label())
		}
		seen[branch.Label()] = true
		s.Branches = append(s.Branches, branch)
	}
	return s, nil
}

func (n names) parseObject(v jsondoc.Value, space string) (*Schema, error) {
	declared, ok := member(v, "type", jsondoc.String)
	if !ok {
		return nil, errors.New(`an object needs a "type" that is a string`)
	}
	t := slices.Index(typeNames[:Union], declared.Text())
	isError := declared.Text() == "error"
	if isError {
		t = int(Record)
	} else if t < 0 {
		return n.parse(declared, space)
	}
	s := newSchema(Type(t))
	s.attributes, s.isError = parseAttributes(v, schemaMembers), isError
	var err error
	switch s.Type {
	case Record, Enum, Fixed:
		err = n.parseNamed(s, v, space)
	case Array, Map:
		key := map[Type]string{Array: "items", Map: "values"}[s.Type]
		items, ok := v.Get(key)
		if !ok {
			return nil, fmt.Errorf("%s lacks %q", s.Type, key)
		}
		s.Items, err = n.parse(items, space)
	default:
	}
	return s, err
}

func parseAttributes(v jsondoc.Value, reserved []string) attributes {
	var a attributes
	if doc, ok := member(v, "doc", jsondoc.String); ok {
		a.doc = appendValue(nil, doc)
	}
	if aliases, ok := member(v, "aliases", jsondoc.Array); ok {
		for _, alias := range aliases.Items() {
			a.aliases = append(a.aliases, alias.Text())
		}
	}
	for key, value := range v.Members() {
		if !slices.Contains(reserved, key.Text()) {
			a.props = appendValue(append(appendValue(append(a.props, ','), key), ':'), value)
		}
	}
	return a
}

func (n names) parseNamed(s *Schema, v jsondoc.Value, space string) error {
	name, ok := member(v, "name", jsondoc.String)
	if !ok {
		return fmt.Errorf(`%s lacks "name"`, s.Type)
	}
	if own, ok := member(v, "namespace", jsondoc.String); ok {
		space = own.Text()
	}
	s.Name = qualify(name.Text(), space)
	space, short := splitName(s.Name)
	if !validName.MatchString(short) || slices.Contains(typeNames[:Record], short) {
		return fmt.Errorf("%q is not a valid name", s.Name)
	}
	if n[s.Name] != nil {
		return fmt.Errorf("%s is defined twice", s.Name)
	}
	n[s.Name], s.index = s, map[string]int{}
	for i, alias := range s.aliases {
		s.aliases[i] = qualify(alias, space)
	}
	if s.Type == Fixed {
		size, ok := member(v, "size", jsondoc.Number)
		if ok {
			count, whole := size.Int()
			s.Size, ok = int(count), whole && count >= 0 && count < 1<<31
		}
		if !ok {
			return fmt.Errorf(`%s needs a "size" of 0 or more`, s.Name)
		}
		return nil
	}
	key := map[Type]string{Record: "fields", Enum: "symbols"}[s.Type]
	list, ok := member(v, key, jsondoc.Array)
	if !ok {
		return fmt.Errorf("%s lacks %q", s.Name, key)
	}
	for i, item := range list.Items() {
		name := item.Text()
		if s.Type == Enum {
			s.Symbols = append(s.Symbols, name)
		} else {
			field, err := n.parseField(item, space)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			s.Fields, name = append(s.Fields, field), field.Name
		}
		if _, twice := s.index[name]; twice || !validName.MatchString(name) {
			return fmt.Errorf("%s: the name %q is invalid or repeated", s.Name, name)
		}
		s.index[name] = i
	}
	return nil
}

func (n names) parseField(v jsondoc.Value, space string) (Field, error) {
	name, named := member(v, "name", jsondoc.String)
	declared, typed := v.Get("type")
	if !named || !typed {
		return Field{}, errors.New(`a field needs a "name" and a "type"`)
	}
	f := Field{Name: name.Text(), attributes: parseAttributes(v, fieldMembers)}
	f.defaultValue, f.hasDefault = v.Get("default")
	if order, ok := member(v, "order", jsondoc.String); ok && !strings.EqualFold(order.Text(), "ascending") {
		f.order = strings.ToLower(order.Text())
	}
	var err error
	f.Schema, err = n.parse(declared, space)
	return f, err
}
