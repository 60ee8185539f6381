package jsonld

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/piprate/json-gold/ld"

	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type object = map[string]any

// A walker turns an expanded document into statements.
type walker struct {
	*expander
	out        parse.Output
	unlabelled int64
	err        error
}

// Parse reads a JSON-LD document. Its statements have no lines.
func Parse(r io.Reader, c *parse.Config) error {
	root, in, err := parse.ReadJSON(r)
	if err != nil {
		return err
	}
	w := walker{expander: newExpander(c), out: parse.NewOutput(c)}
	err = w.expand(root, in.Buf, c.Base, func(nodes []any) error {
		w.nodes(nodes, term.Term{})
		return w.err
	})
	if err != nil {
		return err
	}
	return w.out.Flush()
}

func items(v any) []any {
	if array, ok := v.([]any); ok || v == nil {
		return array
	}
	return []any{v}
}

func (w *walker) emit(subject, predicate, object, graph term.Term) {
	if w.err == nil {
		s := term.Statement{Subject: subject, Predicate: predicate, Object: object, Graph: graph}
		w.err = w.out.Add(&s, func() int64 { return 0 })
	}
}

func (w *walker) resource(id any) term.Term {
	name, named := id.(string)
	if !named {
		w.unlabelled++
		return w.out.Scope.Unlabelled(w.unlabelled)
	}
	if label, ok := strings.CutPrefix(name, "_:"); ok {
		return w.out.Scope.Labelled(label)
	}
	return term.IRI(w.iri(name))
}

func (w *walker) nodes(nodes any, graph term.Term) {
	for _, item := range items(nodes) {
		if node, ok := item.(object); ok {
			w.node(node, graph)
		}
	}
}

// node emits what a node object says, in an order that depends only on the document.
func (w *walker) node(node object, graph term.Term) term.Term {
	subject := w.resource(node["@id"])
	for _, class := range items(node["@type"]) {
		w.emit(subject, term.IRI(term.RDF+"type"), w.resource(class), graph)
	}
	w.properties(node, graph, func(predicate, value term.Term) { w.emit(subject, predicate, value, graph) })
	if reverse, ok := node["@reverse"].(object); ok {
		w.properties(reverse, graph, func(predicate, value term.Term) { w.emit(value, predicate, subject, graph) })
	}
	w.nodes(node["@included"], graph)
	w.nodes(node["@graph"], subject)
	return subject
}

func (w *walker) properties(node object, graph term.Term, emit func(predicate, value term.Term)) {
	for _, key := range slices.Sorted(maps.Keys(node)) {
		if strings.HasPrefix(key, "@") {
			continue
		}
		predicate := w.resource(key)
		for _, item := range items(node[key]) {
			emit(predicate, w.value(item, graph))
		}
	}
}

func (w *walker) value(item any, graph term.Term) term.Term {
	o, _ := item.(object)
	if _, ok := o["@value"]; ok {
		literal, err := w.literal(o)
		if err != nil && w.err == nil {
			w.err = &parse.Error{Err: err}
		}
		return literal
	}
	list, ok := o["@list"]
	if !ok {
		return w.node(o, graph)
	}
	rest := term.IRI(term.RDF + "nil")
	for _, member := range slices.Backward(items(list)) {
		cell := w.resource(nil)
		w.emit(cell, term.IRI(term.RDF+"first"), w.value(member, graph), graph)
		w.emit(cell, term.IRI(term.RDF+"rest"), rest, graph)
		rest = cell
	}
	return rest
}

func (w *walker) literal(o object) (term.Term, error) {
	datatype, _ := o["@type"].(string)
	if datatype == "@json" {
		return jsonLiteral(o)
	}
	datatype = w.iri(datatype)
	switch value := o["@value"].(type) {
	case bool:
		return term.Typed(strconv.FormatBool(value), cmp.Or(datatype, term.XSD+"boolean")), nil
	case json.Number:
		return number(value, datatype)
	case string:
		tag, _ := o["@language"].(string)
		if tag == "" { // RDF has no direction without a language
			return term.Typed(value, datatype), nil
		}
		literal := term.Lang(value, cmp.Or(w.tags[tag], tag))
		switch o["@direction"] {
		case "ltr":
			literal.Direction = term.LTR
		case "rtl":
			literal.Direction = term.RTL
		}
		return literal, nil
	}
	return term.Term{}, errors.New("a @value must be a string, a number or a boolean")
}

// number spells a JSON number as JSON-LD says, but keeps every digit of an integer.
func number(n json.Number, datatype string) (term.Term, error) {
	f, err := n.Float64()
	switch {
	case err != nil:
		return term.Term{}, fmt.Errorf("the number %.40s is too large for a double", n)
	case datatype == term.XSD+"double" || f != math.Trunc(f) || math.Abs(f) >= 1e21:
		return term.Typed(ld.GetCanonicalDouble(f), cmp.Or(datatype, term.XSD+"double")), nil
	case f == 0:
		n = "0"
	case strings.ContainsAny(string(n), ".eE"):
		n = json.Number(strconv.FormatFloat(f, 'f', 0, 64))
	}
	return term.Typed(string(n), cmp.Or(datatype, term.XSD+"integer")), nil
}

// jsonLiteral goes through ToRDF, the only way to json-gold's canonical JSON.
// That takes only objects, hence the wrapper.
func jsonLiteral(o object) (term.Term, error) {
	const node, opening = "http://example.org/n", `{"v":`
	wrapped := object{"@id": node, node: []any{object{"@type": "@json", "@value": object{"v": o["@value"]}}}}
	dataset, err := ld.NewJsonLdApi().ToRDF([]any{wrapped}, ld.NewJsonLdOptions(""))
	if err == nil {
		for _, quad := range dataset.GetQuads("@default") {
			if text, ok := strings.CutPrefix(quad.Object.GetValue(), opening); ok {
				return term.Typed(text[:len(text)-1], term.RDF+"JSON"), nil
			}
		}
	}
	return term.Term{}, errors.Join(errors.New("a @json value has no canonical form"), err)
}
