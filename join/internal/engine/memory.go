package engine

import (
	"context"
	"fmt"
	"math"
	"os"
	"path"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/internal/job"
)

// guard watches the memory of a process that is itself running joins, since
// local runners hold a whole shuffle in memory. It is idle on remote workers.
var guard struct {
	sync.Mutex
	joins    int
	room     int64 // the bytes that the process may have
	previous int64 // the collector's limit before the first join
}

// guardMemory makes a local job fail cleanly if its join will not fit in memory.
// least is a size that the shuffled rows are known to reach, or 0.
func guardMemory(plan *job.Plan, least int64) {
	armed := false
	plan.Before = append(plan.Before, func(context.Context) error {
		guard.Lock()
		defer guard.Unlock()
		if guard.joins == 0 {
			// Garbage must not fill the room either.
			guard.previous = debug.SetMemoryLimit(-1)
			guard.room = min(availableMemory(), guard.previous)
			debug.SetMemoryLimit(min(guard.room/10*9, guard.previous))
		}
		guard.joins, armed = guard.joins+1, true
		return checkRoom(least)
	})
	plan.After = append(plan.After, func(context.Context, bool) error {
		guard.Lock()
		defer guard.Unlock()
		if armed {
			if guard.joins--; guard.joins == 0 {
				debug.SetMemoryLimit(guard.previous)
			}
		}
		return nil
	})
}

// CheckMemory returns an error if a local job is about to run out of memory.
func CheckMemory() error {
	guard.Lock()
	defer guard.Unlock()
	if guard.joins == 0 {
		return nil
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return checkRoom(int64(live[0].Value.Uint64()))
}

func checkRoom(need int64) error {
	if need <= guard.room/4*3 {
		return nil
	}
	return fmt.Errorf("the join does not fit in memory: a local runner must hold at least %s of it and needs a third as much again to work in, "+
		"but this process may use only %s; run it with --runner dataflow, flink or spark, which shuffle on disk",
		humanize.IBytes(uint64(need)), humanize.IBytes(uint64(guard.room)))
}

// availableMemory returns what Linux lets this process have, by the machine's
// free memory, its control groups and its ulimit. Elsewhere there is no bound.
func availableMemory() int64 {
	room := int64(math.MaxInt64)
	own, _ := numberIn("/proc/self/status", `RssAnon:\s+(\d+)`)
	if free, ok := numberIn("/proc/meminfo", `MemAvailable:\s+(\d+)`); ok {
		room = (free + own) << 10
	}
	if space, ok := numberIn("/proc/self/limits", `Max address space\s+(\d+)`); ok {
		mapped, _ := numberIn("/proc/self/status", `VmSize:\s+(\d+)`)
		room = min(room, space-(mapped-own)<<10)
	}
	limits := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		for group, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"); ok && len(group) > 1; group = path.Dir(group) {
			limits = append(limits, "/sys/fs/cgroup"+group+"/memory.max")
		}
	}
	for _, file := range limits {
		if limit, ok := numberIn(file, `^(\d+)`); ok {
			room = min(room, limit)
		}
	}
	return room
}

func numberIn(file, pattern string) (int64, bool) {
	text, _ := os.ReadFile(file)
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseInt(string(match[1]), 10, 64)
	return n, err == nil
}
