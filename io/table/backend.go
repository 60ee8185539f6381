package table

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Backend is what a kind of store implements. Programs use [Store], which
// checks every argument before it calls a Backend, and documents the methods.
// A Backend is safe for concurrent use.
type Backend interface {
	Tables(ctx context.Context) ([]string, error)
	// Schema returns an error wrapping ErrNotFound for a missing table.
	Schema(ctx context.Context, table string) (Schema, error)
	// CreateTable returns an error wrapping ErrExists for a name in use.
	CreateTable(ctx context.Context, s Schema, splits [][]byte) error
	DeleteTable(ctx context.Context, table string) error
	SetFamily(ctx context.Context, table string, f Family) error
	DeleteFamily(ctx context.Context, table, family string) error

	// Scan gives batches to yield until it returns false. The query has at
	// least one range and one column; its ranges are sorted and disjoint, and
	// each column names a family.
	Scan(ctx context.Context, s Schema, q Query, yield func(*Batch) bool) error
	// Page is Scan for one row and one Column, in batches of size cells.
	Page(ctx context.Context, s Schema, q Query, size int, yield func(*Batch) bool) error
	SampleKeys(ctx context.Context, table string) ([]KeySample, error)

	Apply(ctx context.Context, m *Mutations) error
	ApplyIf(ctx context.Context, s Schema, row []byte, c Condition, m *Mutations) (bool, error)
	Increment(ctx context.Context, s Schema, row []byte, family string, qualifier []byte, delta int64) (int64, error)
	NewWriter() Writer

	Close() error
}

// Writer writes many batches, to any tables of one store, as fast as the store
// allows. Changes to a row apply in the order of writing. It is for one
// goroutine, which must not be a task of the worker pool. After an error it can
// only be closed.
type Writer interface {
	// Write queues a batch, which the caller must not change afterwards. It
	// blocks while too much is queued. An error may concern an earlier batch.
	Write(ctx context.Context, m *Mutations) error
	// Flush returns once everything queued is durable and visible.
	Flush(ctx context.Context) error
	// Close drops whatever has not been written yet.
	Close() error
}

// KeySample is a row key, which need not exist, with an estimate of the bytes
// between the sample before it and itself.
type KeySample struct {
	Key   []byte
	Bytes int64
}

// Opener opens the store at a URL that [Resolve] returned.
type Opener func(ctx context.Context, url string) (Backend, error)

var openers sync.Map // scheme to Opener

// Register makes a URL scheme available. Backends call it from init.
func Register(scheme string, open Opener) { openers.Store(scheme, open) }

// DefaultURL is the store that an empty URL stands for.
const DefaultURL = "local:.sheaf"

// builtin maps this module's schemes, which are also package names, to the
// form of their URLs.
var builtin = map[string]string{"local": "local:DIR", "bigtable": "bigtable://PROJECT/INSTANCE"}

// Resolve checks a store's URL without opening it, and returns the form that
// means the same store from any working directory.
func Resolve(url string) (string, error) {
	url, _, err := resolve(url)
	return url, err
}

func resolve(url string) (string, Opener, error) {
	if url == "" {
		url = DefaultURL
	}
	scheme, rest, _ := strings.Cut(url, ":")
	scheme = strings.ToLower(scheme)
	open, ok := openers.Load(scheme)
	switch {
	case !ok && rest != "" && builtin[scheme] != "":
		return "", nil, fmt.Errorf("store %s needs its backend: import _ \"github.com/sheaf/sheaf/io/table/%s\"", url, scheme)
	case !ok || rest == "":
		return "", nil, fmt.Errorf("store %q is not of the form %s", url, strings.Join(slices.Sorted(maps.Values(builtin)), " or "))
	case scheme == "local":
		if rest == "~" || strings.HasPrefix(rest, "~/") { // a shell does not expand it after "local:"
			home, err := os.UserHomeDir()
			if err != nil {
				return "", nil, fmt.Errorf("store %s: %w", url, err)
			}
			rest = home + rest[1:]
		}
		dir, err := filepath.Abs(strings.TrimPrefix(rest, "//"))
		if err != nil {
			return "", nil, fmt.Errorf("store %s: %w", url, err)
		}
		rest = realPath(dir)
	}
	return scheme + ":" + rest, open.(Opener), nil
}

// realPath follows the links in an absolute path that need not exist. A process
// must not open one local store under two names: its lock keeps out only others.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// IsLocal reports whether url names a store that only this machine can reach.
func IsLocal(url string) bool { return url == "" || strings.HasPrefix(strings.ToLower(url), "local:") }
