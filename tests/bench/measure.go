package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A row is one contender's median run. The first row of a case is sheaf's.
type row struct {
	Case      string
	Scale     float64
	Contender string
	Wall, CPU float64 // seconds
	PeakMB    float64
	Ratio     float64 `json:",omitempty"` // Wall over sheaf's
	Target    float64 `json:",omitempty"`
}

const slowRun = 10 // seconds

// compare runs a case's contenders in turn, repeat times.
func (e *env) compare(c benchCase, peers *regexp.Regexp, repeat int) ([]row, error) {
	all, err := c.prepare(e)
	if err != nil {
		return nil, err
	}
	contenders := all[:1]
	contenders[0].runner = e.runner
	for _, peer := range all[1:] {
		if peer.missing != nil {
			fmt.Printf("%s: %s is left out: %v\n", c.name, peer.name, peer.missing)
		} else if peers.MatchString(peer.name) {
			contenders = append(contenders, peer)
		}
	}
	runs := make([][]row, len(contenders))
	var agreed string
	for round := range max(repeat, 1) {
		for i, who := range contenders {
			if round > 0 && runs[i][0].Wall > slowRun {
				continue
			}
			r, err := e.measure(who)
			if err == nil && round == 0 && who.result != nil {
				var got string
				if got, err = who.result(); err == nil && got != cmp.Or(agreed, got) {
					err = fmt.Errorf("its result is %q, not %q", got, agreed)
				}
				agreed = got
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", who.name, err)
			}
			runs[i] = append(runs[i], r)
		}
	}
	rows := make([]row, len(contenders))
	for i, who := range contenders {
		slices.SortFunc(runs[i], func(a, b row) int { return cmp.Compare(a.Wall, b.Wall) })
		rows[i] = runs[i][len(runs[i])/2]
		rows[i].Case, rows[i].Scale, rows[i].Contender = c.name, e.scale, who.name
		if i > 0 {
			rows[i].Ratio, rows[i].Target = rows[i].Wall/rows[0].Wall, who.target
		}
		if e.runner != "" {
			rows[i].Case, rows[i].Target = c.name+" on "+e.runner, 0
		}
	}
	return rows, nil
}

// measure runs a contender once. GNU time reports the memory, because a child of
// this process would inherit its peak.
func (e *env) measure(who contender) (r row, err error) {
	if err := errors.Join(os.RemoveAll(e.work), os.Mkdir(e.work, 0o777)); err != nil {
		return r, err
	}
	if who.before != nil {
		if err := who.before(); err != nil {
			return r, err
		}
	}
	usage := filepath.Join(e.scratch, "usage")
	cmd := exec.Command("time", append([]string{"-f", "%M", "-o", usage}, who.command...)...)
	cmd.Env = append(os.Environ(), runnerVariable+"="+who.runner)
	if who.runner != "" && who.command[0] == e.binary {
		cmd.Args = append(cmd.Args, "--runner", who.runner)
	}
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = e.work, &stderr
	if who.stdout != "" {
		f, err := os.Create(e.output(who.stdout))
		if err != nil {
			return r, err
		}
		defer f.Close()
		cmd.Stdout = f
	}
	warm(who.command)
	// No run should pay for the writes of the one before.
	if err := setUp(e.work, "sync"); err != nil {
		return r, err
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return r, fmt.Errorf("%w\n%s", err, stderr.Bytes()[max(stderr.Len()-2000, 0):])
	}
	r.Wall = time.Since(start).Seconds()
	r.CPU = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	kibibytes, err := os.ReadFile(usage)
	if err == nil {
		_, err = fmt.Sscan(string(kibibytes), &r.PeakMB)
	}
	r.PeakMB *= 1024 / 1e6
	return r, err
}

// warm brings the files, folders and stores that a command names into the page cache, so that the
// first contender does not read them from disk for the others.
func warm(command []string) {
	for _, arg := range command {
		_ = filepath.WalkDir(strings.TrimPrefix(arg, "local:"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !filepath.IsAbs(path) || !entry.Type().IsRegular() {
				return nil
			}
			if f, err := os.Open(path); err == nil {
				_, _ = io.Copy(io.Discard, f)
				f.Close()
			}
			return nil
		})
	}
}
