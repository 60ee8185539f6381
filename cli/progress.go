package cli

import (
	"fmt"
	"math"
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
	var parts []string
	if p.Rows > 0 || p.TableShare > 0 {
		parts = append(parts, describeTables(p))
	}
	switch total := humanize.Bytes(uint64(p.TotalBytes)); {
	case p.Bytes > 0 && p.Bytes < p.TotalBytes:
		share := float64(p.Bytes) / float64(p.TotalBytes)
		parts = append(parts, fmt.Sprintf("%s of %s (%d%%), %s/s, %v left", humanize.Bytes(uint64(p.Bytes)), total,
			int(100*share), humanize.Bytes(uint64(perSecond(p.Bytes, p.Elapsed))), timeLeft(share, p.Elapsed)))
	case p.Bytes > 0:
		parts = append(parts, fmt.Sprintf("read all %s, working for %v", total, p.Elapsed.Round(time.Second)))
	case len(parts) == 0:
		parts = append(parts, fmt.Sprintf("working for %v", p.Elapsed.Round(time.Second)))
	}
	return strings.Join(parts, "; ")
}

func describeTables(p runners.Progress) string {
	var parts []string
	if p.Rows > 0 {
		parts = append(parts, humanize.Comma(p.Rows)+" rows", humanize.Comma(perSecond(p.Rows, p.Elapsed))+" rows/s")
	}
	if p.TableShare > 0 && p.TableShare < 1 {
		parts = append(parts, fmt.Sprintf("about %d%% scanned, %v left", int(100*p.TableShare), timeLeft(p.TableShare, p.Elapsed)))
	} else {
		parts = append(parts, fmt.Sprintf("working for %v", p.Elapsed.Round(time.Second)))
	}
	return strings.Join(parts, ", ")
}

func perSecond(n int64, elapsed time.Duration) int64 { return int64(float64(n) / elapsed.Seconds()) }

// timeLeft is rounded up to a second.
func timeLeft(shareDone float64, elapsed time.Duration) time.Duration {
	return time.Duration(math.Ceil(elapsed.Seconds()*(1-shareDone)/shareDone)) * time.Second
}
