package rya

import (
	"context"
	"errors"

	"github.com/sheaf/sheaf/io/table"
)

// Drop deletes the Rya instance with the given prefix, indexes included. It does
// nothing if there is none.
func Drop(ctx context.Context, store, prefix string) error {
	_, err := withInstance(store, prefix, func(_ context.Context, store *table.Store, in *instance) error {
		if err := in.read(ctx, store); err != nil {
			return ignoreMissing(err)
		}
		all := in.everything()
		for _, t := range all.tables() {
			if err := ignoreMissing(store.DeleteTable(ctx, in.name(t))); err != nil {
				return err
			}
		}
		// The record goes last, so that a Drop which was cut short can be repeated.
		return store.DeleteTable(ctx, in.Prefix+recordTable)
	})
	return err
}

func ignoreMissing(err error) error {
	if errors.Is(err, table.ErrNotFound) {
		return nil
	}
	return err
}
