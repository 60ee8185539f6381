package kiji

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/table"
)

// An import that fails may have stored some cells. Under a new timestamp, a
// second run would double them, and the doubles would push real versions past
// max_versions. So the instance keeps a record of the import until it is
// complete, and a second run takes its timestamp from there.

func init() { travel.Register[endImportFn]() }

// rerunWindow is how long a failed import's timestamp stays fit for new cells.
const rerunWindow = 24 * time.Hour

// stamp sets the job's record: that of the import which it repeats, if any.
func (im *importer) stamp(c *codec, inputs []files.File, at time.Time) error {
	settings, digest := *im, sha256.New()
	settings.Table = tableRef{}
	if err := json.NewEncoder(digest).Encode(settings); err != nil {
		return err
	}
	for _, file := range inputs {
		fmt.Fprintln(digest, file.ID())
	}
	im.Record = meta.Import{Inputs: fmt.Sprintf("%x", digest.Sum(nil)[:16]), Time: millisOrNow(at)}
	if !at.IsZero() {
		im.Record.Inputs = "" // no later job takes a time that was chosen
		return nil
	}
	window := rerunWindow
	for _, f := range c.instance.Physical(c.layout).Families {
		if f.TTL > 0 {
			window = min(window, f.TTL/10) // an old timestamp shortens a cell's life
		}
	}
	return c.instance.With(func(ctx context.Context, store *table.Store) error {
		last, err := c.instance.UnfinishedImport(ctx, store, c.ref.Table)
		if im.Repeats = last.Inputs == im.Record.Inputs && time.Since(time.UnixMilli(last.Time)) < window; im.Repeats {
			im.Record = last
		}
		return err
	})
}

func (im *importer) Describe(plan *job.Plan) {
	if im.Repeats {
		plan.Notes = append(plan.Notes, fmt.Sprintf("This repeats an unfinished import, and keeps its timestamp, %d.", im.Record.Time))
	}
}

// begunImport is the record that this process last stored for a table.
type begunImport struct {
	sync.Mutex
	record meta.Import
}

// beginImport stores the job's record, once for all of a process's splits.
func (c *codec) beginImport(record meta.Import) error {
	c.begun.Lock()
	defer c.begun.Unlock()
	if c.begun.record == record {
		return nil
	}
	err := c.instance.With(func(ctx context.Context, store *table.Store) error {
		return c.instance.BeginImport(ctx, store, c.ref.Table, record)
	})
	if err == nil {
		c.begun.record = record
	}
	return err
}

// endImportFn deletes the job's record, once every cell is durable.
type endImportFn struct {
	Table  tableRef
	Record meta.Import
}

func (fn *endImportFn) ProcessElement(ctx context.Context, _ int64) error {
	instance := &meta.Instance{Store: fn.Table.Store, Name: fn.Table.Instance}
	return job.Fail(ctx, instance.With(func(ctx context.Context, store *table.Store) error {
		return instance.EndImport(ctx, store, fn.Table.Table, fn.Record)
	}))
}
