package local

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/internal/pool"
)

// A source gives set the cells of one table, in ascending order of their keys.
type source func(set func(key, value []byte) error) error

// A layer is the paths of sorted files in stagingDir that do not overlap, so
// that Pebble ingests them in one step and reads them as if they were one.
type layer []string

// stagers is how many files of a layer are written at once. The one more than
// the cores works while another waits for the disk. They are not tasks of the
// pool, since a task's own write may cause a table to be rewritten.
func stagers() int { return min(pool.Size()+1, 8) }

// layerParts is into how many files a large table is divided, so that the
// stagers finish at about the same time.
func layerParts() int { return 4 * stagers() }

// stage writes a durable file for each of some sources that do not overlap.
func (s *store) stage(ctx context.Context, parts []source) (layer, error) {
	files := make(layer, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(stagers())
	for i, cells := range parts {
		files[i] = s.stagingPath("sst")
		group.Go(func() error { return s.writeSorted(ctx, files[i], cells) })
	}
	if err := group.Wait(); err != nil {
		s.discard(files...)
		return nil, err
	}
	return files, nil
}

func (s *store) writeSorted(ctx context.Context, path string, cells source) error {
	f, err := s.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	samples := new(sampler)
	options := s.engine.options.MakeWriterOptions(0, s.engine.TableFormat())
	options.BlockPropertyCollectors = []func() sstable.BlockPropertyCollector{func() sstable.BlockPropertyCollector { return samples }}
	w := sstable.NewWriter(writable{f, bufio.NewWriterSize(f, 256<<10)}, options)
	err = cells(func(key, value []byte) error {
		if samples.bytes == 0 && ctx.Err() != nil { // once for each sample
			return context.Cause(ctx)
		}
		samples.bytes += len(value)
		return w.Set(key, value)
	})
	return cmp.Or(err, w.Close())
}

func (s *store) stagingPath(extension string) string {
	return filepath.Join(s.dir, stagingDir, fmt.Sprintf("%06d.%s", s.staged.Add(1), extension))
}

// discard removes staged files that are still there. Opening the store removes
// any that this misses.
func (s *store) discard(paths ...string) {
	for _, path := range paths {
		_ = s.fs.Remove(path)
	}
}

// writable is the file that an sstable.Writer fills. Pebble's own makes a
// system call for every block.
type writable struct {
	file vfs.File
	buf  *bufio.Writer
}

func (w writable) Write(p []byte) error {
	_, err := w.buf.Write(p)
	return err
}

func (w writable) Finish() error { return cmp.Or(w.buf.Flush(), w.file.SyncData(), w.file.Close()) }

func (w writable) Abort() { _ = w.file.Close() }
