package table

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// unfinished has a row for each table that is being copied into its store.
var unfinished = Schema{Name: "sheaf.unfinished-copies", Families: []Family{{Name: "v1", MaxVersions: 1}}}

type copyPlan struct {
	From, To string
	Tables   []Schema
}

// origin names the source in the destination, without its settings.
func (p copyPlan) origin() []byte {
	if IsLocal(p.From) {
		return []byte(p.From)
	}
	instance, _, _ := strings.Cut(p.From, "?")
	return []byte(instance)
}

func planCopy(ctx context.Context, source, dest *Store, opts CopyOptions) (copyPlan, error) {
	plan := copyPlan{From: source.URL(), To: dest.URL()}
	if plan.From == plan.To {
		return plan, fmt.Errorf("%s is both the source and the destination", plan.From)
	}
	names, err := matchTables(ctx, source, opts.Tables)
	if err != nil {
		return plan, err
	}
	existing, err := dest.Tables(ctx)
	if err != nil {
		return plan, err
	}
	for _, name := range names {
		schema, err := source.Schema(ctx, name)
		if err != nil {
			return plan, err
		}
		plan.Tables = append(plan.Tables, schema)
		if !slices.Contains(existing, name) {
			continue
		}
		merge := opts.Merge
		if !merge && slices.Contains(existing, unfinished.Name) {
			mark, err := dest.Get(ctx, unfinished.Name, []byte(name))
			if err != nil {
				return plan, err
			}
			merge = len(mark.Cells) > 0 && bytes.Equal(mark.Cells[0].Value, plan.origin())
		}
		if err := checkDestination(ctx, dest, schema, merge); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func matchTables(ctx context.Context, store *Store, patterns []string) ([]string, error) {
	all, err := store.Tables(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(name string) bool { return name == unfinished.Name })
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var names []string
	for _, pattern := range patterns {
		before := len(names)
		for _, name := range all {
			if ok, err := path.Match(pattern, name); err != nil {
				return nil, fmt.Errorf("%q: %w", pattern, err)
			} else if ok {
				names = append(names, name)
			}
		}
		if len(names) == before {
			return nil, fmt.Errorf("table %q %w in %s (tables: %s)", pattern, ErrNotFound, store.URL(), list(all))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// checkDestination reports why an existing table cannot take a copy.
func checkDestination(ctx context.Context, dest *Store, want Schema, merge bool) error {
	have, err := dest.Schema(ctx, want.Name)
	if err != nil {
		return err
	}
	for _, f := range want.Families {
		if g, err := have.Family(f.Name); err == nil && g != f {
			return fmt.Errorf("family %s of table %s has another max versions or TTL in %s, so the copy would differ", f.Name, want.Name, dest.URL())
		}
	}
	if merge {
		return nil
	}
	if empty, err := dest.empty(ctx, want.Name); err != nil || empty {
		return err
	}
	return fmt.Errorf("table %s %w in %s and has cells", want.Name, ErrExists, dest.URL())
}

func (s *Store) empty(ctx context.Context, table string) (bool, error) {
	for _, err := range s.Scan(ctx, table, Query{Columns: []Column{{Limit: 1, StripValues: true}}}) {
		return false, err
	}
	return true, nil
}
