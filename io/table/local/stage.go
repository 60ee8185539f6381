package local

import (
	"bufio"
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// stagedFile is a sorted file in stagingDir, ready for Pebble to ingest.
type stagedFile struct {
	path string
	size int64
}

// stage writes a durable file of the keys that fill sets, in ascending order.
func (s *store) stage(fill func(set func(key, value []byte) error) error) (stagedFile, error) {
	file := stagedFile{path: filepath.Join(s.dir, stagingDir, fmt.Sprintf("%06d.sst", s.staged.Add(1)))}
	f, err := s.fs.Create(file.path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return stagedFile{}, err
	}
	samples := new(sampler)
	options := s.engine.options.MakeWriterOptions(0, s.engine.TableFormat())
	options.BlockPropertyCollectors = []func() sstable.BlockPropertyCollector{func() sstable.BlockPropertyCollector { return samples }}
	w := sstable.NewWriter(writable{f, bufio.NewWriterSize(f, 256<<10)}, options)
	err = fill(func(key, value []byte) error {
		samples.bytes += len(value)
		return w.Set(key, value)
	})
	if err := cmp.Or(err, w.Close()); err != nil {
		s.discard(file)
		return stagedFile{}, err
	}
	meta, err := w.Metadata()
	if err != nil {
		return stagedFile{}, err
	}
	file.size = int64(meta.Size)
	return file, nil
}

// discard removes a staged file if it is still there. Opening the store
// removes any that this misses.
func (s *store) discard(file stagedFile) { _ = s.fs.Remove(file.path) }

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
