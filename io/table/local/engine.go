package local

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// engine is an open Pebble database.
//
// When Pebble cannot write its log or manifest, as on a full disk, it ends the
// process; when it cannot flush, it retries for ever. The engine instead parks
// the goroutine that met the fault and fails every change from then on. What
// was committed before is on disk for the next process.
type engine struct {
	*pebble.DB
	options *pebble.Options
	lock    *pebble.Lock
	broken  context.Context
	fail    context.CancelCauseFunc
}

func openEngine(storeDir string, files vfs.FS, mustExist bool) (*engine, error) {
	dir := filepath.Join(storeDir, cellsDir)
	if err := files.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("creating the local store: %w", err)
	}
	lock, err := lockStore(storeDir, files)
	if err != nil {
		return nil, err
	}
	e := &engine{lock: lock}
	e.broken, e.fail = context.WithCancelCause(context.Background())
	e.options = &pebble.Options{
		FS:               engineFS{files, e},
		Lock:             lock,
		ErrorIfNotExists: mustExist,
		// Pinned, so that a newer Pebble does not change the stored format.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		Logger:             e,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { e.Fatalf("%w", err) },
			// The read that met the damage returns it as an error.
			DataCorruption: func(pebble.DataCorruptionInfo) {},
		},
		CacheSize:               cacheSize,
		MemTableSize:            4 << 20,
		BlockPropertyCollectors: []func() pebble.BlockPropertyCollector{newSampler},
		// A short-lived process must not wait for compactions: see tidy.
		DisableAutomaticCompactions: true,
		DisableTableStats:           true,
		L0StopWritesThreshold:       math.MaxInt32,
	}
	e.options.Levels[0] = pebble.LevelOptions{
		BlockSize:      blockSize,
		IndexBlockSize: 256 << 10,
		Compression:    func() *sstable.CompressionProfile { return sstable.MinLZCompression },
	}
	e.options.Experimental.ReadSamplingMultiplier = -1
	e.options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	// End each flushed file with its table, so that a file belongs to one.
	e.options.Experimental.SpanPolicyFunc = func(start []byte) (pebble.SpanPolicy, []byte, error) {
		return pebble.SpanPolicy{}, tableID(binary.BigEndian.Uint32(start)).end(), nil
	}
	e.options.EnsureDefaults()
	err = e.guard(func() (err error) {
		e.DB, err = pebble.Open(dir, e.options)
		return err
	})
	if err != nil {
		if e.broken.Err() == nil {
			err = errors.Join(err, lock.Close())
		}
		if errors.Is(err, pebble.ErrDBDoesNotExist) {
			return nil, fmt.Errorf("the local store %s has lost its cells: restore %s, or delete the store", storeDir, dir)
		}
		return nil, fmt.Errorf("opening the local store %s: %w", storeDir, err)
	}
	return e, nil
}

const (
	cacheSize = 16 << 20
	blockSize = 32 << 10
	// lockWait covers a process that is just exiting, or was just killed.
	lockWait = time.Second
)

func lockStore(dir string, files vfs.FS) (*pebble.Lock, error) {
	for start := time.Now(); ; time.Sleep(lockWait / 50) {
		lock, err := pebble.LockDirectory(filepath.Join(dir, cellsDir), files)
		if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
			return nil, fmt.Errorf("opening the local store: %w", err)
		}
		if err == nil {
			return lock, nil
		}
		if time.Since(start) > lockWait {
			return nil, fmt.Errorf("the local store %s is in use by another process: wait for that to finish, or use another store (%w)", dir, err)
		}
	}
}

// guard runs a change, and returns early if the engine breaks.
func (e *engine) guard(change func() error) error {
	if e.broken.Err() != nil {
		return context.Cause(e.broken)
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil { // Pebble panics when it cannot write its log
				e.fail(fmt.Errorf("%v", fault))
			}
		}()
		done <- change()
	}()
	select {
	case err := <-done:
		return err
	case <-e.broken.Done():
		return context.Cause(e.broken)
	}
}

// close closes the database. A broken one keeps its lock until the process
// ends, since its goroutines still hold its files.
func (e *engine) close() error {
	return e.guard(func() error { return errors.Join(e.Close(), e.lock.Close()) })
}

// Infof implements pebble.Logger.
func (*engine) Infof(string, ...any) {}

// Errorf implements pebble.Logger. Errors that matter also reach a caller.
func (*engine) Errorf(string, ...any) {}

// Fatalf implements pebble.Logger, which does not let it return.
func (e *engine) Fatalf(format string, args ...any) {
	e.fail(fmt.Errorf(format, args...))
	select {}
}

// engineFS makes a folder that cannot be synced a fatal fault too. Pebble would
// panic, on a goroutine of its own.
type engineFS struct {
	vfs.FS
	engine *engine
}

func (f engineFS) OpenDir(name string) (vfs.File, error) {
	dir, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return engineDir{dir, f.engine}, nil
}

type engineDir struct {
	vfs.File
	engine *engine
}

func (d engineDir) Sync() error {
	if err := d.File.Sync(); err != nil {
		d.engine.Fatalf("%w", err)
	}
	return nil
}
