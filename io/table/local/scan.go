package local

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"rsc.io/binaryregexp"

	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/internal/match"
)

func (s *store) Scan(ctx context.Context, schema table.Schema, q table.Query, yield func(*table.Batch) bool) error {
	return s.read(ctx, schema, q, batching{bytes: table.BatchSize, wholeRows: true}, yield)
}

func (s *store) Page(ctx context.Context, schema table.Schema, q table.Query, size int, yield func(*table.Batch) bool) error {
	return s.read(ctx, schema, q, batching{cells: size}, yield)
}

// batching says when a batch is full: at so many bytes, or else cells.
type batching struct {
	bytes, cells int
	wholeRows    bool
}

func (c batching) full(b *table.Batch) bool {
	if c.bytes > 0 {
		return b.Size() >= c.bytes
	}
	return b.NumCells() >= c.cells
}

func (s *store) read(ctx context.Context, schema table.Schema, q table.Query, cut batching, yield func(*table.Batch) bool) (err error) {
	t, err := s.table(schema.Name)
	if err != nil {
		return err
	}
	now := time.Now()
	sc := scanner{
		id: t.ID, schema: schema, query: q, now: now, cut: cut, yield: yield,
		matcher: match.New(schema, q, now), batch: table.NewBatch(),
	}
	if q.RowRegex != "" {
		sc.rowRegex = match.Whole(q.RowRegex)
	}
	// One iterator serves every range, so they all see the same moment.
	if sc.cells, err = s.engine.NewIter(nil); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, sc.cells.Close()) }()
	if len(q.Where) > 0 {
		if sc.probe, err = sc.cells.Clone(pebble.CloneOptions{}); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, sc.probe.Close()) }()
	}
	for _, r := range q.Ranges {
		if more, err := sc.scan(ctx, r); !more {
			return err
		}
	}
	if sc.batch.Len() > 0 {
		yield(sc.batch)
	}
	return nil
}

// scanner turns Pebble's keys into batches.
type scanner struct {
	id     tableID
	schema table.Schema
	query  table.Query
	now    time.Time
	cut    batching
	yield  func(*table.Batch) bool

	cells    *pebble.Iterator
	probe    *pebble.Iterator // for the query's conditions
	rowRegex *binaryregexp.Regexp
	matcher  *match.Matcher
	batch    *table.Batch

	// The current column: its key prefix, where the prefixes of its row and
	// family end in that, and its parts.
	column            []byte
	rowEnd, familyEnd int
	row, qualifier    []byte
	family            string
	rowWanted         bool
	rowStart          int // the batch's Bytes before the row, or -1 while it has no cell there
}

const (
	// seekAfter is how many unwanted cells in a row cost about as much as a seek.
	seekAfter = 16
	// checkEvery is the number of cells between looks at the context.
	checkEvery = 4096
)

// scan reads one range, and reports whether to go on.
func (sc *scanner) scan(ctx context.Context, r table.Range) (bool, error) {
	end := sc.id.end()
	if len(r.End) > 0 {
		end = sc.id.appendRow(nil, r.End)
	}
	sc.cells.SetBounds(sc.id.appendRow(nil, r.Start), end)
	unwanted := 0
	for n, valid := 0, sc.cells.First(); valid; n++ {
		if n%checkEvery == 0 && ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		column, timestamp := cutTime(sc.cells.Key())
		if !bytes.Equal(column, sc.column) {
			if err := sc.enter(column); err != nil {
				return false, err
			}
		}
		verdict := match.NextColumn
		if sc.rowWanted {
			verdict = sc.matcher.Cell(timestamp)
		}
		switch verdict {
		case match.Keep, match.Strip:
			if more, err := sc.keep(timestamp, verdict); !more {
				return false, err
			}
			unwanted = 0
		case match.NextColumn:
			if unwanted++; unwanted == seekAfter {
				valid, unwanted = sc.cells.SeekGE(sc.nextWanted()), 0
				continue
			}
		}
		valid = sc.cells.Next()
	}
	err := sc.cells.Error()
	return err == nil, err
}

// enter makes column the current one.
func (sc *scanner) enter(column []byte) (err error) {
	same := func(n int) bool { return n > 0 && len(column) > n && bytes.Equal(column[:n], sc.column[:n]) }
	if !same(sc.familyEnd) {
		if !same(sc.rowEnd) {
			var rest []byte
			sc.row, rest = cutEscaped(sc.row[:0], column[idSize:])
			sc.rowEnd, sc.rowStart = len(column)-len(rest), -1
			sc.rowWanted, err = sc.wantsRow()
			sc.matcher.Row()
		}
		n := sc.rowEnd
		for column[n] != 0 {
			n++
		}
		sc.family, sc.familyEnd = sc.matcher.Family(column[sc.rowEnd:n]), n+1
	}
	sc.qualifier, _ = cutEscaped(sc.qualifier[:0], column[sc.familyEnd:])
	sc.matcher.Column(sc.qualifier)
	sc.column = append(sc.column[:0], column...)
	return err
}

func (sc *scanner) wantsRow() (bool, error) {
	q := &sc.query
	if sc.rowRegex != nil && !sc.rowRegex.Match(sc.row) || q.Sample > 0 && rand.Float64() >= q.Sample {
		return false, nil
	}
	for _, c := range q.Where {
		cell, found, err := newest(sc.probe, sc.id, sc.schema, sc.row, c.Family, c.Qualifier, sc.now)
		if err != nil || !c.Holds(found, cell.Value) {
			return false, err
		}
	}
	return true, nil
}

// keep adds the current cell to the batch, after handing on a full one.
func (sc *scanner) keep(timestamp int64, verdict match.Verdict) (more bool, err error) {
	if (sc.rowStart < 0 || !sc.cut.wholeRows) && sc.cut.full(sc.batch) {
		full := sc.batch
		if sc.batch, sc.rowStart = full.Successor(), -1; !sc.yield(full) {
			return false, nil
		}
	}
	if sc.rowStart < 0 {
		sc.rowStart = sc.batch.Bytes()
		sc.batch.AddRow(sc.row)
	}
	var value []byte
	if verdict == match.Keep {
		if value, err = sc.cells.ValueAndErr(); err != nil {
			return false, err
		}
	}
	sc.batch.AddCell(sc.family, sc.qualifier, timestamp, value)
	if sc.batch.Bytes()-sc.rowStart > table.MaxRowRead {
		return false, fmt.Errorf("reading more than %d MiB of a row at once is %w: ask for fewer cells, or for smaller pages", table.MaxRowRead>>20, table.ErrLimit)
	}
	return true, nil
}

// nextWanted returns a key after the current column, and not after the next
// cell that the query selects.
func (sc *scanner) nextWanted() []byte {
	if !sc.rowWanted {
		return past(sc.column[:sc.rowEnd])
	}
	family := sc.column[:sc.familyEnd:sc.familyEnd]
	if qualifier, ok := sc.matcher.Next(sc.qualifier); ok {
		return appendEscaped(family, qualifier)
	}
	return past(family)
}

// newest moves it to a column's newest cell, and reports whether there is one
// that has not expired. The value is valid until it moves again.
func newest(it *pebble.Iterator, id tableID, schema table.Schema, row []byte, family string, qualifier []byte, now time.Time) (table.Cell, bool, error) {
	column := id.appendColumn(nil, row, family, qualifier)
	if !it.SeekGE(column) || !bytes.HasPrefix(it.Key(), column) {
		return table.Cell{}, false, it.Error()
	}
	f, err := schema.Family(family)
	_, timestamp := cutTime(it.Key())
	if err != nil || timestamp < f.Oldest(now) {
		return table.Cell{}, false, err
	}
	value, err := it.ValueAndErr()
	return table.Cell{Timestamp: timestamp, Value: value}, err == nil, err
}
