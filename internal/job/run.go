package job

import (
	"context"
	"sync"
	"sync/atomic"
)

// Progress counts what this process's sources have read. Runners report
// metrics only at a job's end, so progress displays poll this instead.
var Progress struct {
	// Bytes counts bytes of input files, as stored. Rows counts table rows.
	Bytes, Rows atomic.Int64
	// Scanned of ToScan bytes of tables have been read, by the store's estimates.
	Scanned, ToScan atomic.Int64
}

// A Run is one execution of a pipeline. Workers in the process that started it
// find it in their context; workers elsewhere have none.
type Run struct {
	// Serial says that the runner processes one split at a time, so that a
	// source must keep the cores busy by itself.
	Serial bool

	mu       sync.Mutex
	commits  []func(context.Context) error
	failures []*failure
}

type runKey struct{}

// Context returns a context that carries the run.
func (r *Run) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, runKey{}, r)
}

func runOf(ctx context.Context) *Run {
	r, _ := ctx.Value(runKey{}).(*Run)
	return r
}

// Serial reports whether the runner processes one split at a time.
func Serial(ctx context.Context) bool {
	r := runOf(ctx)
	return r != nil && r.Serial
}

// Commit makes an output visible by calling publish, which must be safe to
// repeat. In the process that started the job the call waits until the whole job
// has succeeded, so that one output never appears while another fails.
func Commit(ctx context.Context, publish func(context.Context) error) error {
	r := runOf(ctx)
	if r == nil {
		return publish(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commits = append(r.commits, publish)
	return nil
}

// Publish makes the calls that Commit held back.
func (r *Run) Publish(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, publish := range r.commits {
		if err := publish(ctx); err != nil {
			return err
		}
	}
	return nil
}
