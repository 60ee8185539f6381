package local

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sheaf/sheaf/io/table"
)

// footprint is what a table takes on disk.
type footprint struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	depth int   // the most files that overlap at one key, which a read must merge
}

const (
	// bytesPerExtraFile lets a large table gather more small files before they
	// justify rewriting it.
	bytesPerExtraFile = 8 << 20
	// maxDepth bounds what many jobs in a row can add to the cost of a read. It
	// applies when the store closes: any sooner, and one job of many commits
	// would take time that grows with the square of its size.
	maxDepth = 64
	anyDepth = math.MaxInt
)

// outgrows reports whether a table that had the settled footprint is worth
// rewriting. Growth by a factor keeps the total cost linear in what is written.
func (f footprint) outgrows(settled footprint) bool {
	return f.Files > 2*settled.Files+32+int(settled.Bytes/bytesPerExtraFile) || f.Bytes > settled.Bytes*5/2+int64(smallWrite/2)
}

func (s *store) footprint(t tableInfo) (f footprint, err error) {
	levels, err := s.engine.SSTables(pebble.WithKeyRangeFilter(t.ID.start(), t.ID.end()))
	var starts, ends [][]byte
	for _, file := range slices.Concat(levels...) {
		f.Files++
		f.Bytes += int64(file.Size)
		starts, ends = append(starts, file.Smallest.UserKey), append(ends, file.Largest.UserKey)
	}
	slices.SortFunc(starts, bytes.Compare)
	slices.SortFunc(ends, bytes.Compare)
	for i, start := range starts {
		ended, _ := slices.BinarySearchFunc(ends, start, bytes.Compare)
		f.depth = max(f.depth, i+1-ended)
	}
	return f, err
}

// noLoad tells tidy that no bulk write has just committed.
const noLoad = math.MaxInt64

// tidy takes the place of Pebble's compactions, which know nothing of versions
// and TTLs and would rewrite every bulk load behind the next command's back.
// It rewrites a table that has grown enough to hold much garbage, or whose files
// are too many or overlap more than depth. beforeLoad is its size before a bulk
// write that has just committed.
//
// The table is whole whether or not this succeeds, so a failure, such as a
// lack of space for the second copy, only puts it off. The caller holds s.mu.
func (s *store) tidy(ctx context.Context, name string, beforeLoad int64, depth int) {
	s.touched[name] = 0
	t, err := s.table(name)
	if err != nil {
		return
	}
	now, err := s.footprint(t)
	if err != nil || now.depth <= depth && !now.outgrows(t.Settled) {
		return
	}
	if mostlyNew := beforeLoad <= now.Bytes/3; !mostlyNew || now.depth > depth {
		if s.rewrite(ctx, name, t) != nil {
			delete(s.touched, name) // or closing would try again, even after Ctrl-C
			return
		}
		if now, err = s.footprint(t); err != nil {
			return
		}
	}
	t.Settled = now
	_ = s.publish(func(c *catalog) { c.Tables[name] = t })
}

// rewrite atomically replaces a table's files with a layer that holds only the
// live cells of t's families. The caller holds s.mu.
func (s *store) rewrite(ctx context.Context, name string, t tableInfo) error {
	samples, err := s.SampleKeys(ctx, name)
	if err != nil {
		return err
	}
	const minPart = 16 // samples
	var parts []source
	var from []byte
	n := max(1, min(layerParts(), len(samples)/minPart))
	for i := range n {
		to := samples[(i+1)*len(samples)/n-1].Key // the last is empty, for the table's end
		parts, from = append(parts, s.live(ctx, name, t, table.Range{Start: from, End: to})), to
	}
	files, err := s.stage(ctx, parts)
	if err != nil {
		return err
	}
	defer s.discard(files...)
	return s.engine.guard(func() error {
		_, err := s.engine.IngestAndExcise(ctx, files, nil, nil, t.span())
		return err
	})
}

// live returns the cells of t's families in some rows that a read would return.
func (s *store) live(ctx context.Context, name string, t tableInfo, rows table.Range) source {
	q := table.Query{Ranges: []table.Range{rows}}
	for family := range t.Families {
		q.Columns = append(q.Columns, table.Column{Family: family})
	}
	return func(set func(key, value []byte) error) error {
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
	}
}
