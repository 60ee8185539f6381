package bigtable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	bt "cloud.google.com/go/bigtable"
	"github.com/googleapis/gax-go/v2"

	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/internal/match"
)

// maxRangeBytes keeps a read request, with its filter, under the service's 512 KB.
const maxRangeBytes = 400 << 10

func (s *store) Scan(ctx context.Context, schema table.Schema, q table.Query, yield func(*table.Batch) bool) error {
	now := time.Now()
	filter, matcher := rowFilter(schema, q, now), match.New(schema, q, now)
	b, more := table.NewBatch(), true
	for ranges := q.Ranges; len(ranges) > 0; {
		n := 0
		for size := 0; n < len(ranges) && size < maxRangeBytes; n++ {
			size += len(ranges[n].Start) + len(ranges[n].End) + 16
		}
		request := ranges[:n]
		ranges = ranges[n:]
		err := s.readRows(ctx, schema.Name, request, filter, func(row bt.Row) bool {
			if addRow(b, row, schema, matcher); b.Size() >= table.BatchSize {
				full := b
				b = full.Successor()
				more = yield(full)
			}
			return more
		})
		if err != nil || !more {
			return err
		}
	}
	if b.Len() > 0 {
		yield(b)
	}
	return nil
}

// rowsAfter returns the part of ranges that lies after the row last.
func rowsAfter(ranges []table.Range, last string) (rows bt.RowRangeList) {
	rest := table.Range{Start: table.After([]byte(last))}
	for _, r := range ranges {
		switch r = r.Intersect(rest); {
		case len(r.End) == 0:
			rows = append(rows, bt.InfiniteRange(string(r.Start)))
		case !r.Empty():
			rows = append(rows, bt.NewRange(string(r.Start), string(r.End)))
		}
	}
	return rows
}

// addRow adds the cells that m selects. The server has nearly done that, but
// it repeats a cell that two Columns select, and leaves families unordered.
func addRow(b *table.Batch, row bt.Row, schema table.Schema, m *match.Matcher) {
	m.Row()
	started := false
	for _, f := range schema.Families {
		items := row[f.Name]
		if len(items) == 0 {
			continue
		}
		if !slices.IsSortedFunc(items, compareItems) {
			slices.SortFunc(items, compareItems)
		}
		m.Family(bytesOf(f.Name))
		for i, item := range items {
			qualifier := bytesOf(item.Column[len(f.Name)+1:])
			if i == 0 || item.Column != items[i-1].Column {
				m.Column(qualifier)
			} else if item.Timestamp == items[i-1].Timestamp {
				continue
			}
			timestamp := int64(item.Timestamp) / 1000
			switch m.Cell(timestamp) {
			case match.TooNew, match.NextColumn:
				continue
			case match.Strip:
				item.Value = nil
			}
			if !started {
				b.AddRow(bytesOf(item.Row))
				started = true
			}
			b.AddCell(f.Name, qualifier, timestamp, item.Value)
		}
	}
}

// compareItems is table order, with a cell that has its value before a stripped copy.
func compareItems(a, b bt.ReadItem) int {
	return cmp.Or(strings.Compare(a.Column, b.Column), cmp.Compare(b.Timestamp, a.Timestamp), cmp.Compare(len(b.Value), len(a.Value)))
}

// bytesOf views s as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// readRows streams rows to f. The client resumes a stream that was cut between
// rows; this also resumes one that was cut within a row or throttled, and gives
// up on one that stays silent.
func (s *store) readRows(ctx context.Context, name string, ranges []table.Range, filter bt.Filter, f func(bt.Row) bool) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tbl := s.data.Open(name)
	var activity atomic.Int64 // odd while f runs
	go s.watch(ctx, tbl, &activity, stop)
	var last string
	pause, progress := s.backoff(), time.Now()
	for rows := rowsAfter(ranges, last); len(rows) > 0; rows = rowsAfter(ranges, last) {
		before := last
		err := tbl.ReadRows(ctx, rows, func(row bt.Row) bool {
			activity.Add(1)
			defer activity.Add(1)
			last = row.Key()
			return f(row)
		}, bt.RowFilter(filter))
		if last != before {
			pause, progress = s.backoff(), time.Now()
		}
		if !throttled(err) && !cutInRow(err) || time.Since(progress) > s.timeout || gax.Sleep(ctx, pause.Pause()) != nil {
			return s.explain(ctx, err)
		}
	}
	return nil
}

// cutInRow recognizes the client's error, which has no type or code, for a
// response that ends within a row.
func cutInRow(err error) bool {
	return err != nil && strings.Contains(err.Error(), "invalid state for end of stream")
}

// silentTimeouts is how many timeouts a read may last without a row while the
// table answers other requests. A selective filter can be silent for minutes.
const silentTimeouts = 30

// watch stops a read that has gone silent, unless the table still answers.
func (s *store) watch(ctx context.Context, tbl *bt.Table, activity *atomic.Int64, stop context.CancelCauseFunc) {
	seen, since := int64(0), time.Now()
	for gax.Sleep(ctx, s.timeout/8) == nil {
		if n := activity.Load(); n != seen || n%2 == 1 {
			seen, since = n, time.Now()
			continue
		}
		if silence := silentTimeouts * s.timeout; time.Since(since) > silence {
			stop(fmt.Errorf("no row from Bigtable within %v", silence))
			return
		}
		err := s.call(ctx, func(ctx context.Context) error {
			_, err := tbl.ReadRow(ctx, "\x00", bt.RowFilter(bt.BlockAllFilter()))
			return err
		})
		if err != nil && activity.Load() == seen {
			stop(err)
		}
	}
}
