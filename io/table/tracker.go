package table

import (
	"sort"
	"sync"
)

// tracker is Beam's restriction tracker for a span. Reading has no effects, so
// the DoFn reads ahead freely and claims each batch just before it emits it.
type tracker struct {
	mu   sync.Mutex
	span span
	next []byte // the keys before it are claimed
	done bool
}

func newTracker(s span) *tracker { return &tracker{span: s, next: s.Rows.Start, done: s.Rows.Empty()} }

// TryClaim claims the rows of a *Batch. If the span has been split and some
// lie beyond it, it drops those from the batch and returns false: the rest of
// the batch is the last to emit. A nil position claims all that is left.
func (t *tracker) TryClaim(position any) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	b, _ := position.(*Batch)
	if b == nil {
		t.done = true
		return false
	}
	n := sort.Search(b.Len(), func(r int) bool { return !t.span.Rows.endsAfter(b.Key(r)) })
	t.done = t.done || n < b.Len()
	if b.truncate(n); n > 0 {
		t.next = After(b.Key(n - 1))
	}
	return !t.done
}

// TrySplit gives away what follows the given fraction of the unclaimed rows.
func (t *tracker) TrySplit(fraction float64) (primary, residual any, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished() || fraction >= 1 {
		return t.span, nil, nil
	}
	_, unclaimed := t.span.splitAt(t.next)
	kept, given := t.span.splitAt(unclaimed.keyAt(fraction))
	t.span = kept
	return kept, given, nil
}

// GetProgress returns the estimated bytes claimed and left.
func (t *tracker) GetProgress() (done, remaining float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished() {
		return float64(t.span.bytes()) + 1, 0
	}
	claimed, unclaimed := t.span.splitAt(t.next)
	return float64(claimed.bytes()), float64(unclaimed.bytes()) + 1
}

func (t *tracker) finished() bool { return t.done || !t.span.Rows.endsAfter(t.next) }

// IsDone reports whether every row of the span is claimed.
func (t *tracker) IsDone() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.finished()
}

// GetRestriction returns the span.
func (t *tracker) GetRestriction() any { return t.current() }

func (t *tracker) current() span {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.span
}

// GetError returns nil: no claim is an error.
func (*tracker) GetError() error { return nil }

// IsBounded returns true.
func (*tracker) IsBounded() bool { return true }
