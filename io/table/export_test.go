package table

import (
	"context"
	"encoding/json"
	"errors"
)

// ReadWithSplits runs the splittable read as a runner would. Before a
// restriction starts and after each batch it asks split, and splits at that
// fraction unless it is negative. It returns the rows in the order of their
// restrictions, and the number of splits made.
func ReadWithSplits(ctx context.Context, url, table string, opts ReadOptions, split func() float64) (rows []Row, splits int, err error) {
	fn, err := newReadFn(url, table, opts)
	if err != nil {
		return nil, 0, err
	}
	whole, err := fn.CreateInitialRestriction(ctx, nil)
	for todo := fn.SplitRestriction(ctx, nil, whole); len(todo) > 0 && err == nil; {
		var s span // as it would arrive at another worker
		text, _ := json.Marshal(todo[0])
		if err := json.Unmarshal(text, &s); err != nil {
			return nil, 0, err
		}
		todo = todo[1:]
		t := fn.CreateTracker(s)
		trySplit := func() {
			if fraction := split(); fraction >= 0 {
				if _, residual, _ := t.TrySplit(fraction); residual != nil {
					todo = append([]span{residual.(span)}, todo...)
					splits++
				}
			}
		}
		trySplit()
		err = fn.ProcessElement(ctx, t, nil, func(b *Batch) {
			for r := range b.Len() {
				rows = append(rows, b.Row(r))
			}
			trySplit()
		})
		if _, left := t.GetProgress(); err == nil && (!t.IsDone() || left != 0) {
			err = errors.New("a restriction was left unfinished")
		}
	}
	return rows, splits, err
}

// Empty drops the batch's rows, and keeps its memory.
func (b *Batch) Empty() { b.truncate(0) }
