// Package jsonld reads and writes JSON-LD 1.1.
//
// json-gold expands a document. The step from there to RDF is done here,
// because json-gold's drops what it takes for bad IRIs without a word, rounds
// large integers, and takes quadratic time in the values of one property.
package jsonld

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"strings"

	"github.com/piprate/json-gold/ld"

	"github.com/sheaf/sheaf/io/rdf/internal/jsonscan"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
)

// An expander expands one document, and remembers the spellings that expansion changes.
type expander struct {
	contexts map[string][]byte
	loaded   map[string]*ld.RemoteDocument
	loadErr  error

	hasKeywords bool
	likeRDFJSON bool
	tags        map[string]string // language tags, by their lower case
	escapes     map[string]bool   // the percent-encoded characters of the input
}

var escapedChar = regexp.MustCompile(`%(?i:[0-7][0-9a-f]|[c-f][0-9a-f](?:%[89ab][0-9a-f])+)`)

func newExpander(c *parse.Config) *expander {
	e := &expander{contexts: c.Contexts, loaded: map[string]*ld.RemoteDocument{}, tags: map[string]string{}, escapes: map[string]bool{}}
	e.noteEscapes([]byte(c.Base))
	return e
}

func (e *expander) noteEscapes(text []byte) {
	for _, escape := range escapedChar.FindAll(text, -1) {
		e.escapes[strings.ToUpper(string(escape))] = true
	}
}

// iri undoes the percent-encoding that json-gold applies when it resolves a reference.
func (e *expander) iri(iri string) string {
	if !strings.Contains(iri, "%") {
		return iri
	}
	return escapedChar.ReplaceAllStringFunc(iri, func(escape string) string {
		if char, err := url.PathUnescape(escape); err == nil && !e.escapes[strings.ToUpper(escape)] {
			return char
		}
		return escape
	})
}

func (e *expander) decode(doc *jsonscan.Document) (any, error) {
	e.noteEscapes(doc.Bytes())
	return doc.Value(func(key string, value any) any {
		e.hasKeywords = e.hasKeywords || strings.HasPrefix(key, "@")
		e.likeRDFJSON = e.likeRDFJSON || key == "type" && (value == "uri" || value == "literal" || value == "bnode")
		if tag, ok := value.(string); ok && key == "@language" {
			e.tags[strings.ToLower(tag)] = tag
		}
		if n, ok := value.(interface{ Float64() (float64, error) }); ok && key == "@version" {
			value, _ = n.Float64()
		}
		return value
	})
}

func (e *expander) expand(doc *jsonscan.Document, base string) (nodes []any, err error) {
	input, err := e.decode(doc)
	switch input.(type) {
	case map[string]any, []any:
	default:
		err = doc.Errorf("a JSON-LD document is an object or an array")
	}
	if err != nil {
		return nil, err
	}
	defer func() { // json-gold panics on some values of the wrong type
		if cause := recover(); cause != nil {
			err = &parse.Error{Err: fmt.Errorf("bad JSON-LD: %v", cause)}
		}
	}()
	options := ld.NewJsonLdOptions(base)
	options.DocumentLoader = e
	switch nodes, err = ld.NewJsonLdProcessor().Expand(input, options); {
	case e.loadErr != nil:
		return nil, &parse.Error{Err: e.loadErr}
	case err != nil:
		return nil, &parse.Error{Err: fmt.Errorf("bad JSON-LD: %w", err)}
	case e.likeRDFJSON && !e.hasKeywords: // it would pass, with another meaning
		return nil, &parse.Error{Err: errors.New("this is RDF/JSON, not JSON-LD (read it with --from rdfjson)")}
	case len(nodes) == 0 && !e.hasKeywords && bytes.ContainsRune(doc.Bytes(), ':'):
		return nil, &parse.Error{Err: errors.New("this is JSON with no @context, so none of it is RDF")}
	}
	return nodes, nil
}

// LoadDocument gives json-gold a context from the user's mapping, and no other.
func (e *expander) LoadDocument(url string) (*ld.RemoteDocument, error) {
	text, mapped := e.contexts[url]
	switch {
	case !mapped:
		e.loadErr = fmt.Errorf("context %s is not fetched: download it, and map it with --context URL=FILE", lex.Quote(url))
	case runtime.Callers(8*lex.MaxDepth, make([]uintptr, 1)) > 0: // json-gold would overflow the stack
		e.loadErr = fmt.Errorf("context %s includes itself", lex.Quote(url))
	case e.loaded[url] == nil:
		remote := &ld.RemoteDocument{DocumentURL: url}
		doc, err := jsonscan.Read(bytes.NewReader(text))
		if err == nil {
			remote.Document, err = e.decode(doc)
		}
		if e.loaded[url] = remote; err != nil {
			e.loadErr = fmt.Errorf("context %s: %w", lex.Quote(url), err)
		}
	}
	return e.loaded[url], e.loadErr
}
