package encode

import (
	"slices"

	"github.com/sheaf/sheaf/io/rdf/term"
)

const (
	// groupSize is large because each chunk of Turtle repeats its prefixes.
	groupSize = 1 << 20
	// maxGroupSize is where a run of statements about one subject is cut after all.
	maxGroupSize = 4 << 20
	maxPrefixes  = 1024
)

// A Grouper joins and cuts a sequence of batches so that each ends where the
// subject changes, and a writer can group all that is said about one in a row.
type Grouper struct {
	pending term.Batch
	lastAdd int // where in pending the latest batch begins
}

// Add takes the next batch. It may return one that is ready; otherwise the
// result is empty.
func (g *Grouper) Add(b term.Batch) (ready term.Batch) {
	if g.pending.Size() >= groupSize {
		var last, q Quad
		for i := g.lastAdd; i < g.pending.Size(); {
			i = last.next(g.pending.Data, i)
		}
		head := term.Batch{File: b.File, Prefixes: b.Prefixes}
		for head.Size() < b.Size() {
			end := q.next(b.Data, head.Size())
			if !q.Continues(&last) {
				break
			}
			head.Data, head.Count = b.Data[:end], head.Count+1
		}
		head.Lines = b.Lines[:min(head.Count, len(b.Lines))]
		g.append(head)
		b.Data, b.Count, b.Lines = b.Data[head.Size():], b.Count-head.Count, b.Lines[len(head.Lines):]
		if b.Count > 0 || g.pending.Size() >= maxGroupSize {
			ready = g.Take()
			g.pending.Grow(groupSize + groupSize/2)
		}
	}
	g.append(b)
	return ready
}

// Take returns whatever is held back.
func (g *Grouper) Take() (rest term.Batch) {
	rest, *g = g.pending, Grouper{}
	return rest
}

func (g *Grouper) append(b term.Batch) {
	p := &g.pending
	switch {
	case b.Count == 0:
		return
	case p.Count == 0 || p.File == b.File && len(p.Lines) == p.Count:
		p.File, p.Lines = b.File, append(p.Lines, b.Lines...)
	case p.File != b.File:
		p.File, p.Lines = "", nil
	}
	g.lastAdd = p.Size()
	p.Data, p.Count = append(p.Data, b.Data...), p.Count+b.Count
	for _, prefix := range b.Prefixes {
		if len(p.Prefixes) < maxPrefixes && !slices.Contains(p.Prefixes, prefix) {
			p.Prefixes = append(p.Prefixes, prefix)
		}
	}
}
