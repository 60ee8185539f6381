package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/sheaf/sheaf/runners"
)

const (
	quietStart   = 2 * time.Second  // shorter jobs show no progress
	lineInterval = 15 * time.Second // between lines in a log
)

// A progressDisplay redraws one line on a terminal, and elsewhere prints a plain
// line now and then.
type progressDisplay struct {
	step     string
	terminal bool
	off      bool
	next     time.Duration
	drawn    bool
}

func newProgressDisplay(step string, printsResults bool) *progressDisplay {
	return &progressDisplay{
		step:     step,
		terminal: term.IsTerminal(int(os.Stderr.Fd())),
		// Results scrolling by on a terminal are progress enough.
		off:  printsResults && term.IsTerminal(int(os.Stdout.Fd())),
		next: quietStart,
	}
}

func (d *progressDisplay) update(p runners.Progress) {
	if d.off || p.Elapsed < d.next {
		return
	}
	line := strings.TrimPrefix(d.step+": "+describeProgress(p), ": ")
	if !d.terminal {
		fmt.Fprintln(os.Stderr, line)
		d.next = p.Elapsed + lineInterval
		return
	}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	// The cursor rests at the line's start, so that other messages overwrite it.
	fmt.Fprintf(os.Stderr, "%s\x1b[K\r", line)
	d.drawn = true
}

func (d *progressDisplay) clear() {
	if d.drawn {
		fmt.Fprint(os.Stderr, "\x1b[K")
	}
}

func describeProgress(p runners.Progress) string {
	seconds := p.Elapsed.Seconds()
	var parts []string
	if p.Rows > 0 {
		parts = append(parts, fmt.Sprintf("%s rows, %s rows/s", humanize.Comma(p.Rows), humanize.Comma(int64(float64(p.Rows)/seconds))))
	}
	switch total := humanize.Bytes(uint64(p.TotalBytes)); {
	case p.Bytes > 0 && p.Bytes < p.TotalBytes:
		rate := float64(p.Bytes) / seconds
		left := time.Duration(float64(p.TotalBytes-p.Bytes)/rate+1) * time.Second
		parts = append(parts, fmt.Sprintf("%s of %s (%d%%), %s/s, %v left",
			humanize.Bytes(uint64(p.Bytes)), total, 100*p.Bytes/p.TotalBytes, humanize.Bytes(uint64(rate)), left))
	case p.Bytes > 0:
		parts = append(parts, fmt.Sprintf("read all %s, working for %v", total, p.Elapsed.Round(time.Second)))
	case p.Rows == 0:
		parts = append(parts, fmt.Sprintf("working for %v", p.Elapsed.Round(time.Second)))
	}
	return strings.Join(parts, "; ")
}
