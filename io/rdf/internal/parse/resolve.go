package parse

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// maxBase bounds a base IRI, which a document could otherwise extend without end.
const maxBase = 64 << 10

// A Base resolves relative references by RFC 3986, section 5.2. Unlike net/url
// it changes no other character. The zero Base resolves nothing.
type Base struct {
	iri                 string // without its fragment
	scheme, root, query int    // where the scheme with its colon, the authority and the path end
}

// NewBase splits an absolute IRI. Any other gives the zero Base.
func NewBase(iri string) (Base, error) {
	if len(iri) > maxBase {
		return Base{}, fmt.Errorf("a base IRI is longer than %d KiB", maxBase>>10)
	}
	if !lex.IsAbsolute(wire.Bytes(iri)) {
		return Base{}, nil
	}
	iri, _, _ = strings.Cut(iri, "#")
	b := Base{iri: iri, scheme: strings.IndexByte(iri, ':') + 1}
	b.root = authorityEnd(iri, b.scheme)
	b.query = indexAny(iri, b.root, "?")
	return b, nil
}

// Resolve returns ref made absolute, or as it is if there is no base.
func (b *Base) Resolve(ref string) string {
	if lex.IsAbsolute(wire.Bytes(ref)) {
		return ref
	}
	return wire.Str(b.Append(make([]byte, 0, len(b.iri)+len(ref)+1), ref))
}

// Append appends the resolution of ref, which must be relative.
func (b *Base) Append(dst []byte, ref string) []byte {
	switch {
	case b.iri == "":
		return append(dst, ref...)
	case ref == "" || ref[0] == '#':
		return append(append(dst, b.iri...), ref...)
	case ref[0] == '?':
		return append(append(dst, b.iri[:b.query]...), ref...)
	}
	if root := authorityEnd(ref, 0); root > 0 {
		dst, ref = append(append(dst, b.iri[:b.scheme]...), ref[:root]...), ref[root:]
		if !strings.HasPrefix(ref, "/") {
			return append(dst, ref...)
		}
	} else {
		dst = append(dst, b.iri[:b.root]...)
	}
	start, end := len(dst), indexAny(ref, 0, "?#")
	if ref[0] != '/' {
		path := b.iri[b.root:b.query]
		if path == "" && b.root > b.scheme {
			path = "/"
		}
		dst = append(dst, path[:strings.LastIndexByte(path, '/')+1]...)
	}
	dst = append(dst, ref[:end]...)
	dst = dst[:start+len(removeDots(dst[start:]))]
	return append(dst, ref[end:]...)
}

// removeDots removes the "." and ".." segments of a path, in place.
func removeDots(path []byte) []byte {
	if !bytes.Contains(path, []byte("/.")) && !bytes.HasPrefix(path, []byte(".")) {
		return path
	}
	out := path[:0]
	for in := string(path); in != ""; {
		end := indexAny(in, 1, "/")
		segment := in[:end]
		switch in = in[end:]; segment {
		case ".", "..":
			in = strings.TrimPrefix(in, "/")
		case "/..":
			out = out[:max(0, bytes.LastIndexByte(out, '/'))]
			fallthrough
		case "/.":
			if in == "" {
				in = "/"
			}
		default:
			out = append(out, segment...)
		}
	}
	return out
}

// authorityEnd returns the end of the "//authority" at s[i], or i if there is none.
func authorityEnd(s string, i int) int {
	if strings.HasPrefix(s[i:], "//") {
		return indexAny(s, i+2, "/?#")
	}
	return i
}

func indexAny(s string, from int, chars string) int {
	if i := strings.IndexAny(s[from:], chars); i >= 0 {
		return from + i
	}
	return len(s)
}

// WithBaseHint adds the remedy to an error about a relative IRI.
func WithBaseHint(err error) error {
	if errors.Is(err, lex.ErrRelative) {
		return fmt.Errorf("%w and no base IRI to resolve it against (give one with --base)", err)
	}
	return err
}
