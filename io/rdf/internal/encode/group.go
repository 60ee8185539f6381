package encode

import (
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/rdf/term"
)

const (
	// groupSize is large because each chunk of Turtle repeats its prefixes.
	groupSize = 1 << 20
	// maxGroupSize is where a run of statements about one subject is cut after all.
	maxGroupSize = 4 << 20
)

// A Grouper joins and cuts a sequence of batches so that each ends where the
// subject changes, and a writer can group all that is said about one in a row.
type Grouper struct {
	pending term.Batch
	lastAdd int // where in pending the latest batch begins
}

// Add copies the next batch. It may return one that is ready; otherwise the
// result is empty.
func (g *Grouper) Add(b term.Batch) (ready term.Batch) {
	if g.pending.Size() >= groupSize {
		var last Quad
		for i := g.lastAdd; i < g.pending.Size(); {
			i = last.next(g.pending.Data, i)
		}
		var head term.Batch
		head, b = cutAfterRun(b, &last)
		g.append(head)
		if b.Count > 0 || g.pending.Size() >= maxGroupSize {
			ready = g.Take()
			g.pending.Data = spare.Get(groupSize + groupSize/2)
		}
	}
	g.append(b)
	return ready
}

// cutAfterRun cuts b before its first statement that does not continue last.
func cutAfterRun(b term.Batch, last *Quad) (head, rest term.Batch) {
	var q Quad
	size, count := 0, 0
	for ; size < b.Size(); count++ {
		end := q.next(b.Data, size)
		if !q.Continues(last) {
			break
		}
		size = end
	}
	lines := min(count, len(b.Lines))
	head, rest = b, b
	head.Data, head.Count, head.Lines = b.Data[:size], count, b.Lines[:lines]
	rest.Data, rest.Count, rest.Lines, rest.Sources = b.Data[size:], b.Count-count, b.Lines[lines:], nil
	for _, source := range b.Sources {
		if source.End -= count; source.End > 0 {
			rest.Sources = append(rest.Sources, source)
		}
	}
	return head, rest
}

// Take returns whatever is held back.
func (g *Grouper) Take() (rest term.Batch) {
	rest, *g = g.pending, Grouper{}
	return rest
}

func (g *Grouper) append(b term.Batch) {
	if b.Count > 0 {
		g.lastAdd = g.pending.Size()
		g.pending.Extend(b)
	}
}
