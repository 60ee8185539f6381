package cli

import (
	"testing"
	"time"

	"github.com/sheaf/sheaf/runners"
)

func TestProgressLines(t *testing.T) {
	for want, p := range map[string]runners.Progress{
		"working for 4s": {TotalBytes: 80e6},
		"20 MB of 80 MB (25%), 5.0 MB/s, 12s left":             {Bytes: 20e6, TotalBytes: 80e6},
		"read all 80 MB, working for 4s":                       {Bytes: 80e6, TotalBytes: 80e6},
		"8,000 rows, 2,000 rows/s, about 50% scanned, 4s left": {Rows: 8000, TableShare: 0.5},
		"8,000 rows, 2,000 rows/s, working for 4s":             {Rows: 8000, TableShare: 1},
		"about 25% scanned, 12s left":                          {TableShare: 0.25},
	} {
		p.Elapsed = 4 * time.Second
		if got := describeProgress(p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
