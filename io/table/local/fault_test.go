package local

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/sheaf/sheaf/io/table"
)

// command opens a store, loads generation n of the table "bulk", records n in
// the table "log", and closes the store. Every few generations it tidies.
func command(dir string, files vfs.FS, n int) (err error) {
	ctx := context.Background()
	s, err := open(dir, files)
	if err != nil {
		return err
	}
	w := s.NewWriter()
	defer func() { err = cmp.Or(err, w.Close(), s.Close()) }()
	for _, name := range []string{"bulk", "log"} {
		if err := s.CreateTable(ctx, schemaOf(name), nil); err != nil && !errors.Is(err, table.ErrExists) {
			return err
		}
	}
	m := &table.Mutations{Table: "log"}
	m.Put(fmt.Append(nil, n), "f", nil, 0, nil)
	if err := cmp.Or(w.Write(ctx, noise("bulk", int64(n), map[string]string{})), w.Write(ctx, m)); err != nil {
		return err
	}
	return w.Flush(ctx)
}

// checkAfter checks that a store holds what commands up to n wrote, and that
// command n+1 is either wholly in "bulk" or not at all.
func checkAfter(t *testing.T, dir string, n int) {
	t.Helper()
	s, err := open(dir, vfs.Default)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	if left, _ := os.ReadDir(filepath.Join(dir, stagingDir)); len(left) > 0 {
		t.Errorf("left in staging: %v", left)
	}
	if n == 0 {
		return
	}
	logged := contents(t, s, "log")
	for i := 1; i <= n; i++ {
		if _, ok := logged[strconv.Itoa(i)]; !ok {
			t.Fatalf("command %d of %d is lost", i, n)
		}
	}
	finished, next, got := map[string]string{}, map[string]string{}, contents(t, s, "bulk")
	noise("", int64(n), finished)
	noise("", int64(n+1), next)
	if !maps.Equal(got, finished) && !maps.Equal(got, next) {
		t.Fatalf("the %d rows are of neither command %d nor the next", len(got), n)
	}
}

const victimDir, victimStart = "SHEAF_TEST_VICTIM_DIR", "SHEAF_TEST_VICTIM_START"

func TestMain(m *testing.M) {
	smallWrite = 32 << 10
	dir := os.Getenv(victimDir)
	if dir == "" {
		os.Exit(m.Run())
	}
	for n, _ := strconv.Atoi(os.Getenv(victimStart)); ; n++ {
		fmt.Println(n - 1)
		if err := command(dir, vfs.Default, n); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
}

func TestKilledAtAnyMoment(t *testing.T) {
	dir, random, finished := t.TempDir(), rand.New(rand.NewPCG(9, 9)), 0
	self, err := os.Executable()
	must(t, err)
	for range 50 {
		victim := exec.CommandContext(t.Context(), self)
		victim.Env = append(os.Environ(), victimDir+"="+dir, fmt.Sprint(victimStart, "=", finished+1))
		out, err := victim.StdoutPipe()
		must(t, err, victim.Start())
		lines := bufio.NewScanner(out)
		lines.Scan()
		time.Sleep(time.Duration(random.Int64N(int64(25 * time.Millisecond))))
		must(t, victim.Process.Kill())
		for lines.Scan() {
			if finished, err = strconv.Atoi(lines.Text()); err != nil {
				t.Fatal(lines.Text())
			}
		}
		_ = victim.Wait()
		checkAfter(t, dir, finished)
	}
	must(t, command(dir, vfs.Default, finished+1))
	checkAfter(t, dir, finished+1)
}

// fullAfter is a disk that fills up at the given write.
func fullAfter(writes int64) (files vfs.FS, filled func() bool) {
	var seen atomic.Int64
	return errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		switch op.Kind {
		case errorfs.OpCreate, errorfs.OpLink, errorfs.OpFileWrite, errorfs.OpFileWriteAt, errorfs.OpFileSync, errorfs.OpFileSyncData:
			if seen.Add(1) > writes {
				return &os.PathError{Op: "write", Path: op.Path, Err: syscall.ENOSPC}
			}
		}
		return nil
	})), func() bool { return seen.Load() > writes }
}

func TestDiskFullAtEveryWrite(t *testing.T) {
	copyOf := func(dir string) string {
		for {
			// A broken engine may still be deleting what it no longer needs.
			to := t.TempDir()
			if err := os.CopyFS(to, os.DirFS(dir)); !errors.Is(err, os.ErrNotExist) {
				must(t, err)
				return to
			}
		}
	}
	before := t.TempDir()
	for n := 1; n <= 3; n++ { // the first makes the store, and the third tidies it
		for writes := int64(0); n != 2; writes++ {
			dir := copyOf(before)
			files, filled := fullAfter(writes)
			finished := n
			if err := command(dir, files, n); err != nil {
				if finished--; !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
					t.Fatalf("write %d: the error does not name the cause: %v", writes, err)
				}
			}
			// A broken engine keeps its lock, so the next process is played on a copy.
			next := copyOf(dir)
			checkAfter(t, next, finished)
			must(t, command(next, vfs.Default, n))
			checkAfter(t, next, n)
			_, _ = os.RemoveAll(dir), os.RemoveAll(next) // only to save space
			if !filled() {
				break
			}
		}
		must(t, command(before, vfs.Default, n))
	}
}
