// Package rdfjson reads RDF/JSON, with the "graphs" member that RDF4J adds.
package rdfjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/jsonscan"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type parser struct {
	json *jsonscan.Document
	out  parse.Output
	base parse.Base
}

// Parse reads an RDF/JSON document.
func Parse(r io.Reader, c *parse.Config) (err error) {
	p := parser{out: parse.NewOutput(c)}
	if p.base, err = parse.NewBase(c.Base); err != nil {
		return err
	}
	if p.json, err = jsonscan.Read(r); err != nil {
		return err
	}
	if err := p.open('{', "an object of subjects"); err != nil {
		return err
	}
	if err := p.json.Members(p.subject); err != nil {
		return err
	}
	return p.out.Flush()
}

func (p *parser) open(delimiter json.Delim, what string) error {
	if token, err := p.json.Token(); err != nil || token != delimiter {
		return p.json.Errorf("expected %s: this is not RDF/JSON", what)
	}
	return nil
}

func (p *parser) subject(subject string) error {
	if err := p.open('{', "an object of predicates"); err != nil {
		return err
	}
	return p.json.Members(func(predicate string) error {
		if err := p.open('[', "an array of objects"); err != nil {
			return err
		}
		return p.json.Items(func() error {
			return p.object(term.Statement{Subject: p.resource(subject), Predicate: p.resource(predicate)})
		})
	})
}

func (p *parser) resource(name string) term.Term {
	if label, ok := strings.CutPrefix(name, "_:"); ok {
		return p.out.Scope.Labelled(label)
	}
	return term.IRI(p.base.Resolve(name))
}

func (p *parser) object(s term.Statement) error {
	value, err := p.json.Value(nil)
	if err != nil {
		return err
	}
	object, _ := value.(map[string]any)
	graphs, err := p.graphs(object)
	if err == nil {
		s.Object, err = p.term(object)
	}
	if err != nil {
		text, _ := json.Marshal(value)
		return p.out.Reject(&parse.Error{Line: p.json.Line(), Text: fmt.Sprintf("%v %v %s", s.Subject, s.Predicate, text), Err: err})
	}
	for _, s.Graph = range graphs {
		if err := p.out.Add(&s, p.json.Line); err != nil {
			return err
		}
	}
	return nil
}

// graphs returns the graphs that hold a statement. A null is the default graph.
func (p *parser) graphs(object map[string]any) ([]term.Term, error) {
	names, isArray := object["graphs"].([]any)
	graphs := make([]term.Term, max(1, len(names)))
	for i, name := range names {
		if text, ok := name.(string); ok {
			graphs[i] = p.resource(text)
		} else if name != nil {
			isArray = false
		}
	}
	if !isArray && object["graphs"] != nil {
		return nil, errors.New(`"graphs" must be an array of strings and nulls`)
	}
	return graphs, nil
}

func (p *parser) term(object map[string]any) (t term.Term, err error) {
	for key, value := range object {
		known := key == "type" || key == "value" || key == "lang" || key == "datatype"
		if _, isString := value.(string); key != "graphs" && (!known || !isString) {
			return t, errors.New(`an object may have only "graphs" and the strings "type", "value", "lang" and "datatype"`)
		}
	}
	kind, _ := object["type"].(string)
	language, _ := object["lang"].(string)
	datatype, _ := object["datatype"].(string)
	switch value, ok := object["value"].(string); {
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
