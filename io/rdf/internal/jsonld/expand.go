// Package jsonld reads and writes JSON-LD 1.1.
//
// json-gold expands a document. The step from there to RDF is done here,
// because json-gold's drops what it takes for bad IRIs without a word, rounds
// large integers, and takes quadratic time in the values of one property.
package jsonld

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"strings"

	"github.com/piprate/json-gold/ld"

	"github.com/sheaf/sheaf/internal/jsondoc"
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

// expand passes the document's expanded nodes to emit, a piece at a time.
func (e *expander) expand(root jsondoc.Value, text []byte, base string, emit func(nodes []any) error) error {
	if root.Kind() != jsondoc.Object && root.Kind() != jsondoc.Array {
		return &parse.Error{Line: int64(root.Line()), Err: errors.New("a JSON-LD document is an object or an array")}
	}
	e.noteEscapes(text)
	count := 0
	err := e.eachPiece(root, func(piece any) error {
		nodes, err := e.expandPiece(piece, base)
		switch count += len(nodes); {
		case err != nil:
			return &parse.Error{Err: err}
		case e.likeRDFJSON && !e.hasKeywords: // it would pass, with another meaning
			return &parse.Error{Err: errors.New("this is RDF/JSON, not JSON-LD (read it with --from rdfjson)")}
		}
		return emit(nodes)
	})
	if err == nil && count == 0 && !e.hasKeywords && bytes.ContainsRune(text, ':') {
		return &parse.Error{Err: errors.New("this is JSON with no @context, so none of it is RDF")}
	}
	return err
}

func (e *expander) expandPiece(piece any, base string) (nodes []any, err error) {
	defer func() { // json-gold panics on some values of the wrong type
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bad JSON-LD: %v", cause)
		}
	}()
	options := ld.NewJsonLdOptions(base)
	options.DocumentLoader = e
	if nodes, err = ld.NewJsonLdProcessor().Expand(piece, options); err != nil {
		err = fmt.Errorf("bad JSON-LD: %w", err)
	}
	return nodes, cmp.Or(e.loadErr, err)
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
		root, _, err := parse.ReadJSON(bytes.NewReader(text))
		if e.noteEscapes(text); err == nil {
			remote.Document, err = e.decode(root)
		}
		if e.loaded[url] = remote; err != nil {
			e.loadErr = fmt.Errorf("context %s: %w", lex.Quote(url), err)
		}
	}
	return e.loaded[url], e.loadErr
}
