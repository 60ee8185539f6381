package local

import (
	"cmp"
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sheaf/sheaf/io/table"
)

// footprint is what a table takes on disk.
type footprint struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// bytesPerExtraFile lets a large table gather more small files before they
// justify rewriting it.
const bytesPerExtraFile = 8 << 20

// outgrows reports whether a table that had the settled footprint is worth
// rewriting. Growth by a factor keeps the total cost linear in what is written.
func (f footprint) outgrows(settled footprint) bool {
	return f.Files > 2*settled.Files+32+int(settled.Bytes/bytesPerExtraFile) || f.Bytes > settled.Bytes*5/2+int64(smallWrite/2)
}

func (s *store) footprint(t tableInfo) (f footprint, err error) {
	levels, err := s.engine.SSTables(pebble.WithKeyRangeFilter(t.ID.start(), t.ID.end()))
	for _, file := range slices.Concat(levels...) {
		f.Files++
		f.Bytes += int64(file.Size)
	}
	return f, err
}

// tidy takes the place of Pebble's compactions, which know nothing of versions
// and TTLs and would rewrite every bulk load behind the next command's back.
// It rewrites a table that has grown enough to hold much garbage or too many
// files. loaded is the size on disk of a bulk write that has just committed.
//
// The table is whole whether or not this succeeds, so a failure, such as a
// lack of space for the second copy, only puts it off. The caller holds s.mu.
func (s *store) tidy(ctx context.Context, name string, loaded int64) {
	delete(s.touched, name)
	t, err := s.table(name)
	if err != nil {
		return
	}
	now, err := s.footprint(t)
	if err != nil || !now.outgrows(t.Settled) {
		return
	}
	if mostlyNew := loaded >= now.Bytes*2/3; !mostlyNew {
		if s.rewrite(ctx, name, t) != nil {
			return
		}
		if now, err = s.footprint(t); err != nil {
			return
		}
	}
	t.Settled = now
	_ = s.publish(func(c *catalog) { c.Tables[name] = t })
}

// rewrite atomically replaces a table's files with one that holds only the
// live cells of t's families. The caller holds s.mu.
func (s *store) rewrite(ctx context.Context, name string, t tableInfo) error {
	q := table.Query{Ranges: []table.Range{{}}}
	for family := range t.Families {
		q.Columns = append(q.Columns, table.Column{Family: family})
	}
	file, err := s.stage(func(set func(key, value []byte) error) error {
		var key []byte
		var setErr error
		err := s.read(ctx, t.schema(name), q, batching{bytes: table.BatchSize}, func(b *table.Batch) bool {
			defer b.Release()
			for row, c := range b.All() {
				key = appendTime(t.ID.appendColumn(key[:0], row, c.Family, c.Qualifier), c.Timestamp)
				if setErr = set(key, c.Value); setErr != nil {
					return false
				}
			}
			return true
		})
		return cmp.Or(setErr, err)
	})
	if err != nil {
		return err
	}
	defer s.discard(file)
	return s.engine.guard(func() error {
		_, err := s.engine.IngestAndExcise(ctx, []string{file.path}, nil, nil, t.span())
		return err
	})
}
