package kernel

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
			for _, value := range side.values {
				v, err := p.Decode(source, value.in(side.blocks))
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
	for i, value := range side.values {
		if len(decoded) > 0 {
			p.tuple[level] = decoded[i]
		} else if p.tuple[level], err = p.Decode(source, value.in(side.blocks)); err != nil {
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
