package rya

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

// A preparation is what a job must change in the store before its first write. It
// is worked out when the pipeline is built and applied when it runs, so a job that
// is only drawn, or is refused, changes nothing.
type preparation struct {
	// Instance is the instance as the job expects it.
	Instance instance
	// Added are its indexes that are new, or have new settings.
	Added []Index
}

// addIndex plans an index. It is complete if there is nothing stored for it to lack.
func (p *preparation) addIndex(x Index, complete bool) {
	p.Added = append(p.Added, x)
	if old := p.Instance.index(x.Kind); old != nil {
		*old = indexState{x, complete}
	} else {
		p.Instance.Indexes = append(p.Instance.Indexes, indexState{x, complete})
	}
}

// apply brings the record and the tables up to date. It is safe to repeat, and to
// call from many workers at once.
func (p *preparation) apply(ctx context.Context, store *table.Store) error {
	now := p.Instance
	err := now.read(ctx, store)
	if errors.Is(err, table.ErrNotFound) {
		if err = p.Instance.create(ctx, store); err == nil {
			err = now.read(ctx, store)
		}
	}
	if err != nil {
		return err
	}
	if now.Hashed != p.Instance.Hashed {
		return fmt.Errorf("another load has created the Rya instance %s with the other choice of hash prefixes: run this one again", now.Prefix)
	}
	for _, x := range p.Added {
		if !now.has(x) {
			if err := store.Apply(ctx, now.indexChange(indexState{Index: x})); err != nil {
				return err
			}
		}
	}
	return p.Instance.ensureTables(ctx, store)
}

// ensure is apply for a worker, where it is most often done already.
func (p *preparation) ensure(ctx context.Context) error {
	return table.With(ctx, p.Instance.Store, func(store *table.Store) error {
		names, err := store.Tables(ctx)
		if err != nil {
			return err
		}
		now, all := p.Instance, p.Instance.everything()
		if now.read(ctx, store) != nil || now.Hashed != p.Instance.Hashed ||
			slices.ContainsFunc(p.Added, func(x Index) bool { return !now.has(x) }) ||
			slices.ContainsFunc(all.tables(), func(t cell.Table) bool { return !slices.Contains(names, now.name(t)) }) {
			return p.apply(ctx, store)
		}
		return nil
	})
}
