package runners

import (
	"time"

	"github.com/sheaf/sheaf/internal/job"
)

// Progress is how much of its input a job has read. It counts the whole process,
// so it suits one job at a time.
type Progress struct {
	// Bytes of TotalBytes have been read from files.
	Bytes, TotalBytes int64
	// Rows have been read from tables, whose size is not known.
	Rows    int64
	Elapsed time.Duration
}

// watch calls report five times a second, until the function that it returns is called.
func watch(plan *job.Plan, report func(Progress)) (stop func()) {
	if report == nil {
		return func() {}
	}
	start, bytes, rows := time.Now(), job.Progress.Bytes.Load(), job.Progress.Rows.Load()
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				report(Progress{
					Bytes:      min(job.Progress.Bytes.Load()-bytes, plan.Bytes),
					TotalBytes: plan.Bytes,
					Rows:       job.Progress.Rows.Load() - rows,
					Elapsed:    time.Since(start),
				})
			}
		}
	}()
	return func() { done <- struct{}{} }
}
