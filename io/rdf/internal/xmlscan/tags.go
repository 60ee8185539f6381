package xmlscan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
)

// XMLSpace is the namespace of the prefix xml.
const XMLSpace = "http://www.w3.org/XML/1998/namespace"

// maxNames bounds the cache of names.
const maxNames = 4096

// A Name is the name of an element or an attribute.
type Name struct {
	Qualified     string // as written
	Prefix, Local string
	Space         string
	IRI           string // Space and Local, joined
}

// An Attr is an attribute, with its value normalized and its entities expanded.
type Attr struct {
	Name
	Value string
}

// Attr returns the value of the latest Start's attribute with the given name as written.
func (r *Reader) Attr(qualified string) (string, bool) {
	for i := range r.Attrs {
		if r.Attrs[i].Qualified == qualified {
			return r.Attrs[i].Value, true
		}
	}
	return "", false
}

type binding struct{ prefix, space string }

const nameChars = lex.NameChars | lex.Colon

// name scans a name. Its namespace is as it was when the name was last resolved.
func (r *Reader) name(b []byte, i int) (*Name, int, error) {
	end := nameChars.Span(b, i)
	if name := r.names[string(b[i:end])]; name != nil {
		return name, end, nil
	}
	name := &Name{Qualified: string(b[i:end])}
	prefix, local, prefixed := strings.Cut(name.Qualified, ":")
	if !prefixed {
		prefix, local = "", prefix
	}
	switch {
	case end == i:
		return nil, end, fmt.Errorf("expected a name, found %s", lex.Found(b, i))
	case prefixed && !lex.IsNCName(prefix) || !lex.IsNCName(local):
		return nil, end, fmt.Errorf("%s is not an XML name", lex.Quote(name.Qualified))
	case len(r.names) == maxNames:
		clear(r.names)
	}
	name.Prefix, name.Local, name.IRI = prefix, local, local
	if len(name.Qualified) <= 256 {
		r.names[name.Qualified] = name
	}
	return name, end, nil
}

func (r *Reader) startTag(b []byte, i int) (int, error) {
	name, i, err := r.name(b, i+1)
	if err != nil {
		return i, err
	}
	r.Name, r.Attrs = *name, r.Attrs[:0]
	for {
		next := skipSpace(b, i)
		switch {
		case next == len(b):
			return next, errShort
		case b[next] == '>':
			return next + 1, nil
		case bytes.HasPrefix(b[next:], []byte("/>")):
			r.closing = true
			return next + 2, nil
		case next == i:
			return i, fmt.Errorf("expected '>' or a space in <%s>, found %s", r.Name.Qualified, lex.Found(b, i))
		}
		if name, i, err = r.name(b, next); err != nil {
			return i, err
		}
		if i = skipSpace(b, i); i == len(b) || b[i] != '=' {
			return i, fmt.Errorf("expected '=' after %s, found %s", name.Qualified, lex.Found(b, i))
		}
		if i, err = r.attrValue(b, skipSpace(b, i+1)); err != nil {
			return i, err
		}
		r.Attrs = append(r.Attrs, Attr{*name, string(r.value)})
	}
}

// push opens the element that startTag has read, and resolves its names.
func (r *Reader) push() error {
	switch {
	case len(r.open) == 0 && r.seenRoot:
		return r.Errorf("a second root element")
	case len(r.open) == lex.MaxDepth:
		return r.Errorf("%w", lex.ErrDepth)
	}
	if err := r.checkUnique(func(a *Attr) string { return a.Qualified }); err != nil {
		return err
	}
	shadowed, attrs := len(r.shadowed), r.Attrs[:0]
	for i := range r.Attrs {
		switch a := &r.Attrs[i]; {
		case a.Qualified == "xmlns":
			r.bind("", a.Value)
		case a.Prefix != "xmlns":
			attrs = append(attrs, *a)
		case (a.Local == "xml") != (a.Value == XMLSpace):
			return r.Errorf("the prefix xml belongs to %s alone", XMLSpace)
		default:
			r.bind(a.Local, a.Value)
		}
	}
	r.Attrs = attrs
	err := r.resolve(&r.Name)
	for i := range attrs {
		if attrs[i].Prefix != "" {
			err = cmp.Or(err, r.resolve(&attrs[i].Name))
		} else {
			attrs[i].Space, attrs[i].IRI = "", attrs[i].Local
		}
	}
	r.open, r.seenRoot = append(r.open, element{r.Name, shadowed}), true
	return cmp.Or(err, r.checkUnique(func(a *Attr) string { return a.IRI }))
}

func (r *Reader) checkUnique(key func(*Attr) string) error {
	if len(r.Attrs) < 2 {
		return nil
	}
	keys := make([]string, 0, 8)
	for i := range r.Attrs {
		keys = append(keys, key(&r.Attrs[i]))
	}
	slices.Sort(keys)
	for i, k := range keys[1:] {
		if k == keys[i] {
			return r.Errorf("attribute %s appears twice", k)
		}
	}
	return nil
}

func (r *Reader) bind(prefix, space string) {
	r.shadowed = append(r.shadowed, binding{prefix, r.spaces[prefix]})
	if r.spaces[prefix] = space; r.Declared != nil && len(r.open) == 0 {
		r.Declared(prefix, space)
	}
}

func (r *Reader) resolve(name *Name) error {
	space := r.spaces[name.Prefix]
	if space == "" && name.Prefix != "" {
		return r.Errorf("prefix %q is not declared", name.Prefix)
	}
	if space != name.Space {
		name.Space, name.IRI = space, space+name.Local
		if cached := r.names[name.Qualified]; cached != nil && len(space) <= 1024 {
			*cached = *name
		}
	}
	return nil
}

func (r *Reader) endTag(b []byte, i int) (int, error) {
	if len(r.open) == 0 {
		return i, errors.New("an end tag outside the root element")
	}
	want := r.open[len(r.open)-1].name.Qualified
	if end := i + 2 + len(want); end < len(b) && b[end] == '>' && string(b[i+2:end]) == want {
		return end + 1, nil
	}
	end := nameChars.Span(b, i+2)
	if string(b[i+2:end]) != want {
		return end, fmt.Errorf("expected </%s>, found </%s>", want, b[i+2:end])
	}
	if end = skipSpace(b, end); end == len(b) || b[end] != '>' {
		return end, fmt.Errorf("expected '>', found %s", lex.Found(b, end))
	}
	return end + 1, nil
}

func (r *Reader) pop() Kind {
	e := &r.open[len(r.open)-1]
	for _, old := range slices.Backward(r.shadowed[e.shadowed:]) {
		if r.spaces[old.prefix] = old.space; old.space == "" {
			delete(r.spaces, old.prefix)
		}
	}
	r.Name, r.shadowed, r.open = e.name, r.shadowed[:e.shadowed], r.open[:len(r.open)-1]
	return End
}
