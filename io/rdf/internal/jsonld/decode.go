package jsonld

import (
	"encoding/json"
	"strings"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
)

// pieceSize is how much text is expanded at once.
// As maps it takes many times the memory.
const pieceSize = 256 << 10

// eachPiece cuts a document into smaller ones that together mean the same. A large
// document is nearly always an array of nodes, or a @context and a @graph of them.
func (e *expander) eachPiece(root jsondoc.Value, use func(piece any) error) error {
	context, hasContext := root.Get("@context")
	nodes, hasGraph := root.Get("@graph")
	wrapped := hasGraph && (root.Len() == 1 || root.Len() == 2 && hasContext)
	if !wrapped {
		nodes = root
	}
	if nodes.Kind() != jsondoc.Array {
		whole, err := e.decode(root)
		if err != nil {
			return err
		}
		return use(whole)
	}
	wrapper, size := object{}, pieceSize
	if e.hasKeywords = wrapped; hasContext {
		var err error
		if wrapper["@context"], err = e.decode(context); err != nil {
			return err
		}
		size += 8 * contextSize(context, e.contexts)
	}
	return e.eachRun(nodes, size, func(run []any) error {
		if !wrapped {
			return use(run)
		}
		wrapper["@graph"] = run
		return use(wrapper)
	})
}

// contextSize bounds the text of a context, with those that it may refer to. Pieces
// are larger than that, so that time stays linear in the input.
func contextSize(context jsondoc.Value, mapped map[string][]byte) int {
	size := len(context.AppendCompact(nil, nil))
	for _, text := range mapped {
		size += len(text)
	}
	return size
}

// eachRun decodes an array in one or more runs of about size bytes of text.
func (e *expander) eachRun(array jsondoc.Value, size int, use func(run []any) error) error {
	run, start := []any{}, array.Offset()
	for _, item := range array.Items() {
		if item.Offset()-start > size {
			if err := use(run); err != nil {
				return err
			}
			run, start = nil, item.Offset()
		}
		value, err := e.decode(item)
		if err != nil {
			return err
		}
		run = append(run, value)
	}
	return use(run)
}

// decode returns v as json-gold takes it, with numbers as they were written.
func (e *expander) decode(v jsondoc.Value) (_ any, err error) {
	switch v.Kind() {
	case jsondoc.Null:
		return nil, nil
	case jsondoc.Bool:
		return v.Text() == "true", nil
	case jsondoc.Number:
		return json.Number(v.Text()), nil
	case jsondoc.String:
		return v.Text(), nil
	case jsondoc.Array:
		array := make([]any, v.Len())
		for i, item := range v.Items() {
			if array[i], err = e.decode(item); err != nil {
				return nil, err
			}
		}
		return array, nil
	}
	members := make(object, v.Len())
	for name, member := range v.Members() {
		key := name.Text()
		if _, repeated := members[key]; repeated {
			return nil, parse.RepeatedKey(name)
		}
		value, err := e.decode(member)
		if err != nil {
			return nil, err
		}
		members[key] = e.noteMember(key, value)
	}
	return members, nil
}

// noteMember returns the value that json-gold is to see.
func (e *expander) noteMember(key string, value any) any {
	e.hasKeywords = e.hasKeywords || strings.HasPrefix(key, "@")
	e.likeRDFJSON = e.likeRDFJSON || key == "type" && (value == "uri" || value == "literal" || value == "bnode")
	if tag, ok := value.(string); ok && key == "@language" {
		e.tags[strings.ToLower(tag)] = tag
	}
	if n, ok := value.(json.Number); ok && key == "@version" {
		value, _ = n.Float64()
	}
	return value
}
