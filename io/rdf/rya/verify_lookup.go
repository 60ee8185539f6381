package rya

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func init() { batch.RegisterMap[*inspector]() }

// An inspector is verification's second pass: it looks up the suspect cells of the
// statements in a part of a core table.
type inspector struct {
	Job verification

	scope   *filter
	decoder cell.Decoder
	encoder cell.Encoder
	wanted  lookup
}

func (n *inspector) Open(context.Context, *batch.Output[gapBatch]) (err error) {
	n.scope, err = n.Job.scope()
	return err
}

func (n *inspector) Map(ctx context.Context, task inspection, out *batch.Output[gapBatch]) error {
	return table.With(ctx, n.Job.Instance.Store, func(store *table.Store) error {
		name := n.Job.Instance.name(cell.Table(task.Table))
		return scanRanges(ctx, store, name, []table.Range{{Start: task.Start, End: task.End}}, func(b *table.Batch) error {
			defer b.Release()
			gaps, err := n.inspect(ctx, &task, b)
			if err != nil || len(gaps.Tables) == 0 {
				return err
			}
			return out.Emit(gaps)
		})
	})
}

func (n *inspector) inspect(ctx context.Context, task *inspection, b *table.Batch) (gapBatch, error) {
	own, all := cell.Table(task.Table), n.Job.Instance.everything()
	var doubtful term.Batch
	var s term.Statement
	for c := range eachCell(own, b) {
		// The first core table that has a statement answers for it. A cell that spo
		// lacks is itself suspect in the others, and then all its fellows are.
		if own != cell.SPO && !task.suspects(c) || n.scope.hides(c) {
			continue
		}
		isData, err := n.decoder.Decode(c, all.Hashed, &s)
		before := n.wanted.count
		if isData {
			err = all.cells(&n.encoder, &s, func(c *cell.Cell) {
				if c.Table != own && (own != cell.SPO || task.suspects(c)) {
					n.wanted.add(c, doubtful.Count)
				}
			})
		}
		if err != nil {
			return gapBatch{}, fmt.Errorf("table %s: %w", n.Job.Instance.name(own), err)
		}
		if n.wanted.count > before {
			doubtful.Append(&s)
		}
	}
	lacking := make([]tableSet, doubtful.Count)
	if err := n.wanted.missing(ctx, &n.Job, func(t cell.Table, i int) { lacking[i] |= 1 << t }); err != nil {
		return gapBatch{}, err
	}
	var gaps gapBatch
	var statements term.Batch
	earlier := tableSet(1)<<own - 1
	for i, s := range doubtful.All() {
		if lacking[i] != 0 && lacking[i]&earlier == earlier {
			statements.Append(s)
			gaps.Tables = append(gaps.Tables, lacking[i])
		}
	}
	gaps.Data = statements.Data
	return gaps, nil
}

// A lookup gathers cells, to ask the store for all of them at once.
type lookup struct {
	rows   [cell.NumTables][]table.Range
	wanted [cell.NumTables][]wantedCell
	count  int
}

type wantedCell struct {
	hash  uint64
	owner int
}

// add asks for a cell on behalf of an owner.
func (l *lookup) add(c *cell.Cell, owner int) {
	end := table.After(c.Row)
	l.rows[c.Table] = append(l.rows[c.Table], table.Range{Start: end[:len(c.Row)], End: end})
	l.wanted[c.Table] = append(l.wanted[c.Table], wantedCell{cellHash(c), owner})
	l.count++
}

// missing reports the owners of the cells that do not exist, and empties the lookup.
func (l *lookup) missing(ctx context.Context, v *verification, report func(t cell.Table, owner int)) error {
	if l.count == 0 {
		return nil
	}
	defer func() { *l = lookup{} }()
	return table.With(ctx, v.Instance.Store, func(store *table.Store) error {
		for t := range cell.NumTables {
			if !v.has(t) {
				l.rows[t] = nil
			}
			found := make(map[uint64]bool, len(l.wanted[t]))
			err := scanRanges(ctx, store, v.Instance.name(t), l.rows[t], func(b *table.Batch) error {
				defer b.Release()
				for c := range eachCell(t, b) {
					found[cellHash(c)] = true
				}
				return nil
			})
			if err != nil {
				return err
			}
			for _, c := range l.wanted[t] {
				if !found[c.hash] {
					report(t, c.owner)
				}
			}
		}
		return nil
	})
}
