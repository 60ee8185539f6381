package flink

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/internal/fakecloud"
	"github.com/sheaf/sheaf/tests/internal/remote"
)

// A digest sums up lines in any order, so that none need be kept.
type digest struct {
	lines, hash uint64
	partial     []byte
}

func (d *digest) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if d.partial = append(d.partial, piece...); piece[len(piece)-1] == '\n' {
			d.lines, d.hash, d.partial = d.lines+1, d.hash+xxh3.Hash(d.partial), d.partial[:0]
		}
	}
	return len(p), nil
}

// A bigJoin has two inputs of equal size. Each row matches one of the other input.
type bigJoin struct {
	root, report string
	want         digest
}

func newBigJoin(t *testing.T, mebibytes int) *bigJoin {
	const rowSize, rowsPerFile = 512, 1 << 15
	j := &bigJoin{root: remote.NewRoot(), report: filepath.Join(t.TempDir(), "report.json")}
	rows := (mebibytes<<20/(2*rowSize*rowsPerFile) + 1) * rowsPerFile
	padding := strings.Repeat("x", rowSize-22)
	value := func(side string, key int) string { return fmt.Sprintf("%s%09d%s", side, key, padding) }
	for first := 0; first < rows; first += rowsPerFile {
		var left, right strings.Builder
		for key := first; key < first+rowsPerFile; key++ {
			fmt.Fprintf(&left, "k%09d\t%s\n", key, value("l", key))
			fmt.Fprintf(&right, "k%09d\t%s\n", rows-1-key, value("r", rows-1-key))
			fmt.Fprintf(&j.want, "k%09d\t%s\t%s\n", key, value("l", key), value("r", key))
		}
		remote.Write(t, fmt.Sprintf("%sleft/%d.tsv", j.root, first), left.String())
		remote.Write(t, fmt.Sprintf("%sright/%d.tsv", j.root, first), right.String())
	}
	t.Logf("the input is %d MiB", 2*rows*rowSize>>20)
	return j
}

// start runs the join in the background.
func (j *bigJoin) start(t *testing.T, flags ...string) (ended <-chan error) {
	cmd := remote.Command(t, slices.Concat(strings.Fields("join --key 1 --no-header --no-output-header --compress zstd"),
		[]string{j.root + "left", j.root + "right", "--output", j.root + "out", "--report", j.report}, flags)...)
	cmd.Stderr = t.Output()
	remote.Must(t, cmd.Start())
	result := make(chan error, 1)
	go func() { result <- cmd.Wait() }()
	return result
}

func (j *bigJoin) check(t *testing.T) {
	var got digest
	remote.Copy(t, &got, j.root+"out")
	if got.lines != j.want.lines || got.hash != j.want.hash {
		t.Errorf("got %d lines with hash %x, want %d with %x", got.lines, got.hash, j.want.lines, j.want.hash)
	}
	if counters := remote.Reported(t, j.report); counters["RESULTS"] != int64(got.lines) || counters["GROUPS"] != int64(got.lines) {
		t.Errorf("the counters are %v for %d lines", counters, got.lines)
	}
	t.Logf("checked %d lines", got.lines)
}

// trials are too slow for every run.
func trials(t *testing.T, storage *fakecloud.Storage) {
	t.Run("KilledWorker", func(t *testing.T) { testKilledWorker(t, storage) })
	t.Run("BiggerThanMemory", testBiggerThanMemory)
}

func testKilledWorker(t *testing.T, storage *fakecloud.Storage) {
	const mebibytes = 400
	size := usual
	size.restarts = 20
	c := startCluster(t, size)
	j := newBigJoin(t, mebibytes)
	before := storage.Sent.Load()
	ended := j.start(t, append(c.flags(), "--strategy=shuffle", "--split-size=4MiB")...)
	killWhen := func(moment string, reached func(*os.Process) bool) {
		await(t, moment, func() bool {
			if len(ended) > 0 {
				t.Fatalf("the job ended before %s: %v", moment, <-ended)
			}
			return slices.ContainsFunc(c.pool.Running(), func(worker *os.Process) bool { return reached(worker) && worker.Kill() == nil })
		})
		t.Logf("killed a worker at %s", moment)
	}
	killWhen("a quarter of the input", func(*os.Process) bool { return storage.Sent.Load()-before > mebibytes<<20/4 })
	// A worker starts its watchdog as it begins to send a large output.
	killWhen("the sending of a stage's output", func(worker *os.Process) bool { return len(children(worker.Pid)) > 0 })
	killWhen("the first staged output", func(*os.Process) bool { return remote.Exists(t, j.root+"out/_temporary") })
	remote.Must(t, <-ended)
	j.check(t)
	if !bytes.Contains(remote.Read(t, filepath.Join(c.dir, "jobmanager-*.log")), []byte("the worker died before")) {
		t.Error("no kill fell within the sending of an output")
	}
	t.Logf("%d workers were started", c.pool.Started())
}

// testBiggerThanMemory runs the join with its default strategy and budget.
func testBiggerThanMemory(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(5)) // This process holds the input.
	const worker = 192
	size := shape{taskManagers: 1, slots: 1, heap: 48, direct: 32, taskHeap: 160, offHeap: 256, network: 16, managed: 48, worker: remote.Self(t)}
	given := 2*(size.heap+size.direct) + size.taskHeap + size.offHeap + size.network + size.managed + worker
	t.Logf("Flink and the worker are given %d MiB", given)
	t.Setenv("GOMEMLIMIT", fmt.Sprint(worker, "MiB"))
	c := startCluster(t, size)
	const code = 350 // The processes' own code, which no limit covers.
	j := newBigJoin(t, 3*(given+code))

	start, ended := time.Now(), j.start(t, c.flags()...)
	workerPeak := 0
	for len(ended) == 0 {
		together := 0
		for _, process := range c.pool.Running() {
			for _, pid := range append(children(process.Pid), process.Pid) {
				together += peakMemory(pid)
			}
		}
		workerPeak = max(workerPeak, together)
		time.Sleep(200 * time.Millisecond)
	}
	remote.Must(t, <-ended)
	t.Logf("the job took %v; peak resident MiB: job manager %d, job server %d, task manager %d, workers %d",
		time.Since(start).Round(time.Second), peakMemory(c.nodes[0].Pid), peakMemory(c.nodes[1].Pid), peakMemory(c.nodes[2].Pid), workerPeak)
	j.check(t)
}

// peakMemory is in MiB, and 0 where there is no /proc.
func peakMemory(pid int) (mebibytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); match != nil {
		mebibytes, _ = strconv.Atoi(string(match[1]))
	}
	return mebibytes >> 10
}

func children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
	}
	return pids
}
