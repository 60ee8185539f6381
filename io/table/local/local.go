// Package local is the embedded table store, for URLs of the form local:DIR.
// Import it for its effect:
//
//	import _ "github.com/sheaf/sheaf/io/table/local"
//
// It needs no set-up: the folder appears when the first table is created. One
// process at a time can have it open.
//
// # Stored format, version 1
//
//	DIR/sheaf-store.json  the format version, and each table's id and families
//	DIR/cells/            a Pebble database with one key for each cell
//	DIR/staging/          scratch files of bulk writes that have not committed
//
// A cell's value is stored as it is, under this key:
//
//	+----------+----------+--------+----+----------------+------------+
//	| table id | ESC(row) | family | 00 | ESC(qualifier) | ^timestamp |
//	+----------+----------+--------+----+----------------+------------+
//	  4 bytes                                              8 bytes
//
// Numbers are big-endian. ESC writes each 00 as 00 ff and ends with 00 01, so
// byte order is table order.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	table.Register("local", func(_ context.Context, url string) (table.Backend, error) {
		return open(strings.TrimPrefix(url, "local:"), vfs.Default)
	})
}

const (
	catalogFile = "sheaf-store.json"
	cellsDir    = "cells"
	stagingDir  = "staging"
)

// store implements table.Backend.
type store struct {
	dir string
	fs  vfs.FS

	// mu serializes changes. Reads do not take it.
	mu      sync.Mutex
	engine  *engine // nil until the store exists on disk; set before a table is published
	catalog atomic.Pointer[catalog]
	touched map[string]int // for each changed table, the bytes applied since it was last tidied

	// Bulk writers share these, so that many take no more memory than one.
	writers atomic.Int64
	runs    chan *run    // one for each run that may be sorted now
	staged  atomic.Int64 // numbers the files in stagingDir
}

func open(dir string, files vfs.FS) (*store, error) {
	s := &store{dir: dir, fs: files, touched: map[string]int{}, runs: make(chan *run, min(pool.Size(), maxSorting))}
	for range cap(s.runs) {
		s.runs <- new(run)
	}
	s.catalog.Store(&catalog{Format: formatVersion})
	// This refuses a newer format before Pebble touches it.
	c, err := readCatalog(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return s, checkUnused(dir)
	}
	if err != nil {
		return nil, err
	}
	s.catalog.Store(c)
	return s, s.attach()
}

// checkUnused reports why a folder without a catalog cannot become a store.
func checkUnused(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, stagingDir)); err == nil {
		return fmt.Errorf("%s has a %s folder but no %s, so it is not a local store: name a new or empty folder", dir, stagingDir, catalogFile)
	}
	files, _ := os.ReadDir(filepath.Join(dir, cellsDir))
	if slices.ContainsFunc(files, func(f fs.DirEntry) bool { return filepath.Ext(f.Name()) == ".sst" }) {
		return fmt.Errorf("%s has cells but no %s: restore that file, or name a new or empty folder", dir, catalogFile)
	}
	return nil
}

// attach locks the store and opens it, creating it if need be.
func (s *store) attach() (err error) {
	if s.engine != nil {
		return nil
	}
	e, err := openEngine(s.dir, s.fs, s.catalog.Load().LastID > 0)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = e.close() // err says what matters
		}
	}()
	// Read again under the lock: another process may have been here since.
	c, err := readCatalog(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		c = s.catalog.Load()
		err = c.write(s.fs, s.dir)
	}
	if err != nil {
		return err
	}
	staging := filepath.Join(s.dir, stagingDir)
	if err := errors.Join(s.fs.RemoveAll(staging), s.fs.MkdirAll(staging, 0o777)); err != nil {
		return err
	}
	s.engine = e
	s.catalog.Store(c)
	return nil
}

func (s *store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.engine == nil {
		return nil
	}
	for name := range s.touched {
		s.tidy(context.Background(), name, noLoad, maxDepth)
	}
	return s.engine.close()
}
