// Package rdfjson reads RDF/JSON, with the "graphs" member that RDF4J adds.
package rdfjson

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type parser struct {
	in   *parse.Input
	out  parse.Output
	base parse.Base
}

// Parse reads an RDF/JSON document.
func Parse(r io.Reader, c *parse.Config) (err error) {
	p := parser{out: parse.NewOutput(c)}
	if p.base, err = parse.NewBase(c.Base); err != nil {
		return err
	}
	var root jsondoc.Value
	if root, p.in, err = parse.ReadJSON(r); err != nil {
		return err
	}
	if err := expect(root, jsondoc.Object, "an object of subjects"); err != nil {
		return err
	}
	for subject, predicates := range root.Members() {
		if err := p.subject(p.resource(subject.Text()), predicates); err != nil {
			return err
		}
	}
	return p.out.Flush()
}

func expect(v jsondoc.Value, kind jsondoc.Kind, what string) error {
	if v.Kind() != kind {
		return &parse.Error{Line: int64(v.Line()), Err: fmt.Errorf("expected %s: this is not RDF/JSON", what)}
	}
	return nil
}

func (p *parser) subject(subject term.Term, predicates jsondoc.Value) error {
	if err := expect(predicates, jsondoc.Object, "an object of predicates"); err != nil {
		return err
	}
	for predicate, objects := range predicates.Members() {
		if err := expect(objects, jsondoc.Array, "an array of objects"); err != nil {
			return err
		}
		s := term.Statement{Subject: subject, Predicate: p.resource(predicate.Text())}
		for _, object := range objects.Items() {
			if err := p.object(s, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *parser) resource(name string) term.Term {
	if label, ok := strings.CutPrefix(name, "_:"); ok {
		return p.out.Scope.Labelled(label)
	}
	return term.IRI(p.base.Resolve(name))
}

func (p *parser) object(s term.Statement, object jsondoc.Value) error {
	last, members := object, map[string]jsondoc.Value{}
	if object.Kind() == jsondoc.Object {
		for key, value := range object.Members() {
			if _, repeated := members[key.Text()]; repeated {
				return parse.RepeatedKey(key)
			}
			last, members[key.Text()] = value, value
		}
	}
	line := func() int64 { return p.in.Line(last.Offset()) }
	graphs, err := p.graphs(members)
	if err == nil {
		s.Object, err = p.term(members)
	}
	if err != nil {
		text := fmt.Sprintf("%v %v %s", s.Subject, s.Predicate, object.AppendCompact(nil, nil))
		return p.out.Reject(&parse.Error{Line: line(), Text: text, Err: err})
	}
	for _, s.Graph = range graphs {
		if err := p.out.Add(&s, line); err != nil {
			return err
		}
	}
	return nil
}

var errGraphs = errors.New(`"graphs" must be an array of strings and nulls`)

// graphs returns the graphs that hold a statement. A null is the default graph.
func (p *parser) graphs(members map[string]jsondoc.Value) ([]term.Term, error) {
	names, ok := members["graphs"]
	switch {
	case !ok || names.Kind() == jsondoc.Null:
		return []term.Term{{}}, nil
	case names.Kind() != jsondoc.Array:
		return nil, errGraphs
	}
	graphs := make([]term.Term, max(1, names.Len()))
	for i, name := range names.Items() {
		if name.Kind() == jsondoc.String {
			graphs[i] = p.resource(name.Text())
		} else if name.Kind() != jsondoc.Null {
			return nil, errGraphs
		}
	}
	return graphs, nil
}

func (p *parser) term(members map[string]jsondoc.Value) (t term.Term, err error) {
	texts := map[string]string{}
	for key, value := range members {
		known := key == "type" || key == "value" || key == "lang" || key == "datatype"
		if key != "graphs" && (!known || value.Kind() != jsondoc.String) {
			return t, errors.New(`an object may have only "graphs" and the strings "type", "value", "lang" and "datatype"`)
		}
		texts[key] = value.Text()
	}
	kind, language, datatype := texts["type"], texts["lang"], texts["datatype"]
	switch value, ok := texts["value"]; {
	case !ok:
		return t, errors.New(`expected an object with a "type" and a "value"`)
	case kind == "uri":
		return term.IRI(p.base.Resolve(value)), nil
	case kind == "bnode":
		return p.out.Scope.Labelled(strings.TrimPrefix(value, "_:")), nil
	case kind != "literal":
		return t, fmt.Errorf(`"type" is %s, not "uri", "bnode" or "literal"`, lex.Quote(kind))
	case language == "":
		return term.Typed(value, datatype), nil
	case datatype == "" || datatype == term.RDFLangString:
		return term.Lang(value, language), nil
	}
	return t, errors.New(`a literal cannot have both a "lang" and a "datatype"`)
}
