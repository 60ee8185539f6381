package runners

import (
	"sync/atomic"
	"time"

	"github.com/sheaf/sheaf/internal/job"
)

// Progress is how much of its input a job has read. It counts the whole process,
// so it suits one job at a time.
type Progress struct {
	// Bytes of TotalBytes have been read from files.
	Bytes, TotalBytes int64
	// Rows have been read from tables. TableShare, from 0 to 1, estimates how far
	// the scans are; it is 0 if that is not known.
	Rows       int64
	TableShare float64
	Elapsed    time.Duration
}

// watch calls report five times a second, until the function that it returns is called.
func watch(plan *job.Plan, report func(Progress)) (stop func()) {
	if report == nil {
		return func() {}
	}
	start, bytes, rows := time.Now(), since(&job.Progress.Bytes), since(&job.Progress.Rows)
	scanned, toScan := since(&job.Progress.Scanned), since(&job.Progress.ToScan)
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				report(Progress{
					Bytes:      min(bytes(), plan.Bytes),
					TotalBytes: plan.Bytes,
					Rows:       rows(),
					TableShare: min(float64(scanned())/float64(max(toScan(), 1)), 1),
					Elapsed:    time.Since(start),
				})
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// since returns a function that gives a counter's growth from now.
func since(counter *atomic.Int64) func() int64 {
	start := counter.Load()
	return func() int64 { return counter.Load() - start }
}
