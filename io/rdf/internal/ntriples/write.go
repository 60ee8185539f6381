package ntriples

import (
	"slices"

	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

var places = [...]lex.Place{lex.Subject, lex.Predicate, lex.Object, lex.Graph}

// Append appends a batch as lines of N-Triples or N-Quads.
func Append(dst []byte, batch term.Batch, quads bool, c *encode.Config) ([]byte, error) {
	b := batch.Data
	dst = slices.Grow(dst, len(b)+len(b)/64+8*batch.Count)
	for n, i := 0, 0; i < len(b); n++ {
		start := i
		for _, place := range &places {
			tag := b[i]
			if place == lex.Graph {
				if tag == wire.None {
					i++
					break
				} else if !quads {
					return dst, encode.Refuse(batch, n, start, encode.ErrGraph)
				}
			}
			if tag == wire.IRI|wire.Verbatim {
				var iri []byte
				iri, i = wire.Text(b, i+1)
				dst = append(append(append(dst, '<'), iri...), '>', ' ')
				continue
			}
			if tag&wire.Checked == 0 {
				if _, err := lex.Check(b, i, place); err != nil {
					return dst, encode.Refuse(batch, n, start, err)
				}
			}
			dst, i = lex.AppendTerm(dst, b, i, c.Canonical)
			dst = append(dst, ' ')
		}
		dst, i = append(dst, '.', '\n'), wire.SkipMeta(b, i)
	}
	return dst, nil
}
