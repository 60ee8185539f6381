package kernel

import "iter"

// Group is one key and its values.
type Group struct {
	Key   []byte
	Sides []Side // one for each source
}

// Side is one source's values for a key. They are in Buffer, if that is not
// nil, and otherwise in Values.
type Side struct {
	Values [][]byte
	Buffer Buffer
	Len    int64
	// Elsewhere counts further values, which were joined in other places.
	Elsewhere int64
}

// Reset empties the group.
func (g *Group) Reset(key []byte, sources int) {
	g.Key = key
	if len(g.Sides) != sources {
		g.Sides = make([]Side, sources)
	}
	for i := range g.Sides {
		s := &g.Sides[i]
		s.Values, s.Len, s.Elsewhere = s.Values[:0], 0, 0
		if s.Buffer != nil {
			s.Buffer = nil
		}
	}
}

// All yields the side's values, each valid until the next.
func (s *Side) All() iter.Seq2[[]byte, error] {
	if s.Buffer != nil {
		return s.Buffer.All()
	}
	return func(yield func([]byte, error) bool) {
		for _, v := range s.Values {
			if !yield(v, nil) {
				return
			}
		}
	}
}

// Kind says which keys a join keeps.
type Kind int

// The kinds of join, for any number of sources.
const (
	Inner Kind = iota // keys that every source has
	Left              // keys that the first source has
	Right             // keys that the last source has
	Full              // all keys
	Semi              // the first source's rows, if every other source has the key
	Anti              // the first source's rows, if no other source has the key
)

// Filters reports whether the kind takes values from the first source only.
func (k Kind) Filters() bool { return k == Semi || k == Anti }

// Select appends the sources whose cross product is the result for g. It
// appends none if the key is not kept.
func (k Kind) Select(dst []int, g *Group) []int {
	start := len(dst)
	for i := range g.Sides {
		if g.Sides[i].Len > 0 {
			dst = append(dst, i)
		}
	}
	present, keep := len(dst)-start, true
	switch k {
	case Inner, Semi:
		keep = present == len(g.Sides)
	case Left:
		keep = g.Sides[0].Len > 0
	case Right:
		keep = g.Sides[len(g.Sides)-1].Len > 0
	case Anti:
		keep = present == 1 && g.Sides[0].Len > 0
	case Full:
	}
	switch {
	case !keep:
		return dst[:start]
	case k.Filters():
		return dst[:start+1]
	}
	return dst
}

// Product walks cross products. Values in memory are decoded once for each
// group, not once for each tuple.
type Product[T any] struct {
	// Decode turns a source's value into a T.
	Decode func(source int, value []byte) (T, error)
	// Visit receives each tuple: tuple[i] is from sources[i].
	Visit func(tuple []T) error

	tuple   []T
	decoded [][]T
}

// Run visits the product of the given sources of g, the last varying fastest.
func (p *Product[T]) Run(g *Group, sources []int) error {
	for len(p.decoded) < len(sources) {
		p.decoded, p.tuple = append(p.decoded, nil), append(p.tuple, *new(T))
	}
	repeats := false // whether an outer source makes us pass over this one again
	for level, source := range sources {
		side, decoded := &g.Sides[source], p.decoded[level][:0]
		if repeats {
			for _, value := range side.Values {
				v, err := p.Decode(source, value)
				if err != nil {
					return err
				}
				decoded = append(decoded, v)
			}
		}
		p.decoded[level], repeats = decoded, repeats || side.Len > 1
	}
	return p.walk(g, sources, 0)
}

func (p *Product[T]) walk(g *Group, sources []int, level int) (err error) {
	source := sources[level]
	side, decoded := &g.Sides[source], p.decoded[level]
	if side.Buffer != nil {
		return p.walkBuffer(g, sources, level)
	}
	for i, value := range side.Values {
		if len(decoded) > 0 {
			p.tuple[level] = decoded[i]
		} else if p.tuple[level], err = p.Decode(source, value); err != nil {
			return err
		}
		if level == len(sources)-1 {
			err = p.Visit(p.tuple[:level+1])
		} else {
			err = p.walk(g, sources, level+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// walkBuffer is apart from walk so that its loop's closure costs walk nothing.
func (p *Product[T]) walkBuffer(g *Group, sources []int, level int) error {
	for value, err := range g.Sides[sources[level]].Buffer.All() {
		if err == nil {
			p.tuple[level], err = p.Decode(sources[level], value)
		}
		if err == nil && level == len(sources)-1 {
			err = p.Visit(p.tuple[:level+1])
		} else if err == nil {
			err = p.walk(g, sources, level+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
