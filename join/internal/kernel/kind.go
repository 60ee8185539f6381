package kernel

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
