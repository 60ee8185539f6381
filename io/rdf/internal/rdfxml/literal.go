package rdfxml

import (
	"cmp"
	"slices"

	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/internal/xmlscan"
)

// appendLiteral appends the rest of the current element's content as exclusive
// canonical XML with comments, which is the lexical form of an rdf:XMLLiteral.
func appendLiteral(dst []byte, xml *xmlscan.Reader) ([]byte, error) {
	w := canonical{xml: xml, out: dst, spaces: map[string]string{"xml": xmlscan.XMLSpace}}
	err := w.content()
	return w.out, err
}

type canonical struct {
	xml    *xmlscan.Reader
	out    []byte
	spaces map[string]string // what the open elements of the output declare
}

func (w *canonical) put(parts ...string) {
	for _, s := range parts {
		w.out = append(w.out, s...)
	}
}

func (w *canonical) content() error {
	for len(w.out) <= parse.MaxText {
		kind, err := w.xml.Next()
		switch {
		case err != nil || kind == xmlscan.End:
			return err
		case kind == xmlscan.Start:
			err = w.element()
		case kind == xmlscan.Text:
			w.out, err = xmlscan.AppendEscaped(w.out, w.xml.Text, false)
		case kind == xmlscan.Comment:
			w.put("<!--", wire.Str(w.xml.Text), "-->")
		default:
			w.put("<?", wire.Str(w.xml.Text), "?>")
		}
		if err != nil {
			return err
		}
	}
	return w.xml.Errorf("%w", parse.ErrTooLong)
}

func (w *canonical) element() error {
	name, attrs := w.xml.Name, w.xml.Attrs
	used := []xmlscan.Name{name}
	for _, a := range attrs {
		if a.Prefix != "" {
			used = append(used, a.Name)
		}
	}
	slices.SortFunc(used, func(a, b xmlscan.Name) int { return cmp.Compare(a.Prefix, b.Prefix) })
	slices.SortFunc(attrs, func(a, b xmlscan.Attr) int {
		return cmp.Or(cmp.Compare(a.Space, b.Space), cmp.Compare(a.Local, b.Local))
	})

	w.put("<", name.Qualified)
	for _, n := range used {
		outer := w.spaces[n.Prefix]
		if outer == n.Space {
			continue
		}
		w.spaces[n.Prefix] = n.Space
		defer func() { w.spaces[n.Prefix] = outer }()
		if n.Prefix == "" {
			w.attribute("xmlns", n.Space)
		} else {
			w.attribute("xmlns:"+n.Prefix, n.Space)
		}
	}
	for _, a := range attrs {
		w.attribute(a.Qualified, a.Value)
	}
	w.put(">")
	err := w.content()
	w.put("</", name.Qualified, ">")
	return err
}

func (w *canonical) attribute(name, value string) {
	w.put(" ", name, `="`)
	w.out, _ = xmlscan.AppendEscaped(w.out, wire.Bytes(value), true) // it was read from XML, so XML can hold it
	w.put(`"`)
}
