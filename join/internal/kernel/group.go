package kernel

import "iter"

// Group is one key and its values.
type Group struct {
	Key   []byte
	Sides []Side // one for each source
}

// Side is one source's values for a key. They are in Buffer, if that is not
// nil, and otherwise where they lie in their blocks.
type Side struct {
	Buffer Buffer
	Len    int64
	// Elsewhere counts further values, which were joined in other places.
	Elsewhere int64

	blocks []Block
	values []span
}

// Reset empties the group.
func (g *Group) Reset(key []byte, sources int) {
	g.Key = key
	if len(g.Sides) != sources {
		g.Sides = make([]Side, sources)
	}
	clear(g.Sides)
}

// All yields the side's values, each valid until the next.
func (s *Side) All() iter.Seq2[[]byte, error] {
	if s.Buffer != nil {
		return s.Buffer.All()
	}
	return func(yield func([]byte, error) bool) {
		for _, v := range s.values {
			if !yield(v.in(s.blocks), nil) {
				return
			}
		}
	}
}
